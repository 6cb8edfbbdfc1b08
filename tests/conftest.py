"""Fixtures for every test, and the closing count."""
import pytest

from support import BUILD
from support.process import Symd


@pytest.fixture(params=["release", "sanitize"])
def build_folder(request):
    """Every test runs twice: as shipped, and under ASan and UBSan."""
    return BUILD / request.param


@pytest.fixture
def symd(build_folder, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    return Symd(build_folder / "symd/cli/symd", home)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped"))
        print(f"{passed} passed, {failed + errors} failed" + f", {skipped} skipped" * bool(skipped))
