"""A moment of each fuzz target, so that none decays. `./dev fuzz` runs them for longer."""
import re

import pytest

from fuzz.runner import fuzz, plant
from fuzz.seeds import TARGETS
from support import BUILD

# Inputs to try, and how many edges of the code the target must reach to be of any use.
RUNS = {"rust_v0": (2000, 300), "rust_legacy": (2000, 300), "itanium": (2000, 900),
        "perf_data": (150, 1500), "request": (500, 900), "dwarf": (150, 1000), "index": (150, 300),
        "inflate": (300, 80), "log": (300, 1000), "heap_dump": (60, 1200), "pprof": (150, 1200),
        "core_file": (150, 600), "jitdump": (200, 500)}


@pytest.mark.parametrize("target", TARGETS)
def test_a_short_run(target, tmp_path):
    runs, edges = RUNS[target]
    plant(target, tmp_path)
    result = fuzz(BUILD / "sanitize/tests/fuzz" / target, tmp_path, "-seed=1", f"-runs={runs}",
                  capture_output=True, errors="replace")
    assert result.returncode == 0, result.stderr
    assert int(re.search(r"DONE +cov: (\d+)", result.stderr)[1]) >= edges
