"""symd serve --http, with debuginfod's clients, gdb and nginx."""
import contextlib
import json
import re
import socket
import uuid

import pytest

from support import BUILD, corpus
from support.fleet import nginx_before
from support.lookup import lookup
from support.process import Symd, run
from support.service import as_line, fetch, serving, symbolize, wait_until


@pytest.fixture
def program():
    return corpus.build("gcc-lld-no-pie")


@pytest.fixture
def server(symd, program):
    symd.run("cache", "add", program)
    with serving([symd.program, "serve"], symd.env) as server:
        yield server


def probe(program):
    return corpus.symbols(program)["probe"][0]


def batch(port, body, path="/v1/batch"):
    response, content = fetch(port, path, body)
    assert response.status == 200, content
    return [json.loads(line) for line in content.splitlines()]


def test_batch(symd, server, program):
    build_id, addresses = corpus.build_id(program), corpus.code_addresses(program) * 3
    expected = lookup(symd, program, stdin=corpus.as_lines(addresses))
    request = symbolize(build_id, addresses, id=1)
    first, bad, last = batch(server.port, as_line(request) + b"\r\nrubbish\n"
                             b'{"id":3,"op":"demangle","symbols":["_Z1fv"]}')
    assert first == {"id": 1, "results": expected}
    assert bad["error"]["code"] == "bad_request" and last == {"id": 3, "names": ["f()"]}
    assert batch(server.port, json.dumps(request, indent=2).encode()) == [first]


def test_no_request_reads_a_path(server, program):
    build_id = corpus.build_id(program)
    for module in ({"path": str(program)}, {"path": str(program), "build_id": build_id},
                   {"build_id": str(program)}):
        [reply] = batch(server.port, as_line({**symbolize(program, [1]), "module": module}))
        assert reply["error"]["code"] == "bad_request"
    for path, status in [(f"/buildid/{build_id}/source{program}", 404),
                         (f"/buildid/{build_id}/name", 404),
                         (f"/buildid/{build_id}/section/../executable", 404),
                         ("/buildid/%2e%2e/executable", 400), (str(program), 404)]:
        response, content = fetch(server.port, path)
        assert response.status == status and json.loads(content)["error"]["message"]
    assert server.stats()["modules_opened"] == server.stats()["downloads"] == 0


def test_health_metrics_and_refusals(server):
    assert fetch(server.port, "/healthz")[1] == b"ok\n"
    assert fetch(server.port, "/healthz", method="HEAD")[0].status == 200
    assert fetch(server.port, "/v1/batch")[0].getheader("Allow") == "POST"
    assert fetch(server.port, "/v1/batch", b"")[0].status == 400
    assert fetch(server.port, "/v1/batch", b" " * (5 << 20))[0].status == 413
    assert fetch(server.port, "/buildid/abcdef01/debuginfo")[0].status == 404
    metrics = fetch(server.port, "/metrics")[1].decode()
    assert "# TYPE symd_errors_total counter\nsymd_errors_total 4\n" in metrics
    assert all(re.fullmatch(r"# (HELP|TYPE) symd_\w+ .+|symd_\w+({.+})? [\d.]+", line)
               for line in metrics.splitlines())


def test_a_port_in_use_is_refused(symd, server):
    assert "already in use" in symd.run("serve", "--http", server.port, status=1).stderr


def client_environment(symd, server, tmp_path):
    return {"PATH": symd.env["PATH"], "HOME": str(tmp_path), "DEBUGINFOD_URLS": server.url}


def test_debuginfod_find(symd, server, program, tmp_path):
    build_id, image = corpus.build_id(program), program.read_bytes()
    for kind in ("executable", "debuginfo"):
        found = run("debuginfod-find", kind, build_id,
                    env=client_environment(symd, server, tmp_path))
        assert (tmp_path / found.stdout.strip()).read_bytes() == image
    for name in (".text", ".debug_line"):
        _, offset, size = corpus.section(program, name)
        response, content = fetch(server.port, f"/buildid/{build_id}/section/{name}")
        assert content == image[offset:offset + size]
        assert response.getheader("X-DEBUGINFOD-SIZE") == str(size)
        assert response.getheader("X-DEBUGINFOD-FILE")
    assert fetch(server.port, f"/buildid/{build_id}/section/.bss")[0].status == 404


def test_gdb_gets_lines_for_a_stripped_program(symd, server, program, tmp_path):
    run("strip", program, "-o", tmp_path / "stripped")
    answer = run("gdb", "-batch", "-nx", "-iex", "set debuginfod enabled on", "-ex",
                 f"info line *{probe(program)}", tmp_path / "stripped",
                 env=client_environment(symd, server, tmp_path)).stdout
    assert re.search(rf'Line {corpus.mark("c/chain.c", "innermost")} of "\S*chain.c"', answer)


def debug_id(program):
    return uuid.UUID(bytes_le=bytes.fromhex(corpus.build_id(program))[:16].ljust(16, b"\0")) \
        .hex.upper() + "0"


@pytest.mark.parametrize("variant", ["gcc-lld-no-pie", "clang-dwarf5", "clang-dwarf4"])
@pytest.mark.parametrize("only_debug_file", [False, True])
def test_mozilla(symd, variant, only_debug_file, tmp_path):
    program = corpus.build(variant)
    run("objcopy", *["--only-keep-debug"] * only_debug_file, program, tmp_path / "kept")
    symd.run("cache", "add", tmp_path / "kept")
    base = int(re.search(r"LOAD +\w+ (\w+)", run("readelf", "-lW", program).stdout)[1], 16)
    start, size = corpus.symbols(program)["outer"]
    offset = probe(program) - base
    memory_map = [["gone", "A" * 32 + "0"], ["app", debug_id(program)], ["unused", "B" * 32 + "0"]]
    job = {"memoryMap": memory_map, "stacks": [[[1, offset], [0, 16], [-1, 32]], [], [[1, 2**40]]]}
    with serving([symd.program, "serve"], symd.env) as server:
        [reply] = batch(server.port, as_line({"jobs": [job, job]}), "/symbolicate/v5")
        assert batch(server.port, as_line(job), "/symbolicate/v5") == [
            {"results": reply["results"][1:]}]
    [[known, *unknown], empty, outside] = reply["results"][0]["stacks"]
    source = known["file"]
    assert source.endswith("/chain.c") and known == {
        "frame": 0, "module": "app", "module_offset": hex(offset), "function": "outer",
        "function_offset": hex(probe(program) - start), "function_size": hex(size),
        "file": source, "line": corpus.mark("c/chain.c", "outer"),
        "inlines": [{"function": name, "file": source, "line": corpus.mark("c/chain.c", name)}
                    for name in ("innermost", "middle")]}
    assert unknown == [{"frame": 1, "module": "gone", "module_offset": "0x10"},
                       {"frame": 2, "module_offset": "0x20"}]
    assert empty == [] and outside == [{"frame": 0, "module": "app", "module_offset": hex(2**40)}]
    assert reply["results"][0]["found_modules"] == dict(
        zip(map("/".join, memory_map), [False, True, None]))


def test_mozilla_refusals_and_the_profilers_preflight(server):
    for job in ({}, {"memoryMap": [["a"]], "stacks": []}, {"memoryMap": [], "stacks": [[[0, 1]]]},
                {"memoryMap": [], "stacks": [1]}, {"memoryMap": [], "stacks": [[[-1, -1]]]}):
        assert fetch(server.port, "/symbolicate/v5", as_line({"jobs": [job]}))[0].status == 400
    too_many = {"memoryMap": [], "stacks": [[[-1, 1]] * 60000]}
    assert fetch(server.port, "/symbolicate/v5", as_line({"jobs": [too_many] * 2}))[0].status == 413
    origin = "Access-Control-Allow-Origin"
    assert fetch(server.port, "/symbolicate/v5", method="OPTIONS")[0].getheader(origin) == \
        "https://profiler.firefox.com"
    assert "User-Agent" in fetch(server.port, "/symbolicate/v5", method="OPTIONS")[0].getheader(
        "Access-Control-Allow-Headers")
    assert fetch(server.port, "/metrics")[0].getheader(origin) is None


def test_a_long_mozilla_reply_is_not_held_in_memory(server, program):
    job = {"memoryMap": [["n" * 4000, debug_id(program)]], "stacks": [[[0, 0x1000]] * 100000]}
    before, body = server.resident_bytes(), as_line(job)
    with socket.create_connection(("127.0.0.1", server.port)) as client:
        client.sendall(b"POST /symbolicate/v5 HTTP/1.0\r\nContent-Length: %d\r\n\r\n" % len(body)
                       + body)
        assert b'{"results":[{"stacks":[[{"frame":0,' in client.makefile("rb").read(1 << 20)
        assert server.resident_bytes() - before < 200e6  # of a reply of 400 MB


def test_sigterm_finishes_a_response(server, program):
    body = as_line(symbolize(corpus.build_id(program), [probe(program)] * 30000))
    with socket.create_connection(("127.0.0.1", server.port)) as client:
        client.sendall(b"POST /v1/batch HTTP/1.0\r\nContent-Length: %d\r\n\r\n" % len(body) + body)
        start = client.recv(1)
        server.process.terminate()
        wait_until(lambda: not server.path.exists())
        content = (start + client.makefile("rb").read()).split(b"\r\n\r\n")[1]
    assert len(json.loads(content)["results"]) == 30000


def test_a_fleet_behind_nginx_outlives_a_replica(tmp_path):
    def machine(name):
        (tmp_path / name).mkdir()
        return Symd(BUILD / "release/symd/cli/symd", tmp_path / name)

    origin = machine("origin")
    programs = [corpus.build(name) for name in corpus.COMPARED if name.startswith("gcc-")]
    origin.run("cache", "add", *programs)
    questions = [(corpus.build_id(program), probe(program), lookup(origin, program, probe(program)))
                 for program in programs]

    def ask(build_id, address, expected):
        [reply] = batch(port, as_line(symbolize(build_id, [address])),
                        f"/v1/batch?build_id={build_id}")
        assert reply["results"] == expected
        assert fetch(port, f"/buildid/{build_id}/debuginfo")[1].startswith(b"\x7fELF")

    with contextlib.ExitStack() as stack:
        source = stack.enter_context(serving([origin.program, "serve"], origin.env))
        machines = [machine("first"), machine("second")]
        replicas = [stack.enter_context(serving([each.program, "serve", "--fetch"],
                                                {**each.env, "DEBUGINFOD_URLS": source.url}))
                    for each in machines]
        port = stack.enter_context(nginx_before([each.port for each in replicas], tmp_path))
        for question in questions * 2:
            ask(*question)
        held = [{path.parent.name for path in each.cache.glob("*/index")} for each in machines]
        assert sorted([*held[0], *held[1]]) == sorted(build_id for build_id, _, _ in questions)

        busier = int(len(held[1]) > len(held[0]))
        replicas[busier].process.terminate()
        for question in questions * 2:
            ask(*question)
        assert len(list(machines[1 - busier].cache.glob("*/debuginfo"))) == len(questions)
