"""Runs each cmocka program of this folder."""
from pathlib import Path

import pytest

from support.process import run


@pytest.mark.parametrize("name", sorted(c.stem for c in Path(__file__).parent.glob("test_*.c")))
def test_unit(build_folder, name, tmp_path):
    result = run(build_folder / "tests" / name, cwd=tmp_path, status=None)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "[  PASSED  ]" in result.stdout + result.stderr
