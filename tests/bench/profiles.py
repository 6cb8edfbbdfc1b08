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


def compare_packing(setting: Setting) -> None:
    recording, pack = setting.scratch / "packed.data", setting.scratch / "pack.tar.zst"
    # perf archive takes its files from ~/.debug, which perf record fills.
    home = setting.scratch / "archiver"
    home.mkdir(exist_ok=True)
    if subprocess.run(["env", f"HOME={home}", "perf", "record", "-q", "-e", "cpu-clock", "-g", "-o",
                       recording, setting.inputs / "workload", "3"],
                      capture_output=True).returncode:
        return
    ours = Command("symd pack", [setting.symd, "pack", recording, "-o", pack],
                   env={"HOME": str(setting.scratch), "SYMD_CACHE": str(setting.scratch / "empty")})
    peer = Command("perf archive", ["perf", "archive", recording], env={"HOME": str(home)})
    race("workload for 3 s, made ready to send, empty cache", [ours], [peer], setting.rounds)
    tarball = recording.with_name("packed.data.tar.bz2")
    print(f"  {pack.stat().st_size / 1e6:.1f} MB with the recording, against "
          f"{tarball.stat().st_size / 1e6:.1f} MB without it")


def run(setting: Setting) -> None:
    compare(setting, "at 10 kHz", ["-F", "10000", "-g"], 10, [])
    compare(setting, "with --call-graph dwarf", ["-F", "1000", "--call-graph", "dwarf"], 3,
            ["--inline"])
    compare_packing(setting)
