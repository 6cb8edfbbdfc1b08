"""Fixtures for every test, and the closing count."""
import pytest

from support import BUILD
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


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped"))
        print(f"{passed} passed, {failed + errors} failed" + f", {skipped} skipped" * bool(skipped))
