"""From a recording of `workload` to stacks with names, and whether the samples are all there."""
import subprocess
import sys

from bench.measure import Command, Setting, race


def run(setting: Setting) -> None:
    recording = setting.scratch / "perf.data"
    # A home of its own, and no copies in it: neither tool starts with anything stored.
    env = {"HOME": str(setting.scratch), "SYMD_CACHE": str(setting.scratch / "empty")}
    attempt = subprocess.run(
        ["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "10000", "-g", "-o", recording,
         setting.inputs / "workload", "10"], capture_output=True, text=True)
    if attempt.returncode:
        print(f"\nperf.data: left out, as perf record failed: {attempt.stderr.strip()[:200]}")
        return

    ours = Command("symd perf, folded, inlined", [setting.symd, "perf", "-f", "folded", recording],
                   env=env)
    peer = Command("perf script", ["perf", "script", "-i", recording], env=env)
    counts = [int(line.rsplit(" ", 1)[1]) for line in ours.output().split("\n") if line]
    if sum(counts) != peer.output().count("\n\n"):
        sys.exit("bench: symd perf and perf script count different numbers of samples")
    race(f"workload for 10 s at 10 kHz: {sum(counts):,} samples, empty cache", [ours], [peer],
         setting.rounds)
