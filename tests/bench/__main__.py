"""Times symd beside its peers: whole processes, output discarded, files in the page cache."""
import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from bench import demangling, dumps, firefox, fleet, logs, lookups, profiles, service, summary
from bench.measure import Row, Setting
from support import BUILD

SUITES = {
    "lookups": lookups.run,
    "demangling": demangling.run,
    "logs": logs.run,
    "perf": profiles.run,
    "dumps": dumps.run,
    "firefox": firefox.run,
    "service": service.run,
    "fleet": fleet.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--only", action="append", choices=SUITES, help="run just this suite")
    parser.add_argument("--inputs", type=Path, default=BUILD / "bench", metavar="DIR",
                        help="where the inputs are, or are to be made (default: build/bench)")
    parser.add_argument("--large", action="store_true",
                        help="also download Debian's vmlinux and Ceph debug files, and LLVM 22 if "
                        "micromamba is installed; and make a long recording")
    parser.add_argument("--rounds", type=int, default=7, help="timed runs of each command")
    options = parser.parse_args()

    inputs = options.inputs.resolve()
    prepare = [str(Path(__file__).with_name("prepare.sh")), str(inputs)]
    subprocess.run(prepare + ["--large"] * options.large, check=True)
    print(f"{len(os.sched_getaffinity(0))} processors, load {os.getloadavg()[0]:.1f}. Each row has "
          "the median, the range, peak memory, and the ratio to the fastest peer.")
    rows: list[Row] = []
    notes: list[str] = []
    for name in options.only or SUITES:
        with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
            SUITES[name](Setting(BUILD / "symd", inputs, Path(scratch), options.rounds,
                                 options.large, rows, notes))
    if rows:
        (BUILD / "performance.svg").write_text(summary.chart(rows))
        print("", summary.table(rows), "", *(f"- {note}." for note in notes), "",
              "The chart is in build/performance.svg.", sep="\n")


main()
