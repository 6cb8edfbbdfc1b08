"""The search order, and downloads."""
import contextlib
import http.server
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time

import pytest

from support.corpus import build_id
from support.layouts import Reference, build, entries, has_lines, program, separate
from support.process import run

# Where a debug file can be, in the order of the search.
PLACES = [
    "{home}/cache/{id}/debuginfo",
    "{bin}/app.dbg",
    "{bin}/.debug/app.dbg",
    "{tmp}/debug/.build-id/{split_id}.debug",
    "{tmp}/debug/{id}/debuginfo",
    "{tmp}/debug/app.dbg",
    "{tmp}/debug{bin}/app.dbg",
    "{tmp}/root/usr/lib/debug/.build-id/{split_id}.debug",
    "{tmp}/root/usr/lib/debug{bin}/app.dbg",
    "{home}/.debug/.build-id/{split_id}/debug",
    "{home}/.debug/.build-id/{split_id}/elf",
    "{home}/.cache/debuginfod_client/{id}/debuginfo",
]


class Stripped:
    """A stripped program with a debug link, whose debug file is where nothing will find it."""

    def __init__(self, symd, tmp_path):
        self.app = program(tmp_path / "bin/app")
        self.reference = Reference(symd, self.app)
        self.id = self.reference.id
        self.debug = separate(self.app, tmp_path / "hidden/app.dbg", link=True)
        self.flags = ["--debug-dir", tmp_path / "debug", "--sysroot", tmp_path / "root"]
        for folder in self.flags[1::2]:
            folder.mkdir()
        self.places = [
            tmp_path / place.format(home=symd.home, tmp=tmp_path, bin=self.app.parent, id=self.id,
                                    split_id=f"{self.id[:2]}/{self.id[2:]}") for place in PLACES]


@pytest.fixture
def stripped(symd, tmp_path):
    return Stripped(symd, tmp_path)


def put(source, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, path)


def test_each_place_is_searched_in_order_and_shown(stripped):
    for place in stripped.places:
        put(stripped.debug, place)
    for place in stripped.places:
        answers, steps = stripped.reference.ask(stripped.app, "--verbose", *stripped.flags)
        assert answers == stripped.reference.chains
        assert re.findall(r"symd: (.*): has DWARF", steps) == [str(place)]
        place.unlink()
    answers, steps = stripped.reference.ask(stripped.app, "--verbose", *stripped.flags)
    assert not has_lines(answers) and f"/usr/lib/debug/.build-id/{stripped.id[:2]}/" in steps


def test_the_richest_file_wins_wherever_it_is(stripped, tmp_path):
    run("objcopy", "--strip-debug", stripped.debug, tmp_path / "symbols")
    for place in stripped.places[:-1]:
        put(stripped.app if place.name == "elf" else tmp_path / "symbols", place)
    put(stripped.debug, stripped.places[-1])
    stripped.reference.check(stripped.app, *stripped.flags)
    stripped.reference.check(stripped.id, *stripped.flags)


def test_another_builds_file_is_never_used(stripped, tmp_path):
    other = program(tmp_path / "other", seed=2)
    for place in stripped.places:
        put(other, place)
    answers, warnings = stripped.reference.ask(stripped.app, *stripped.flags)
    assert not any(answers)
    for place in stripped.places:
        assert f"{place}: it is from another build" in warnings
    assert stripped.id in stripped.reference.ask(stripped.id, *stripped.flags, status=1)[1]


def test_a_damaged_or_empty_file_is_passed_over(stripped):
    cut, empty, sound = stripped.places[1], stripped.places[2], stripped.places[3]
    for place in (cut, empty, sound):
        put(stripped.debug, place)
    cut.write_bytes(cut.read_bytes()[:5000])
    empty.write_bytes(b"")
    answers, warnings = stripped.reference.ask(stripped.app, *stripped.flags)
    assert answers == stripped.reference.chains
    assert f"{cut}: damaged" in warnings and str(empty) not in warnings


def test_a_build_id_alone_finds_any_name_in_a_debug_folder(stripped):
    stripped.reference.check(stripped.id, "--debug-dir", stripped.debug.parent)


def test_a_program_inside_the_sysroot(stripped, tmp_path):
    put(stripped.app, tmp_path / "root/opt/app")
    put(stripped.debug, tmp_path / "root/usr/lib/debug/opt/app.dbg")
    stripped.reference.check(tmp_path / "root/opt/app", *stripped.flags)


def test_a_folder_that_is_not_there_is_told(stripped, tmp_path):
    for flag in ("--debug-dir", "--sysroot"):
        warnings = stripped.reference.ask(stripped.app, flag, tmp_path / "typo")[1]
        assert f"{flag} {tmp_path}/typo" in warnings


def test_lookups_write_nothing_and_load_no_slow_library(symd, stripped):
    result = symd.run("addr2line", "-e", stripped.app, "0x1000", env={"LD_DEBUG": "files"})
    assert "libelf" in result.stderr
    assert not re.search("libarchive|libcurl", result.stderr)
    assert list(symd.home.iterdir()) == []


def unused_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def server_of(files):
    """Yields the environment that names a loopback server of these paths, and its requests."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            body = files.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}"}, requests
        finally:
            server.shutdown()


@pytest.mark.parametrize("flags, variables", [(["--fetch"], {}), ([], {"SYMD_FETCH": "1"})])
def test_downloads_happen_only_when_asked_for_and_are_kept(symd, stripped, flags, variables):
    route = f"/buildid/{stripped.id}/debuginfo"
    with server_of({route: stripped.debug.read_bytes()}) as (env, requests):
        assert not has_lines(stripped.reference.ask(stripped.app, env=env)[0])
        assert requests == []
        stripped.reference.check(stripped.app, *flags, env={**env, **variables})
        stripped.reference.check(stripped.app, *flags, env={**env, **variables})
        assert requests == [f"/buildid/{stripped.id}/index", route]
    assert entries(symd)[stripped.id]["name"] == "app"


@pytest.mark.parametrize("what", ["another build-id", "not a whole ELF file"])
def test_a_wrong_download_is_discarded(symd, stripped, tmp_path, what):
    body = program(tmp_path / "other", seed=2).read_bytes() if "build" in what else b"<html>"
    files = {f"/buildid/{stripped.id}/debuginfo": body}
    with server_of(files) as (env, _):
        answers, warnings = stripped.reference.ask(stripped.app, "--fetch", env=env)
        assert what in warnings and not any(answers) and entries(symd) == {}
        files[f"/buildid/{stripped.id}/debuginfo"] = stripped.debug.read_bytes()
        stripped.reference.check(stripped.app, "--fetch", env=env)


@pytest.mark.parametrize("has_server", [True, False])
def test_a_server_that_is_down_costs_one_warning(symd, tmp_path, has_server):
    apps = [program(tmp_path / f"app{seed}", seed) for seed in (1, 2, 3)]
    run("strip", *apps)
    env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{unused_port()}" if has_server else ""}
    result = symd.run("cache", "add", "--fetch", *apps, env=env)
    assert len(result.stderr.splitlines()) == 1 and "DEBUGINFOD_URLS" in result.stderr
    assert len(entries(symd)) == 3


@contextlib.contextmanager
def private_network():
    """Yields the words that run a command in a network that has nothing but loopback."""
    start = ["unshare", "--user", "--map-root-user", "--net", "sh", "-c",
             "ip link set lo up && echo ready && cat"]
    with subprocess.Popen(start, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("debuginfod listens on every address, and no network namespace can be made")
        yield ["nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials"]


def test_fetching_from_elfutils_debuginfod(symd, tmp_path):
    app, sibling = (build(tmp_path / "served" / str(seed), f"-DSEED={seed}") for seed in (1, 2))
    reference = Reference(symd, app)
    run("dwz", "-m", tmp_path / "served/common.debug", app, sibling)
    separate(app, app.with_name("app.debug"))
    served = (tmp_path / "served").rename(tmp_path / "moved")  # so that links lead nowhere
    url = "http://127.0.0.1:8002"
    with private_network() as inside, subprocess.Popen(
            [*inside, "debuginfod", "-p", "8002", "-d", ":memory:", "-F", served],
            env={**symd.env, "DEBUGINFOD_URLS": ""}, stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL) as server:
        try:
            for path, kind in ((served / "common.debug", "debuginfo"),
                               (served / "1/app", "debuginfo"), (served / "1/app", "executable")):
                wait_until_served(inside, f"{url}/buildid/{build_id(path)}/{kind}")
            added = symd(*inside[1:], symd.program, "cache", "add", "--fetch", reference.id,
                         program=inside[0], env={"DEBUGINFOD_URLS": url})
        finally:
            server.kill()
    assert "(DWARF)" in added
    assert entries(symd)[reference.id]["holds"] == ["executable", "debuginfo", "index", "dwz"]
    reference.check(reference.id, "--no-index")


def wait_until_served(inside, url):
    probe = "import sys, urllib.request as web; web.urlopen(sys.argv[1])"
    for _ in range(200):
        if run(*inside, sys.executable, "-c", probe, url, env={"PATH": os.defpath},
               status=None).returncode == 0:
            return
        time.sleep(0.1)
    pytest.fail(f"debuginfod never served {url}")
