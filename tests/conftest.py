"""Fixtures for every test, the rule on skips, and the closing count."""
import os

import pytest

from support import BUILD, ROOT
from support.process import Symd, run


@pytest.fixture(params=["release", "sanitize"])
def build_folder(request):
    """Every test runs twice: as shipped, and under ASan and UBSan."""
    return BUILD / request.param


@pytest.fixture
def symd(build_folder, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    return Symd(build_folder / "symd/cli/symd", home)


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """The release build, installed somewhere other than where it was configured for."""
    root = tmp_path_factory.mktemp("installed")
    run("meson", "install", "-C", BUILD / "release", "--no-rebuild", "--destdir", root)
    return root / "usr/local"


@pytest.fixture
def installed(prefix, tmp_path):
    return Symd(prefix / "bin/symd", tmp_path)


def refuse_unexpected_skip(report):
    """A strict run must not pass for want of a tool or a permission."""
    if not report.skipped or os.environ.get("SYMD_STRICT") != "1" or hasattr(report, "wasxfail"):
        return
    lines = (ROOT / "tests/expected_skips.txt").read_text().splitlines()
    reason = report.longrepr[2].removeprefix("Skipped: ")
    if not any(line in reason for line in lines if line and not line.startswith("#")):
        report.outcome = "failed"
        report.longrepr = f"skipped for a reason that is not in tests/expected_skips.txt: {reason}"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    refuse_unexpected_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report():
    refuse_unexpected_skip((yield).get_result())


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped"))
        print(f"{passed} passed, {failed + errors} failed" + f", {skipped} skipped" * bool(skipped))
