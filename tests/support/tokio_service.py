"""corpus/service, a tokio program with planted problems: built once, and recorded once a run."""
import fcntl
import functools
import hashlib
import os
import shutil

import pytest

from support import BUILD, CORPUS
from support.process import run
from support.recording import Perf

SOURCE = CORPUS / "service"
RUSTFLAGS = "-C force-frame-pointers=yes --cap-lints allow"

# perf's flags for each kind of recording. Debian's libc has no frame pointers, so only the second
# has whole stacks below malloc.
KINDS = {
    "frame-pointers": ["-g"],
    "dwarf": ["--call-graph", "dwarf", "-F", "4000"],
}


@functools.cache
def program():
    """The release build, with frame pointers. Tests must not change it."""
    if not shutil.which("cargo") or not os.path.isdir("/usr/share/cargo/registry"):
        pytest.skip("needs cargo, librust-tokio-dev and librust-serde-json-dev")
    digest = hashlib.sha256((RUSTFLAGS + run("rustc", "--version").stdout).encode())
    for name in ("Cargo.toml", "src/main.rs"):
        digest.update((SOURCE / name).read_bytes())
    folder = (BUILD / "service").resolve()
    folder.mkdir(exist_ok=True)
    with open(folder / "stamp", "a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)  # tests run in several processes
        stamp.seek(0)
        if stamp.read() != digest.hexdigest():
            shutil.copytree(SOURCE, folder, dirs_exist_ok=True)
            run("cargo", "build", "--release", "--offline", "--target-dir", "target", cwd=folder,
                env={**os.environ, "RUSTFLAGS": RUSTFLAGS}, timeout=600)
            stamp.truncate(0)
            stamp.write(digest.hexdigest())
    return folder / "target/release/service"


def recording(tmp_path_factory, kind="frame-pointers"):
    """A recording of `service 400`, which all tests of a run share and none may change."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "service"
    folder.mkdir(exist_ok=True)
    path, service = folder / f"{kind}.data", program()
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            Perf(folder).record(folder / "partial", *KINDS[kind], service, "400")
            (folder / "partial").rename(path)
    return path


def line_of(words):
    """The number of the one line of its source that holds these words."""
    lines = (SOURCE / "src/main.rs").read_text().splitlines()
    [number] = [i + 1 for i, line in enumerate(lines) if words in line]
    return number
