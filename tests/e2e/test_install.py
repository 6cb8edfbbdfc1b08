"""The installed tree, the source tarball and the Debian package, none of them compiled again."""
import json
import os
import re
import shutil
import tarfile

import pytest

from support import BUILD, ROOT, corpus
from support.perf_data import Recording
from support.process import Symd, run
from support.recording import build_tasks, code_segment_of


def check_symbolizes_an_archive(symd, folder):
    """The program exists only in a tarball that is laid out as 'perf archive' does it."""
    program = build_tasks(folder / "tasks")
    identity, (offset, address, size) = corpus.build_id(program), code_segment_of(program)
    recording = Recording()
    recording.comm("tasks")
    recording.mmap(program, 0x400000 + address, size, offset, build_id=identity)
    recording.sample(0x400000 + corpus.symbols(program)["in_child"][0])
    recording.save(folder / "perf.data")
    with tarfile.open(folder / "perf.data.tar.bz2", "w:bz2") as archive:
        archive.add(program, f"tasks/{identity}/elf")
    program.unlink()
    assert symd("perf", "-f", "folded", "perf.data", "perf.data.tar.bz2", cwd=folder).startswith(
        "tasks;in_child")


def test_the_installed_program_symbolizes_an_archive(installed, tmp_path):
    assert not re.search("RPATH|RUNPATH", run("readelf", "-d", installed.program).stdout)
    check_symbolizes_an_archive(installed, tmp_path)


def test_the_drop_ins_shadow_nothing(prefix, installed):
    assert os.listdir(prefix / "bin") == ["symd"]
    assert installed("exec", "sh", "-c", "command -v addr2line; addr2line --version").startswith(
        f"{prefix}/libexec/symd/addr2line\nsymd addr2line")


def test_a_lone_copy_says_that_its_drop_ins_are_missing(installed, tmp_path):
    copy = shutil.copy(installed.program, tmp_path)
    assert "meson install" in run(copy, "exec", "true", status=126).stderr


def test_systemd_accepts_the_units(prefix, tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd is not installed")
    for unit in prefix.glob("*/systemd/*/symd*"):
        (tmp_path / unit.name).write_text(unit.read_text().replace("/usr/local", str(prefix)))
    verdict = run("systemd-analyze", "verify", "--man=no", *tmp_path.glob("symd*"))
    exposure = run("systemd-analyze", "security", "--offline=yes", tmp_path / "symd-server.service")
    assert re.search(r"exposure level .*: [01]\.\d", exposure.stdout)
    assert "symd" not in verdict.stderr


def test_the_tarball_holds_all_that_a_build_reads(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("meson dist needs a git checkout")
    run("meson", "dist", "-C", BUILD / "release", "--no-tests", "--allow-dirty", "--formats=gztar")
    project = json.loads((BUILD / "release/meson-info/intro-projectinfo.json").read_text())
    name = f"symd-{project['version']}"
    run("tar", "xf", BUILD / f"release/meson-dist/{name}.tar.gz", "-C", tmp_path)
    source = tmp_path / name
    assert not (source / "build").exists() and os.access(source / "dev", os.X_OK)
    run("meson", "setup", "build", cwd=source)
    assert "Linking target symd/cli/symd" in run("ninja", "-n", cwd=source / "build").stdout
    # Headers are known only to a build that has run.
    read = run("ninja", "-t", "deps", cwd=BUILD / "release").stdout
    headers = set(re.findall(r"^ +\.\./\.\./(\S+)$", read, re.M))
    assert "include/symd/symd.h" in headers
    headers -= set(run("git", "status", "--porcelain", "-uall", cwd=ROOT).stdout.split())
    assert [path for path in headers if (ROOT / path).exists() and not (source / path).exists()] \
        == []


def test_the_debian_package(tmp_path):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("dpkg-dev is not installed")
    made = run(ROOT / "symd/install/debian.sh", BUILD / "release", tmp_path)
    assert not made.stderr
    package, root = made.stdout.strip(), tmp_path / "root"
    run("dpkg-deb", "--raw-extract", package, root)
    run("md5sum", "--check", "--quiet", "DEBIAN/md5sums", cwd=root)
    assert sorted(os.listdir(root)) == ["DEBIAN", "usr"]
    assert run("grep", "-rI", "/usr/local", root, "--exclude=*.md", status=1).stdout == ""
    for path in ("share/man/man1/symd-perf.1.gz", "share/zsh/vendor-completions/_symd",
                 "share/doc/symd/install.md", "lib/systemd/user/symd.socket",
                 "libexec/symd/addr2line"):
        assert (root / "usr" / path).is_file()

    # Every library that the program names, be it linked or loaded on first use.
    program = root / "usr/bin/symd"
    libraries = set(re.findall(rb"lib[a-z-]+\.so\.\d+", program.read_bytes()))
    assert {b"libarchive.so.13", b"libelf.so.1"} <= libraries
    owners = run("dpkg-query", "--search", *(f"*/{name.decode()}" for name in libraries)).stdout
    relations = run("dpkg-deb", "--field", package, "Depends", "Recommends").stdout
    named = re.findall(r"(\S+) \(", relations)
    for library in libraries:
        assert set(named) & set(re.findall(f"^([^:]+):.*/{library.decode()}$", owners, re.M))
    check_symbolizes_an_archive(Symd(program, tmp_path), tmp_path)
