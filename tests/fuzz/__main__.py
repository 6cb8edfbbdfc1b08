"""Runs the fuzz targets under ASan and UBSan, one after another, in build/fuzzing/TARGET."""
import argparse
import sys

from fuzz.runner import fuzz, plant
from fuzz.seeds import TARGETS
from support import BUILD


def main():
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("target", nargs="?", default="all", choices=["all", *TARGETS])
    parser.add_argument("seconds", nargs="?", type=int, default=60, help="for each (default: 60)")
    options = parser.parse_args()
    for target in TARGETS if options.target == "all" else [options.target]:
        program, folder = BUILD / "fuzz/tests/fuzz" / target, BUILD / "fuzzing" / target
        plant(target, folder)
        if fuzz(program, folder, f"-max_total_time={options.seconds}",
                "-print_final_stats=1").returncode:
            sys.exit(f"fuzz: {target} failed; its input is in {folder}. To repeat it, pass that "
                     f"file to {program} in that folder")


main()
