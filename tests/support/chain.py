"""Builds of corpus/perf/chain.c, and recordings of them as a kernel would have written them."""
import functools
import json
import os
import re
import time
from collections import namedtuple

from support import CORPUS, corpus
from support.perf_data import Recording, parse_folded
from support.process import run
from support.recording import code_segment_of

BASE = 0x555500000000
WHOLE = "app;main;outer;middle;leaf"
Reading = namedtuple("Reading", "stacks causes said")


class Chain:
    """One build. `at` has an address inside each function, and `after` that after its call."""

    def __init__(self, path, *flags):
        path.parent.mkdir(parents=True, exist_ok=True)
        run("gcc", "-O0", "-g", "-Wl,--build-id", *flags, CORPUS / "perf/chain.c", "-o", path)
        self.path = path
        self.segment = code_segment_of(path)
        self.start = {name: BASE + place for name, (place, _) in corpus.symbols(path).items()}
        self.at = {name: start + 8 for name, start in self.start.items()}
        listing = run("objdump", "-d", "--no-show-raw-insn", path).stdout
        calls = re.findall(r"(\w+):\t(?:call|bl)\s+\w+ <(\w+)>\n(?= *(\w+):)", listing)
        self.call = {name: BASE + int(call, 16) for call, name, _ in calls}
        self.after = {name: BASE + int(after, 16) for _, name, after in calls}
        self.callers = [self.after.get(name) for name in ("leaf", "middle", "outer")]

    @functools.cached_property
    def id(self):
        return corpus.build_id(self.path)

    def map(self, recording, path=None, shift=0, **options):
        """With `shift`, as if its code lay that much further into the file."""
        offset, address, size = self.segment
        start, end = address & -4096, address + size + 4095 & -4096
        recording.mmap(path or self.path, BASE + start, end - start, (offset & -4096) + shift,
                       **options)

    def recording(self, path=None, depth=3, into=None, **options):
        """One sample in leaf(), with so many of its callers."""
        recording = into or Recording()
        recording.comm("app")
        self.map(recording, path, **options)
        recording.sample(self.at["leaf"], *self.callers[:depth])
        return recording


def local_recording(**options):
    """One that this machine is making just now."""
    recording = Recording(**{"host": os.uname().nodename, "release": os.uname().release, **options})
    recording.now = time.monotonic_ns()
    return recording


def read(symd, recording, *arguments):
    """Its stacks, the cause of each module that is unresolved, and the standard error."""
    is_saved = not isinstance(recording, Recording)
    path = recording if is_saved else recording.save(symd.home / "perf.data")
    out = symd.home / "out.folded"
    result = symd.run("perf", path, "--stats", "-o", out, *arguments, cwd=symd.home)
    causes = [module["cause"] for module in json.loads(result.stdout)["modules"] if module["cause"]]
    return Reading(parse_folded(out.read_text()), causes, result.stderr)


def hottest(reading):
    return max(reading.stacks, key=reading.stacks.get)
