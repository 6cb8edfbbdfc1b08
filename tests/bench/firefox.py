"""A profile for the Firefox Profiler: ours with names, lines and inlined frames; samply's bare."""
import gzip
import json
import sys
from pathlib import Path

from bench.measure import Command, Setting, race
from bench.profiles import STATES, index_modules, reading, record


def count_samples(path: Path) -> int:
    profile = json.loads(gzip.decompress(path.read_bytes()))
    return sum(thread["samples"]["length"] for thread in profile["threads"])


def run(setting: Setting) -> None:
    if not setting.samply():
        print("\nthe Firefox profile: left out, as samply is not installed")
        return
    recording = record(setting, "perf.data", ["-F", "10000", "-g"], 10)
    if not recording:
        return
    index_modules(setting, recording)
    written, theirs = setting.scratch / "symd.json.gz", setting.scratch / "samply.json.gz"
    ours = {state: reading(setting, recording, state, "-o", str(written)) for state in STATES}
    singles = {state: command.on_one_thread() for state, command in ours.items()}
    peers = [Command("samply import", [samply, "import", "--save-only", "-o", theirs, recording],
                     env={"HOME": str(setting.scratch)}) for samply in setting.samply()]
    race("a Firefox profile of workload; samply's has no names",
         [*ours.values(), *singles.values()], peers, setting.rounds)
    count = count_samples(written)
    if count != count_samples(theirs):
        sys.exit("bench: symd and samply wrote different numbers of samples")
    print(f"  {count:,} samples in {written.stat().st_size / 1e6:.1f} MB, against "
          f"{theirs.stat().st_size / 1e6:.1f} MB")
    for state in ours:
        setting.add_row(f"{count:,} samples as a Firefox profile, {state}", ours[state],
                        singles[state], peers)
