"""From a recording of `workload` to stacks with names, and whether the samples are all there."""
import subprocess
import sys

from bench.measure import Command, Setting, race


def compare(setting: Setting, title: str, options: list[str], seconds: int,
            peer_options: list[str]) -> None:
    recording = setting.scratch / "perf.data"
    # A home of its own, and no copies in it: neither tool starts with anything stored.
    env = {"HOME": str(setting.scratch), "SYMD_CACHE": str(setting.scratch / "empty")}
    attempt = subprocess.run(
        ["perf", "record", "-q", "-N", "-e", "cpu-clock", *options, "-o", recording,
         setting.inputs / "workload", str(seconds)], capture_output=True, text=True)
    if attempt.returncode:
        print(f"\nperf.data: left out, as perf record failed: {attempt.stderr.strip()[:200]}")
        return

    ours = Command("symd perf, folded, inlined", [setting.symd, "perf", "-f", "folded", recording],
                   env=env)
    peer = Command(" ".join(["perf script", *peer_options]),
                   ["perf", "script", *peer_options, "-i", recording], env=env)
    counts = [int(line.rsplit(" ", 1)[1]) for line in ours.output().split("\n") if line]
    listing = Command("perf script", ["perf", "script", "-G", "-F", "tid", "-i", recording],
                      env=env)
    if sum(counts) != len(listing.output().split()):
        sys.exit("bench: symd perf and perf script count different numbers of samples")
    race(f"workload for {seconds} s {title}: {sum(counts):,} samples, empty cache", [ours], [peer],
         setting.rounds)


def run(setting: Setting) -> None:
    compare(setting, "at 10 kHz", ["-F", "10000", "-g"], 10, [])
    compare(setting, "with --call-graph dwarf", ["-F", "1000", "--call-graph", "dwarf"], 3,
            ["--inline"])
