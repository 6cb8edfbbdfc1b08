"""Running a server for others: tokens, hosts, compression, its log, and crowds that stall."""
import contextlib
import gzip
import json
import re
import signal
import socket

import pytest

from support import corpus
from support.fleet import TOKENS, bearer, tokens_in
from support.process import run
from support.service import as_line, fetch, serving, symbolize, wait_until

STATS = as_line({"op": "stats"})


@pytest.fixture
def program(symd):
    program = corpus.build("gcc-lld-no-pie")
    symd.run("cache", "add", program)
    return program


def routes(program):
    """(method, path, body, scope, the status of a request that is let in)"""
    build_id, image = corpus.build_id(program), program.read_bytes()
    build = f"/buildid/{build_id}"
    return [
        ("POST", "/v1/batch", STATS, "symbolize", 200),
        ("POST", "/v1/symbolize", b"text\n", "symbolize", 200),
        ("POST", "/symbolicate/v5", b'{"jobs":[]}', "symbolize", 200),
        *(("GET", path, None, "symbolize", 200) for path in ("/metrics", "/v1/missing")),
        *((method, f"{build}/{name}", None, "download", 200) for method in ("GET", "HEAD")
          for name in ("executable", "debuginfo", "section/.text", "index")),
        *(("GET", f"{build}/{name}", None, "download", 404)
          for name in ("source/a.c", "sources", "dwp", "0123456789abcdef.dwo", "id")),
        ("GET", f"/v1/publish?build_id={build_id}", None, "publish", 200),
        *(("PUT", path, image, "publish", 200)
          for path in ("/v1/publish", "/v1/publish/app", f"{build}/debuginfo")),
        ("GET", "/healthz", None, None, 200), ("OPTIONS", "/symbolicate/v5", None, None, 204)]


def test_every_route_with_no_token_a_wrong_one_and_one_of_another_scope(symd, program, tmp_path):
    holders = {"publish": "ci", "symbolize": "reader", "download": "debugger"}
    with serving([symd.program, "serve", "--tokens", tokens_in(tmp_path)], symd.env) as server:
        for method, path, body, scope, status in routes(program):
            cases = [({}, 401), ({"Authorization": "Basic all"}, 401), (bearer("all"), status),
                     *((bearer(wrong), 401) for wrong in ("", "al", "alll", "ALL", "a" * 600)),
                     *((bearer(token), status if held == scope else 403)
                       for held, token in holders.items())]
            for headers, expected in cases:
                response, content = fetch(server.port, path, body, method, headers)
                assert response.status == (expected if scope else status), (path, headers)
                is_denied = response.status in (401, 403) and method != "HEAD"
                assert (b':"denied"' in content) == is_denied
        listed = re.findall(r" (/[\w/]+?)(?:ID/\.\.\.)?(?=[, \"])",
                            fetch(server.port, "/")[1].decode())
        assert len(listed) == 8 and all(
            any(path.startswith(each) for _, path, *_ in routes(program)) for each in listed)


def test_without_tokens_all_but_publishing_is_open(symd, program):
    with serving([symd.program, "serve"], symd.env) as server:
        for method, path, body, scope, status in routes(program):
            assert fetch(server.port, path, body, method, bearer("all"))[0].status == (
                403 if scope == "publish" else status)


def test_sighup_renews_tokens_and_log_and_no_token_is_ever_shown(symd, program, tmp_path):
    tokens, log = tmp_path / "tokens", tmp_path / "access.log"
    tokens.write_bytes(b"\xef\xbb\xbf# the first\r\n\r\nsecret-1\tsymbolize , download # ci\r\n")

    def status(token):
        return fetch(server.port, "/v1/batch", request, headers=bearer(token))[0].status

    def hang_up(text, words):
        tokens.write_text(text)
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: words in server.log.read_text())

    request = as_line(symbolize(corpus.build_id(program), [1, 2, 3]))
    with serving([symd.program, "serve", "--tokens", tokens, "--access-log", log],
                 symd.env) as server:
        assert [status("secret-1"), status("secret-2")] == [200, 401]
        wait_until(lambda: log.read_text().count("\n") == 2)
        before = log.rename(tmp_path / "rotated").read_text()
        hang_up("secret-2 symbolize\n", "was read again")
        assert [status("secret-1"), status("secret-2")] == [401, 200]
        hang_up("symbolize secret-3\n", "line 1: expected TOKEN SCOPE")
        assert status("secret-2") == 200
        fetch(server.port, '/%0a%ff"?token=secret-2')
        server.ask(symbolize("ab" * 20, [1]))
        assert "secret" not in server.log.read_text()
    after = log.read_text()
    assert "secret" not in before + after
    good, bad = sorted(map(json.loads, before.splitlines()), key=lambda line: line["status"])
    assert good == {**good, "kind": "symbolize", "client": "127.0.0.1", "method": "POST",
                    "path": "/v1/batch", "status": 200, "token_line": 3, "addresses": 3,
                    "build_id": corpus.build_id(program), "bytes_in": len(request)}
    assert (bad["status"], bad["error"]) == (401, "denied")
    lines = list(map(json.loads, after.splitlines()))
    assert any(line.get("path") == '/\n\ufffd"' for line in lines)
    assert [line["error"] for line in lines if "client" not in line] == ["not_found"]


@pytest.mark.parametrize("contents, words", [
    (TOKENS.encode("utf-16"), "UTF-16"), (b"a publish\nb\n", "line 2"), (b"a all\n", "scopes"),
    ("é publish".encode(), "ASCII")])
def test_a_bad_file_of_tokens_stops_the_start(symd, tmp_path, contents, words):
    (tmp_path / "tokens").write_bytes(contents)
    assert words in symd.run("serve", "--http=0", "--tokens", tmp_path / "tokens", status=1).stderr


def test_a_page_under_a_rebound_name_is_refused_but_no_proxy_is(symd):
    with serving([symd.program, "serve"], symd.env) as server:
        def status(host, **headers):
            return fetch(server.port, "/metrics", headers={"Host": host, **headers})[0].status

        rebound, forwarded = f"pages.example:{server.port}", {"X-Forwarded-For": "192.0.2.1"}
        assert status(rebound) == status(f"localhost.pages.example:{server.port}") == 403
        assert status(rebound, Connection="keep-alive", **forwarded) == 403
        assert status(rebound, **forwarded) == status(rebound, Via="1.1 proxy") == 200
        for host in ("symd", "symbols.example", "symbols.example:443", f"localhost:{server.port}",
                     f"[::1]:{server.port}", f"127.0.0.1:{server.port}"):
            assert status(host) == 200


@pytest.mark.parametrize("coding", ["gzip", "zstd"])
def test_compression_both_ways(symd, program, coding):
    def through(data, *flags):
        return run(coding, "-c", *flags, stdin=data).stdout

    build_id = corpus.build_id(program)
    request = as_line(symbolize(build_id, corpus.code_addresses(program) * 5))
    with serving([symd.program, "serve"], symd.env) as server:
        for path, body in [("/v1/batch", request), ("/v1/symbolize", b"text\n" * 100000),
                           (f"/buildid/{build_id}/debuginfo", None)]:
            plain = fetch(server.port, path, body)[1]
            response, content = fetch(server.port, path, body and through(body), headers={
                "Accept-Encoding": f"br, {coding.upper()} ;q=0.5",
                **({"Content-Encoding": coding} if body else {})})
            assert response.getheader("Content-Encoding") == coding
            assert through(content, "-d") == plain and len(content) < len(plain) / 2
            assert fetch(server.port, path, body,
                         headers={"Accept-Encoding": f"{coding};q=0.0"})[1] == plain
        for body, name, status in [(through(b" " * (5 << 20)), coding, 413), (STATS, coding, 422),
                                   (through(request)[:-9], coding, 422),
                                   (gzip.compress(STATS), "br", 415)]:
            assert fetch(server.port, "/v1/batch", body,
                         headers={"Content-Encoding": name})[0].status == status


def test_metrics_and_the_list_of_missing_builds(symd, program, tmp_path):
    rare, common = corpus.build("gcc-dwarf4"), "cd" * 20
    run("objcopy", "--strip-debug", corpus.build("gcc-dwarf5"), tmp_path / "symbols")
    with serving([symd.program, "serve"], symd.env) as server:
        for build_id in (common, corpus.build_id(rare), common):
            server.ask(symbolize(build_id, [1]))
        server.ask(symbolize(tmp_path / "symbols", [corpus.symbols(rare)["main"][0], 1]))
        missing = json.loads(fetch(server.port, "/v1/missing")[1])["missing"]
        assert [(each["build_id"], each["requests"]) for each in missing] == [
            (common, 2), (corpus.build_id(rare), 1)]
        wait_until(lambda: server.stats()["disk_entries"])
        metrics = dict(line.split() for line in fetch(server.port, "/metrics")[1].decode()
                       .splitlines() if line[0] != "#")
        assert metrics['symd_errors_by_code_total{code="not_found"}'] == "3"
        assert metrics["symd_incomplete_total"] == metrics["symd_misses_total"] == "1"
        assert int(metrics["symd_disk_bytes"]) > program.stat().st_size
        counts = [int(value) for name, value in metrics.items() if 'kind="symbolize",le' in name]
        assert counts == sorted(counts) and counts[-1] == 4
        assert metrics['symd_request_seconds_count{kind="symbolize"}'] == "4"

        symd.run("cache", "add", rare)
        server.ask(symbolize(corpus.build_id(rare), [1]))
        assert server.ask({"op": "missing"})["missing"] == missing[:1]


def test_stalled_uploads_lock_nobody_out(symd):
    """With 256 descriptors there are 32 places."""
    with serving(["prlimit", "--nofile=256", symd.program, "serve"], symd.env) as server, \
            contextlib.ExitStack() as stack:
        for number in range(100):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            client.sendall(b"POST /v1/batch HTTP/1.1\r\nHost: localhost\r\n"
                           b"Content-Length: 1000\r\n\r\n{")
            wait_until(lambda: server.stats()["connections_shed"] >= number + 1 - 32)
        assert fetch(server.port, "/healthz")[1] == b"ok\n"
        assert b"stats" in fetch(server.port, "/v1/batch", STATS)[1]
        stack.close()
