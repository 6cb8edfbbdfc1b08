"""Earlier releases of symd, from the history of this repository."""
import fcntl
import os
import shutil
import subprocess

import pytest

from support import BUILD, ROOT
from support.process import run


def commits():
    """Those in $SYMD_TEST_COMMITS, or else in tests/releases.txt."""
    lines = (ROOT / "tests/releases.txt").read_text().splitlines()
    listed = [line.split()[1] for line in lines if line.strip() and not line.startswith("#")]
    return os.environ.get("SYMD_TEST_COMMITS", "").split() or listed


def full_id(commit):
    """Fails on a commit that a whole history lacks, since that is a mistake in the list."""
    if not (ROOT / ".git").exists():
        pytest.skip("this copy has no git history")
    git = "git", "-C", ROOT, "rev-parse"
    is_shallow = run(*git, "--is-shallow-repository").stdout == "true\n"
    found = run(*git, "--verify", f"{commit}^{{commit}}", status=None if is_shallow else 0)
    if found.returncode:
        pytest.skip(f"this shallow clone lacks {commit}")
    return found.stdout.strip()


def read(commit, path):
    return run("git", "-C", ROOT, "show", f"{full_id(commit)}:{path}").stdout


def tree(commit):
    """That commit's sources, with its program and library built once in build/. They are
    unoptimized, which is the quickest to build."""
    folder = BUILD / "releases" / full_id(commit)
    done = folder / "is_built"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests run in several processes
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            sources = run("git", "-C", ROOT, "archive", folder.name, stdin=b"").stdout
            run("tar", "-x", stdin=sources, cwd=folder)
            run("meson", "setup", "-Doptimization=0", "-Ddebug=false", "-Dtests=disabled", "build",
                cwd=folder)
            subprocess.run(["meson", "compile", "-C", folder / "build", "symd:executable",
                            "symd:shared_library"], check=True)
            done.touch()
    return folder


def program(commit):
    return tree(commit) / "build/symd/cli/symd"
