"""What CI refuses and a user's build allows."""
import os
import shutil
import sys

import pytest

from support import ROOT
from support.process import run


@pytest.mark.parametrize("strict, summary", [("1", "0 passed, 3 failed, 1 skipped"),
                                             ("", "0 passed, 0 failed, 4 skipped")])
def test_only_a_strict_run_fails_on_an_unexpected_skip(tmp_path, strict, summary):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_a.py").write_text("""
import pytest
def test_expected(): pytest.skip("no public captures: set SYMD_CAPTURES")
def test_unexpected(): pytest.skip("perf record is not permitted here")
@pytest.mark.skipif(True, reason="chromium is not installed")
def test_marked(): pass
""")
    (tmp_path / "test_b.py").write_text("import pytest\npytest.importorskip('an_absent_module')")
    env = {**os.environ, "SYMD_STRICT": strict, "PYTHONPATH": str(ROOT / "tests"),
           "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = run(sys.executable, "-m", "pytest", "--continue-on-collection-errors", cwd=tmp_path,
                 env=env, status=1 if strict else 0)
    assert result.stdout.splitlines()[-1] == summary
