"""symd serve as a server: many clients, changing files, its memory, its socket and its end."""
import os
import re
import shutil
import socket
import stat
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from support import BUILD, ROOT, corpus
from support.crowd import Module, run_crowd
from support.lookup import lookup
from support.process import Symd, run, steady_layout
from support.service import Connection, serving, symbolize, wait_until


def start(symd, *arguments):
    return serving([symd.program, "serve", *arguments], symd.env)


@pytest.fixture
def server(symd):
    with start(symd) as server:
        yield server


@pytest.fixture
def program():
    return corpus.build("gcc-dwarf5")


@pytest.fixture
def path():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder) / "socket"


def probe(program):
    return corpus.symbols(program)["probe"][0]


@pytest.mark.parametrize("flags", [[], ["--json"], ["--names=short", "--return-addresses"],
                                   ["--json", "--offset"], ["--section=.text"]])
def test_lookup_is_a_client(symd, server, flags):
    program = corpus.build("rust-legacy")
    asked = corpus.as_lines(corpus.code_addresses(program, 1200) + [0, 2**50])
    if not {"--offset", "--section=.text"} & set(flags):
        asked += "main+0x4\n_start\n"
    remote = symd("lookup", "--socket", server.path, *flags, "program", stdin=asked,
                  cwd=program.parent)
    assert remote == symd("lookup", *flags, program, stdin=asked)
    assert server.stats()["addresses"] == asked.count("\n")


def test_the_python_client_of_the_manual(server, program):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/service.md").read_text(), re.S)[1]
    client, address = [sys.executable, "-c", code, server.path], corpus.symbols(program)["probe"][0]
    assert re.findall(r"^(\w+) (\w+) .*chain.c:(\d+)$", run(*client, program, hex(address)).stdout,
                      re.M) == [(hex(address), name, str(corpus.mark("c/chain.c", name)))
                                for name in ("innermost", "middle", "outer")]
    assert "No such file" in run(*client, "/absent", "1", status=1).stderr


def test_the_client_reads_any_line_as_lookup_does(symd, server, program):
    for line in ["ffffffff81000000 ffffffff81000010", "f" * 17, "1" * 17, ",0x1", "0x", "face",
                 "0x1, 0x2 3", "0x1 main", "12x", "0x1+0x2", "# note", " ", "0x1 /bin/other"]:
        local, remote = (symd.run("lookup", *words, program, stdin=line, status=None)
                         for words in ([], ["--socket", server.path]))
        assert (remote.stdout, remote.stderr) == (local.stdout, local.stderr)


def test_the_client_needs_no_files_and_reports_errors(symd, server, program, tmp_path):
    symd.run("cache", "add", program)
    words = ["lookup", corpus.build_id(program), hex(probe(program))]
    assert symd(*words, "--socket", server.path, env={"SYMD_CACHE": tmp_path}) == symd(*words)
    assert "absent: cannot open" in symd.run(
        "lookup", "--socket", server.path, "absent", "1", status=1).stderr
    assert "no server is listening" in symd.run(
        *words, "--socket", f"{server.path}2", status=1).stderr


def test_the_client_can_name_any_path(symd, server, program, tmp_path):
    for name in 'a "b": c', "caf\u00e9", "caf\udce9":
        words = shutil.copy(program, tmp_path / name), hex(corpus.symbols(program)["probe"][0])
        assert "innermost" in symd("lookup", "--socket", server.path, *words)


def test_a_burst_may_be_sent_before_any_reply_is_read(server, program):
    address = probe(program)
    with server.connect() as connection:
        connection.send(*(symbolize(program, [address], id=i) for i in range(8000)))
        connection.socket.shutdown(socket.SHUT_WR)
        assert [connection.reply()["id"] for _ in range(8000)] == list(range(8000))
        assert connection.lines.read() == b""


def test_a_client_that_does_not_read_holds_up_nobody_and_holds_no_module(symd, program):
    address = probe(program)
    expected = lookup(symd, program, address)
    with start(symd, "--max-memory=0") as server, server.connect() as deaf, \
            server.connect() as stalled:
        stalled.socket.sendall(b'{"op":')
        deaf.send(symbolize(program, [address] * 20000))
        deaf.lines.peek(1)
        assert server.ask(symbolize(program, [address]))["results"] == expected
        wait_until(lambda: server.stats()["modules"] == 0)
        assert deaf.reply() == {"id": None, "results": expected * 20000}


def test_modules_stay_within_the_budget(symd, program, tmp_path):
    copies = [shutil.copy(program, tmp_path / f"copy{i}") for i in range(30)]
    address = probe(program)
    expected = lookup(symd, program, address)
    # A module is also opened again when the index that is built meanwhile arrives.
    with start(symd, "--max-memory=300K", "--no-index") as server:
        for copy in copies:
            for asked in (copy, program):
                assert server.ask(symbolize(asked, [address]))["results"] == expected
            stats = server.stats()
            assert stats["modules"] * program.stat().st_size < stats["memory_bytes"] <= 300 << 10
        assert stats["modules_opened"] == 31  # the one in steady use was kept
        mapped = re.findall(r"/copy\d+\n", Path(f"/proc/{server.process.pid}/maps").read_text())
        assert 0 < len(set(mapped)) == 30 - stats["modules_evicted"] < 15


def test_a_rebuilt_program_is_noticed(symd, server, program, tmp_path):
    app, other = tmp_path / "app", corpus.build("gcc-unoptimized")
    addresses = corpus.code_addresses(program, 100)

    def replace(source, target):
        os.replace(shutil.copy(source, tmp_path / "new"), target)

    for build, put in (program, shutil.copy), (other, shutil.copy), (program, replace):
        put(build, app)
        assert server.ask(symbolize(app, addresses))["results"] == lookup(symd, build, *addresses)
    app.unlink()
    assert server.ask(symbolize(app, addresses))["error"]["code"] == "not_found"


def test_debug_information_that_reaches_the_cache_is_noticed(symd, server, program, tmp_path):
    run("strip", program, "-o", tmp_path / "app")
    request = symbolize(tmp_path / "app", [probe(program)])
    assert server.ask(request)["results"][0]["reason"] == "stripped"
    symd.run("cache", "add", program)
    assert server.ask(request)["results"] == lookup(symd, program, probe(program))


@pytest.mark.parametrize("successor", [None, "gcc-unoptimized"])
def test_a_change_in_the_middle_of_a_reply_ends_it_with_an_error(symd, server, program, tmp_path,
                                                                 successor):
    app = shutil.copy(program, tmp_path / "app")
    [expected] = lookup(symd, program, probe(program))
    replacement = corpus.build(successor).read_bytes() if successor else b""
    with server.connect() as connection:
        connection.send(symbolize(app, [probe(program)] * 50000))
        connection.lines.peek(1)
        app.write_bytes(replacement)
        reply = connection.reply()
        assert str(app) in reply["error"]["message"]
        assert 0 < len(reply["results"]) < 50000
        assert all(result == expected for result in reply["results"])
        assert connection.ask(symbolize(program, [probe(program)]))["results"] == [expected]


def test_a_program_that_keeps_being_truncated_gives_no_wrong_answer(symd, server, tmp_path):
    program = corpus.build("rust-v0")
    app, image = shutil.copy(program, tmp_path / "app"), program.read_bytes()
    addresses = corpus.code_addresses(program, 200)
    expected = lookup(symd, program, *addresses)
    with server.connect() as connection:
        for turn in range(40):
            app.write_bytes(image)
            cut = threading.Timer(turn / 2000, os.truncate, [app, 4096])
            cut.start()
            reply = connection.ask(symbolize(app, addresses))
            cut.join()
            results = reply.get("results", [])
            assert results == (expected[:len(results)] if "error" in reply else expected)


def test_the_socket_is_private_and_only_a_stale_one_is_replaced(symd, path):
    path.write_text("precious")
    assert "not a socket" in symd.run("serve", "--socket", path, status=1).stderr
    assert path.read_text() == "precious"
    path.unlink()
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))
    with symd.start("serve", "--socket", path, stderr=subprocess.PIPE, umask=0) as server:
        try:
            assert server.stderr.readline().decode() == f"symd: listening on {path}\n"
            assert stat.S_IMODE(path.stat().st_mode) == 0o600
            assert "already listening" in symd.run("serve", "--socket", path, status=1).stderr
            with Connection(path) as connection:
                assert "stats" in connection.ask({"op": "stats"})
        finally:
            server.terminate()
    assert server.returncode == 0 and not path.exists()


def test_sigterm_answers_what_was_asked(server, program):
    with server.connect() as busy, server.connect() as idle:
        busy.send(*(symbolize(program, [probe(program)] * 3000, id=i) for i in range(4)))
        server.process.terminate()
        wait_until(lambda: not server.path.exists())
        assert idle.lines.read() == b""
        for i in range(4):
            reply = busy.reply()
            assert (reply["id"], len(reply["results"])) == (i, 3000)
        assert busy.lines.read() == b""
    assert server.process.wait(30) == 0 and "unsent" not in server.log.read_text()


def test_a_second_signal_does_not_wait_for_a_deaf_client(server, program):
    with server.connect() as deaf:
        deaf.send(symbolize(program, [probe(program)] * 20000))
        server.process.terminate()
        wait_until(lambda: not server.path.exists())
        server.process.terminate()
        assert server.process.wait(30) == 0
    assert "replies unsent to 1 client" in server.log.read_text()


def test_socket_activation(symd, path):
    if not shutil.which("systemd-socket-activate"):
        pytest.skip("systemd is not installed")
    with subprocess.Popen(["systemd-socket-activate", "-l", path, symd.program, "serve"],
                          env=symd.env, stderr=subprocess.PIPE) as server:
        try:
            assert b"Listening" in server.stderr.readline()
            with Connection(path) as connection:
                assert connection.ask({"op": "stats"})["stats"]["requests"] == 1
        finally:
            server.terminate()
    assert server.returncode == 0 and path.exists()  # the socket is systemd's


@pytest.mark.parametrize("build", ["release", "sanitize", "threads"])
def test_a_crowd_gets_only_right_answers(build, tmp_path):
    """`./dev bench --only service` runs this for a minute. "threads" is ThreadSanitizer's build."""
    plain = Symd(BUILD / "release/symd/cli/symd", tmp_path)
    modules = []
    for variant in ("gcc-dwarf5", "gxx-dwarf5", "clang-dwarf4", "gxx-lto"):
        program = corpus.build(variant)
        addresses = corpus.code_addresses(program, 200)
        lines = plain("lookup", "--json", program, stdin=corpus.as_lines(addresses).encode())
        modules.append(Module(program, corpus.build_id(program),
                              dict(zip(addresses, lines.splitlines()))))
    plain.run("cache", "add", modules[0].path, modules[1].path)
    folders = [f"--debug-dir={module.path.parent}" for module in modules[2:]]
    command = [*steady_layout(), BUILD / build / "symd/cli/symd", "serve", "--max-memory=400K",
               *folders]
    with serving(command, {**plain.env, "TSAN_OPTIONS": "halt_on_error=1"}) as server:
        descriptors = server.descriptors()
        assert len(run_crowd(server, modules, 1.5, seed=1)) == 6
        stats = server.stats()
        assert stats["modules_evicted"] and stats["memory_bytes"] <= 400 << 10
        wait_until(lambda: server.descriptors() <= descriptors)
