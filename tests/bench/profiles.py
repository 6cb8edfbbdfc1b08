"""From a recording of `workload` to stacks with names, and whether the samples are all there."""
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Optional

from bench.floors import Span, floor, output_of, section, whole
from bench.measure import Command, Setting, fastest_of, race
from bench.samply import SamplyWithInlines

STATES = ("empty cache", "indexed")
MILLIONS = 13_000_000  # for at least ten, as the rate drifts
LONGEST_RECORDING = 900  # seconds


def recorders_home(setting: Setting) -> Path:
    """perf record keeps the programs and the kernel's symbols there, in .debug."""
    home = setting.scratch / "recorder"
    home.mkdir(exist_ok=True)
    return home


def record(setting: Setting, name: str, options: list[str], seconds: int) -> Optional[Path]:
    recording = setting.scratch / name
    attempt = subprocess.run(
        ["env", f"HOME={recorders_home(setting)}", "perf", "record", "-q", "-e", "cpu-clock",
         *options, "-o", recording, setting.inputs / "workload", str(seconds)],
        capture_output=True, text=True)
    if attempt.returncode:
        print(f"\n{name}: left out, as perf record failed: {attempt.stderr.strip()[:200]}")
    return None if attempt.returncode else recording


def reading(setting: Setting, recording: Path, state: str, *options: str) -> Command:
    """With a home of its own, and no copies in it: neither tool finds anything stored there."""
    cache = setting.scratch / state
    return Command(f"symd, {state}", [setting.symd, "perf", *options, recording],
                   env={"HOME": str(setting.scratch), "SYMD_CACHE": str(cache)},
                   before=None if state == "indexed" else lambda: shutil.rmtree(cache, True))


def folding(setting: Setting, recording: Path, state: str) -> Command:
    return reading(setting, recording, state, "-f", "folded")


def with_each_perf(setting: Setting, recording: Path, *words: str) -> list[Command]:
    return [Command(f"{name} {words[0]}", [perf, *words, "-i", recording],
                    env={"HOME": str(setting.scratch)}) for name, perf in setting.perfs().items()]


def index_modules(setting: Setting, recording: Path) -> None:
    listing = Command("perf buildid-list", ["perf", "buildid-list", "-i", recording]).output()
    files = [word for word in listing.split() if word.startswith("/")]
    Command("symd cache add", [setting.symd, "cache", "add", *files],
            env=folding(setting, recording, "indexed").env).run()


def kernel_symbols() -> Span:
    """Its length changes as BPF programs come and go, and they are listed last."""
    kallsyms = Path("/proc/kallsyms")
    return Span(kallsyms, 0, len(kallsyms.read_bytes().split(b"\t")[0]))


def needed_without_cache(recording: Path) -> list[Span]:
    """The kernel's symbols, and the units in the system's debug files for its libraries."""
    listing = Command("perf buildid-list", ["perf", "buildid-list", "-i", recording]).output()
    files = [Path(f"/usr/lib/debug/.build-id/{line[:2]}/{line.split()[0][2:]}.debug")
             for line in listing.splitlines()]
    units = [section(file, ".debug_info") for file in files if file.exists()]
    return [kernel_symbols(), *(span for span in units if span.inflated_size)]


def count_samples(ours: Command, recording: Path) -> int:
    count = sum(int(line.rsplit(" ", 1)[1]) for line in ours.output().split("\n") if line)
    listing = Command("perf script", ["perf", "script", "-G", "-F", "tid", "-i", recording],
                      env=ours.env)
    if count != len(listing.output().split()):
        sys.exit("bench: symd perf and perf script count different numbers of samples")
    return count


def compare_with_perfs_copies(setting: Setting, recording: Path, title: str) -> None:
    """As on the machine that recorded: our cache is empty, but perf's is not."""
    home, bare = recorders_home(setting), folding(setting, recording, "empty cache")
    peers: list[Command] = [SamplyWithInlines(path, recording, home) for path in setting.samply()]
    if not peers:
        return
    ours = replace(bare, env={**bare.env, "HOME": str(home)}, seconds=[])
    if ours.output() != bare.output():
        sys.exit("bench: the stacks depend on what perf record has kept")
    single, work = ours.on_one_thread(), f"{title}, empty cache, with perf's ~/.debug"
    race(work, [ours, single], peers, setting.rounds)
    setting.add_row(work, ours, single, peers)


def compare_folding(setting: Setting, recording: Path, kind: str) -> None:
    index_modules(setting, recording)
    ours = {state: folding(setting, recording, state) for state in STATES}
    singles = {state: command.on_one_thread() for state, command in ours.items()}
    peers = with_each_perf(setting, recording, "script", "--inline")
    peers += [SamplyWithInlines(path, recording, setting.scratch) for path in setting.samply()]
    title = f"{count_samples(ours['empty cache'], recording):,} {kind}"
    copied = whole(recording), output_of(ours["indexed"], setting.scratch / "output")
    floors = {"empty cache": floor(*copied, *needed_without_cache(recording)),
              "indexed": floor(*copied)}
    serial = replace(floor(kernel_symbols()), name="floor: /proc/kallsyms alone")
    race(f"{title} of workload, folded with inlined frames", [*ours.values(), *singles.values()],
         peers, setting.rounds, [*floors.values(), serial])
    setting.add_note(f"{title}, empty cache: reading /proc/kallsyms alone takes "
                     f"{serial.median * 1000:.0f} ms, so no number of threads could give more than "
                     f"{fastest_of(peers).median / serial.median:.1f} times")
    for state in ours:
        setting.add_row(f"{title}, {state}", ours[state], singles[state], peers, floors[state])
    compare_with_perfs_copies(setting, recording, title)


def compare_reports(setting: Setting, recording: Path) -> None:
    ours = reading(setting, recording, "empty cache")
    single = ours.on_one_thread()
    peers = with_each_perf(setting, recording, "report", "--stdio", "--no-inline", "--no-children",
                           "-g", "none")
    race("the report on those samples; perf's has no inlined frames", [ours, single], peers,
         setting.rounds)
    setting.add_row("the report on them, empty cache", ours, single, peers)


def record_millions(setting: Setting) -> Optional[Path]:
    """The rate that the kernel really gives is known only by trying."""
    options, seconds = ["-F", "50000", "-g"], 10
    if not (trial := record(setting, "trial.data", options, seconds)):
        return None
    count = count_samples(folding(setting, trial, "indexed"), trial)
    return record(setting, "long.data", options,
                  min(seconds * MILLIONS // max(count, 1), LONGEST_RECORDING))


def grow(setting: Setting) -> None:
    if not setting.is_large:
        print("\nmillions of samples: left out; --large records for several minutes")
    elif recording := record_millions(setting):
        ours = folding(setting, recording, "indexed")
        count, single = count_samples(ours, recording), ours.on_one_thread()
        race(f"{count:,} samples", [ours, single], [], 3)
        setting.add_note(
            f"{count:,} samples, indexed: {ours.median / count * 1e6:.2f} µs each, or "
            f"{single.median / count * 1e6:.2f} µs on one thread; "
            f"{ours.processor_seconds / count * 1e6:.2f} µs of processor time; "
            f"{ours.peak_megabytes:.0f} MB")
        recording.unlink()


def compare_packing(setting: Setting) -> None:
    recording, pack = record(setting, "packed.data", ["-g"], 3), setting.scratch / "pack.tar.zst"
    if not recording:
        return
    # Under its own name, symd would take up the tarball that perf archive leaves beside it.
    copy = shutil.copy(recording, setting.scratch / "copy.data")
    ours = Command("symd pack", [setting.symd, "pack", copy, "-o", pack],
                   env={"HOME": str(setting.scratch), "SYMD_CACHE": str(setting.scratch / "empty")})
    peer = Command("perf archive", ["perf", "archive", recording],
                   env={"HOME": str(recorders_home(setting))})
    race("workload for 3 s, made ready to send, empty cache", [ours], [peer], setting.rounds)
    tarball = recording.with_name("packed.data.tar.bz2")
    print(f"  {pack.stat().st_size / 1e6:.1f} MB with the recording, against "
          f"{tarball.stat().st_size / 1e6:.1f} MB without it")


def run(setting: Setting) -> None:
    if recording := record(setting, "perf.data", ["-F", "10000", "-g"], 10):
        compare_folding(setting, recording, "samples")
        compare_reports(setting, recording)
        grow(setting)
    if recording := record(setting, "dumps.data", ["-F", "1000", "--call-graph", "dwarf"], 3):
        compare_folding(setting, recording, "stack dumps")
    compare_packing(setting)
