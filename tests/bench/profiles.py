"""From a recording of `workload` to stacks with names, and whether the samples are all there."""
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Optional

from bench.floors import floor, output_of, whole
from bench.measure import Command, Setting, race, show_growth

AT_10_KHZ = ["-F", "10000", "-g"]


def record(setting: Setting, name: str, options: list[str], seconds: int) -> Optional[Path]:
    recording = setting.scratch / name
    attempt = subprocess.run(
        ["perf", "record", "-q", "-N", "-e", "cpu-clock", *options, "-o", recording,
         setting.inputs / "workload", str(seconds)], capture_output=True, text=True)
    if attempt.returncode:
        print(f"\n{name}: left out, as perf record failed: {attempt.stderr.strip()[:200]}")
    return None if attempt.returncode else recording


def folding(setting: Setting, recording: Path, state: str) -> Command:
    """With a home of its own, and no copies in it: neither tool finds anything stored there."""
    return Command(f"symd, {state}", [setting.symd, "perf", "-f", "folded", recording],
                   env={"HOME": str(setting.scratch), "SYMD_CACHE": str(setting.scratch / state)})


def index_modules(setting: Setting, recording: Path) -> None:
    listing = Command("perf buildid-list", ["perf", "buildid-list", "-i", recording]).output()
    files = [word for word in listing.split() if word.startswith("/")]
    Command("symd cache add", [setting.symd, "cache", "add", *files],
            env=folding(setting, recording, "indexed").env).run()


def count_samples(ours: Command, recording: Path) -> int:
    count = sum(int(line.rsplit(" ", 1)[1]) for line in ours.output().split("\n") if line)
    listing = Command("perf script", ["perf", "script", "-G", "-F", "tid", "-i", recording],
                      env=ours.env)
    if count != len(listing.output().split()):
        sys.exit("bench: symd perf and perf script count different numbers of samples")
    return count


def compare(setting: Setting, recording: Path, kind: str, peer_options: list[str]) -> None:
    index_modules(setting, recording)
    ours = {state: folding(setting, recording, state) for state in ("empty cache", "indexed")}
    singles = {state: command.on_one_thread() for state, command in ours.items()}
    peer = Command(" ".join(["perf script", *peer_options]),
                   ["perf", "script", *peer_options, "-i", recording], env=ours["indexed"].env)
    title = f"{count_samples(ours['empty cache'], recording):,} {kind}"
    least = floor(whole(recording), output_of(ours["indexed"], setting.scratch / "output"))
    race(f"{title} of workload, folded with inlined frames", [*ours.values(), *singles.values()],
         [peer], setting.rounds, [least])
    for state in ours:
        setting.add_row(f"{title}, {state}", ours[state], singles[state], [peer], least)


def grow(setting: Setting, usual: Path) -> None:
    if not setting.is_large:
        print("\nten times the samples: left out; --large records for 100 s")
    elif large := record(setting, "long.data", AT_10_KHZ, 100):
        count = count_samples(folding(setting, large, "indexed"), large)
        for state in ("empty cache", "indexed"):
            show_growth(setting, f"{count:,} samples", folding(setting, usual, state),
                        folding(setting, large, state))


def compare_packing(setting: Setting) -> None:
    recording, pack = setting.scratch / "packed.data", setting.scratch / "pack.tar.zst"
    # perf archive takes its files from ~/.debug, which perf record fills.
    home = setting.scratch / "archiver"
    home.mkdir(exist_ok=True)
    if subprocess.run(["env", f"HOME={home}", "perf", "record", "-q", "-e", "cpu-clock", "-g", "-o",
                       recording, setting.inputs / "workload", "3"],
                      capture_output=True).returncode:
        return
    # Under its own name, symd would take up the tarball that perf archive leaves beside it.
    copy = shutil.copy(recording, setting.scratch / "copy.data")
    ours = Command("symd pack", [setting.symd, "pack", copy, "-o", pack],
                   env={"HOME": str(setting.scratch), "SYMD_CACHE": str(setting.scratch / "empty")})
    peer = Command("perf archive", ["perf", "archive", recording], env={"HOME": str(home)})
    race("workload for 3 s, made ready to send, empty cache", [ours], [peer], setting.rounds)
    tarball = recording.with_name("packed.data.tar.bz2")
    print(f"  {pack.stat().st_size / 1e6:.1f} MB with the recording, against "
          f"{tarball.stat().st_size / 1e6:.1f} MB without it")


def run(setting: Setting) -> None:
    if recording := record(setting, "perf.data", AT_10_KHZ, 10):
        compare(setting, recording, "samples", [])
        grow(setting, recording)
    if recording := record(setting, "dumps.data", ["-F", "1000", "--call-graph", "dwarf"], 3):
        compare(setting, recording, "stack dumps", ["--inline"])
    compare_packing(setting)
