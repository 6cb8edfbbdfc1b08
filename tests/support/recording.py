"""Recording our own programs with the real perf, and reading what it says about them."""
import fcntl
import functools
import os
import re
import shutil
from collections import namedtuple

import pytest

from support import BUILD, CORPUS, corpus
from support.perf_data import Recording
from support.process import run

Frame = namedtuple("Frame", "address name offset module")
Sample = namedtuple("Sample", "comm tid time period event frames")

HEADING = re.compile(r"(\S.*?) +(-?\d+) (?:\[\d+\] )? *(\d+\.\d+): +(\d+) +(\S+): *")
FRAME = re.compile(r"\t *([0-9a-f]+) (.+?)(?:\+0x([0-9a-f]+))? \((\S*)\)")


CURRENT_PERF = BUILD / "current-perf/perf"


class Perf:
    """perf with a home of its own, so that its ~/.debug is nobody else's. $SYMD_PERF names another
    than the system's."""

    def __init__(self, home, program=os.environ.get("SYMD_PERF", "perf")):
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home)}
        self.program = shutil.which(program) and os.path.abspath(shutil.which(program))
        if not self.program:
            pytest.skip("a current perf is not unpacked" if program == CURRENT_PERF else
                        "perf is not installed")
        version = re.search(r"(\d+)\.(\d+)", self.run("--version").stdout)
        self.release = int(version[1]), int(version[2])
        self.without_ids = ["--no-buildid-mmap"] * (self.release >= (6, 17))
        trial = self.run(*self.record_command("-o", home / "trial", "true"), status=None)
        if trial.returncode:
            pytest.skip("perf record is not permitted here: " + " ".join(trial.stderr.split()))

    def run(self, *arguments, **options):
        return run(self.program, *arguments, env=self.env, **options)

    @staticmethod
    def record_command(*arguments):
        events = [] if "-e" in arguments else ["-e", "cpu-clock"]
        # Filling ~/.debug hard-links each file, which to other tests would look like a change.
        cache = [] if "--buildid-all" in arguments else ["--no-buildid-cache"]
        return ["record", "--no-bpf-event", "-F", "2000", *events, *cache, *arguments]

    def record(self, output, *arguments):
        """Records into a file or folder, and returns what the program printed."""
        result = self.run(*self.record_command("-o", output, *arguments), cwd=output.parent,
                          status=None)
        if result.returncode and re.search("[Pp]ermi(ssion|tted)|paranoid", result.stderr):
            pytest.skip(f"perf may not record with {arguments} here")
        assert result.returncode == 0, result.stderr
        return result.stdout

    def inject(self, folder, option, output):
        """Without hard links to the system's libraries, as in record_command()."""
        self.run("--buildid-dir", "/dev/null", "inject", option, "-i", "perf.data", "-o", output,
                 cwd=folder)

    def script(self, recording):
        """Its samples, with offsets in files, for which a current perf must be asked."""
        offsets = ",dsoff" * (self.release >= (6, 5))
        text = self.run("script", "-i", recording, "--no-inline", "--no-demangle", "--max-stack",
                        "999", "-F", "comm,tid,time,period,event,ip,sym,symoff,dso" + offsets,
                        cwd=recording.parent).stdout
        text = re.sub(r"/tmp/perf-vdso\.so-\w+", "[vdso]", text)
        return parse_script(re.sub(r"\t *\w+ (.*)\+0x(\w+)\)\n", r"\t\2 \1)\n", text))


def without_problems(report):
    """A made-up recording has many, and a report ends with them."""
    return report.partition("\nProblem: ")[0]


def parse_script(text):
    samples = []
    for block in text.split("\n\n")[:-1]:
        heading, *lines = block.split("\n")
        comm, tid, time, period, event = HEADING.fullmatch(heading).groups()
        frames = [Frame(int(address, 16), name, int(offset or "0", 16), module)
                  for address, name, offset, module in (FRAME.fullmatch(x).groups() for x in lines)]
        samples.append(Sample(comm, int(tid), time, int(period), event, frames))
    return samples


def build_tasks(program, *flags):
    run("gcc", "-O2", "-g", "-fno-omit-frame-pointer", "-Wl,--build-id", *flags,
        CORPUS / "perf/tasks.c", "-o", program)
    return program


def build_runtime(program):
    run("gcc", "-O0", "-g", "-Wl,--build-id", CORPUS / "perf/runtime.c", "-o", program)
    return program


def code_segment_of(path):
    """File offset, address and size."""
    row = re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", run("readelf", "-lW", path).stdout)
    return tuple(int(number, 16) for number in row.groups())


def recording_of(program, path, stacks):
    """Arguments for a made-up recording. `stacks` has a count for each tuple of symbols,
    innermost first."""
    offset, address, size = code_segment_of(program)
    recording, symbols = Recording(), corpus.symbols(program)
    recording.comm("app")
    recording.mmap(program, address, size, offset)
    for stack, count in stacks.items():
        for _ in range(count):
            recording.sample(*(symbols[name][0] + 1 for name in stack))
    return [recording.save(path), "--trust-paths"]


def build_pprof(tmp_path_factory):
    """The real pprof, built once from Debian's copy of its source."""
    program, source = BUILD / "pprof", "github.com/google/pprof"
    if not shutil.which("go") or not os.path.isdir("/usr/share/gocode/src/" + source):
        pytest.skip("needs golang-go and golang-github-google-pprof-dev")
    with open(BUILD / "pprof.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            run("go", "build", "-ldflags=-w", "-o", program, source, env={
                **os.environ, "GO111MODULE": "off", "GOPATH": "/usr/share/gocode",
                "GOCACHE": str(tmp_path_factory.mktemp("go"))})
    return program


@functools.cache
def record_shares(base, variant):
    """A recording of one build of corpus/perf/shares.rs, made once in each process."""
    folder = base / variant
    folder.mkdir(exist_ok=True)
    Perf(folder).record(folder / "perf.data", "-e", "cpu-clock:u", "-g", corpus.build(variant))
    return folder / "perf.data"


def recording_all_over(program, path, count):
    """Samples at so many addresses, spread over a program's code, with a few callers."""
    offset, address, size = code_segment_of(program)
    recording = Recording()
    recording.comm("app")
    recording.mmap(program, address, size, offset, build_id=corpus.build_id(program))
    addresses = corpus.code_addresses(program, count)
    for number, sampled in enumerate(addresses):
        recording.sample(sampled, addresses[number % 7] + 1)
    return recording.save(path)
