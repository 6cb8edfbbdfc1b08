"""symd publish and curl -T, to one server's disk and to replicas on a bucket."""
import concurrent.futures
import contextlib
import json
import shutil
import signal
import socket
import subprocess

import pytest

from support import BUILD, CORPUS, corpus, layouts
from support.fleet import (SeaweedFS, bearer, bucket_variables, nginx_before, small_bucket,
                           tokens_in)
from support.process import Symd, run, steady_layout
from support.service import (as_line, fetch, mapping, serving, spare_ports, stacks, symbolize,
                             wait_until)

ALL = {"SYMD_TOKEN": "all"}


def server_of(symd, folder, *flags, env=None):
    """It has a cache of its own, FOLDER/cache."""
    folder.mkdir(exist_ok=True)
    return serving([symd.program, "serve", "--tokens", tokens_in(folder), "--cache-dir",
                    folder / "cache", *flags], {**symd.env, **(env or {})})


@pytest.fixture
def server(symd, tmp_path):
    with server_of(symd, tmp_path) as server:
        yield server


def publish(symd, url, *arguments, **options):
    return symd.run("publish", "--to", url, "--retries=0", *arguments, env={"SYMD_TOKEN": "ci\n"},
                    **options)


def put(server, path, body, **headers):
    response, content = fetch(server.port, path, body, "PUT", {**bearer("ci"), **headers})
    return response.status, json.loads(content)


def stored(symd, folder):
    return {entry["build_id"]: entry for entry in
            json.loads(symd("cache", "list", "--json", "--cache-dir", folder / "cache"))}


def with_other_code(app, path):
    image, (_, offset, _) = bytearray(app.read_bytes()), corpus.section(app, ".text")
    image[offset + 9] ^= 0x55
    path.write_bytes(image)
    return path


def test_a_stripped_program_and_its_debug_file(symd, server, tmp_path):
    app = layouts.program(tmp_path / "out/app")
    reference = layouts.Reference(symd, app)
    debug = layouts.separate(app, tmp_path / "out/symbols/app.dbg")
    assert publish(symd, server.url, app).stdout == \
        f"{reference.id}  added    app (only dynamic symbols)\n"
    assert "added    app (DWARF)" in publish(symd, server.url, app.parent).stdout
    assert "present" in publish(symd, server.url, "--label", "v1 & é", debug, app).stdout
    assert "present" in publish(symd, server.url, app.parent).stdout
    assert server.stats()["published"] == 3
    shutil.rmtree(app.parent)
    symd.run("cache", "gc", "--max-size=0", "--max-age=0", "--cache-dir", tmp_path / "cache")
    reference.check(reference.id, "--server", server.url, env=ALL)
    entry = stored(symd, tmp_path)[reference.id]
    assert (entry["name"], entry["labels"], entry["pinned"]) == ("app", ["v1 & é"], True)
    assert not symd.cache.exists()


@pytest.mark.parametrize("layout", ["dwo", "dwp", "dwz"])
def test_what_the_dwarf_needs_comes_along_even_late(symd, server, tmp_path, layout):
    folder = tmp_path / "build"
    app = layouts.build(folder, "-gdwarf-4", *["-gsplit-dwarf"] * (layout != "dwz"))
    reference = layouts.Reference(symd, app)
    if layout == "dwp":
        run("llvm-dwp-19", "-e", app, "-o", f"{app}.dwp")
    if layout == "dwz":
        twin = layouts.build(folder / "twin", "-gdwarf-4", "-DSEED=2")
        run("dwz", "-m", folder / "shared", app, twin)
    alone, away = shutil.copy(app, tmp_path / "app"), folder.rename(tmp_path / "away")
    assert "missing" in publish(symd, server.url, alone).stderr
    away.rename(folder)
    elsewhere = tmp_path / "elsewhere"  # so that the server cannot find the files where they were
    symd.run("cache", "add", "--cache-dir", elsewhere, app)
    shutil.rmtree(folder)
    result = publish(symd, server.url, "--cache-dir", elsewhere, reference.id)
    assert "added" in result.stdout and not result.stderr
    assert {layout, "index"} <= set(stored(symd, tmp_path)[reference.id]["holds"])
    reference.check(reference.id, "--server", server.url, env=ALL)


def test_curl_sends_a_program_or_an_archive(symd, server, tmp_path):
    first, second = (layouts.program(tmp_path / name, seed) for seed, name in ((1, "a"), (2, "b")))
    run("tar", "-czf", tmp_path / "b.tar.gz", "-C", tmp_path, "b")
    for path, app in ((first, first), (tmp_path / "b.tar.gz", second)):
        reply = run("curl", "-sf", "-H", "Authorization: Bearer ci", "-T", path,
                    f"{server.url}/v1/publish/").stdout
        assert json.loads(reply) == {"warnings": [], "builds": [
            {"build_id": corpus.build_id(app), "name": app.name, "contents": "DWARF",
             "changed": True}]}
    assert "present" in publish(symd, server.url, "-", stdin=first.read_bytes()).stdout.decode()


def test_bad_uploads_are_refused_and_leave_nothing(symd, tmp_path):
    app, other = (layouts.program(tmp_path / f"app{seed}", seed) for seed in (1, 2))
    image, build_id = app.read_bytes(), corpus.build_id(app)
    budget = len(image) * 3 // 2
    with server_of(symd, tmp_path, "--max-upload=1M", f"--max-disk={budget}") as server:
        for path, body, status, words in [
                ("/v1/publish/a", b"text", 422, "no program"), ("/v1/publish", b"", 422, "no prog"),
                ("/v1/publish/a", image[:-100], 422, "a: "),
                ("/v1/publish/a.gz", run("gzip", stdin=image).stdout[:-3], 422, "a.gz: damaged"),
                ("/v1/publish/..", image + bytes(1 << 20), 413, "--max-upload"),
                ("/v1/publish", run("zstd", stdin=image + bytes(1 << 20)).stdout, 413,
                 "--max-upload"),
                (f"/buildid/{'ab' * 20}/debuginfo", image, 400, f"its build-id is {build_id}"),
                ("/v1/publish?label=a%0Ab", image, 400, "one line"),
                (f"/v1/publish?label=a&build_id={build_id}", b"", 404, "not been published")]:
            answer = put(server, path, body)
            assert answer[0] == status and words in answer[1]["error"]["message"], answer
            assert str(tmp_path) not in answer[1]["error"]["message"]
        with socket.create_connection(("127.0.0.1", server.port)) as client:
            client.sendall(b"PUT /v1/publish HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ci\r\n"
                           b"Content-Length: %d\r\n\r\n" % (len(image) + 1) + image)
            wait_until(lambda: [*tmp_path.glob("cache/incoming/*/upload/*")])
        wait_until(lambda: not [*tmp_path.glob("cache/incoming/*")])
        assert not stored(symd, tmp_path)

        (tmp_path / "large").write_bytes(image + bytes(1 << 20))
        assert "--max-upload" in publish(symd, server.url, tmp_path / "large", status=1).stderr
        publish(symd, server.url, app)
        assert "--max-disk" in publish(symd, server.url, other, status=1).stderr
        assert list(stored(symd, tmp_path)) == [build_id]


def test_different_code_under_a_stored_build_id_is_refused(symd, server, tmp_path):
    app = layouts.program(tmp_path / "app")
    publish(symd, server.url, app)
    moved = layouts.build(tmp_path / "moved", "-O0", build_id=f"0x{corpus.build_id(app)}")
    for twin in (moved, with_other_code(app, tmp_path / "patched")):
        assert "different code" in publish(symd, server.url, twin, status=1).stderr
        assert put(server, "/v1/publish", twin.read_bytes())[0] == 409
    assert fetch(server.port, f"/buildid/{corpus.build_id(app)}/debuginfo",
                 headers=bearer("all"))[1] == app.read_bytes()


def test_what_a_publisher_is_told(symd, server, tmp_path):
    app, nowhere = layouts.program(tmp_path / "app"), f"http://127.0.0.1:{spare_ports(1)[0]}"
    for url, token, words in [(server.url, None, "set SYMD_TOKEN"), (nowhere, "ci", "unavailable"),
                              (server.url, "reader", "lacks the scope 'publish'")]:
        result = symd.run("publish", "--to", url, "--retries=0", app, env={"SYMD_TOKEN": token},
                          status=1)
        assert words in result.stderr and not result.stdout
    for arguments in ([app], ["--to", server.url], ["--to=host", app],
                      ["--to", server.url, "--label=", app]):
        symd.run("publish", *arguments, status=2)
    layouts.damage_dwarf(app)
    result = publish(symd, server.url, app)
    assert "added" in result.stdout and "damaged" in result.stderr


def test_gdb_lists_published_sources_and_no_other_file_is_served(symd, server, tmp_path):
    folder = shutil.copytree(CORPUS / "c", tmp_path / "a b/src")
    run("gcc", "-O2", "-g", "../src/chain.c", "./sort.c", "-o", "app", cwd=folder)
    run("strip", folder / "app", "-o", tmp_path / "stripped")
    route = f"/buildid/{corpus.build_id(folder / 'app')}/source"

    def source(path):
        return fetch(server.port, route + str(path).replace(" ", "%20"), headers=bearer("all"))

    publish(symd, server.url, folder / "app")
    assert source(folder / "chain.c")[0].status == 404
    assert not publish(symd, server.url, "--sources", folder / "app").stderr
    assert source(f"{folder}/.//../src/sort.c")[1] == (folder / "sort.c").read_bytes()
    for path in (tmp_path / "tokens", "/../../../tokens", "/usr/include/stdlib.h", folder / "app"):
        assert source(path)[0].status == 404
    [bundle] = tmp_path.glob("cache/*/sources")
    assert put(server, f"/v1/publish?build_id={bundle.parent.name}",
               bundle.read_bytes().replace(b"outer", b"other"))[0] == 422
    shutil.rmtree(folder)
    (tmp_path / "headers").write_text("Authorization: Bearer debugger\n")
    listing = run("gdb", "-batch", "-nx", "-iex", "set debuginfod enabled on", "-ex",
                  "list chain.c:1,99", tmp_path / "stripped", env={
                      "PATH": symd.env["PATH"], "HOME": tmp_path, "DEBUGINFOD_URLS": server.url,
                      "DEBUGINFOD_HEADERS_FILE": tmp_path / "headers"}).stdout
    assert "mark: outer" in listing


@pytest.fixture
def bucket():
    with small_bucket() as bucket:
        yield bucket


def replica_on(symd, folder, port, *flags, **variables):
    return server_of(symd, folder, "--store", "s3://symbols/a team/", *flags,
                     env={**bucket_variables(port), **variables})


def test_replicas_on_a_bucket_are_equal(symd, bucket, tmp_path):
    app = layouts.program(tmp_path / "app")
    reference, whole = layouts.Reference(symd, app), layouts.program(tmp_path / "whole", 2)
    debug = layouts.separate(app, tmp_path / "app.dbg")
    with contextlib.ExitStack() as stack:
        first, second, third = (stack.enter_context(
            replica_on(symd, tmp_path / name, bucket.server_port, AWS_SESSION_TOKEN="brief"))
            for name in "123")
        publish(symd, first.url, "--label=v1", app, whole)
        publish(symd, second.url, "--label=v2", debug)
        assert "present" in publish(symd, third.url, app, debug).stdout
        reference.check(reference.id, "--server", third.url, env=ALL)
        assert stored(symd, tmp_path / "3")[reference.id]["holds"] == ["index"]
        assert "different code" in publish(symd, third.url, with_other_code(app, tmp_path / "twin"),
                                           status=1).stderr
        reference.check(reference.id, "--server", first.url, env=ALL)
        assert fetch(second.port, f"/buildid/{corpus.build_id(whole)}/executable",
                     headers=bearer("all"))[1] == whole.read_bytes()
    assert bucket.objects[f"/symbols/a%20team/v1/{reference.id}/labels"] == b"v1\nv2\n"
    assert list(bucket.objects.values()).count(whole.read_bytes()) == 1
    assert not any(entry["pinned"] for entry in stored(symd, tmp_path / "1").values())


def test_nothing_is_acknowledged_until_the_bucket_has_all_of_it(symd, bucket, tmp_path):
    app = layouts.program(tmp_path / "app")
    build_id, writes = corpus.build_id(app), []

    def fail_the_nth_write(method, path):
        writes.extend([path] * (method == "PUT"))
        return 500 if method == "PUT" and len(writes) == doomed else None

    bucket.hook = fail_the_nth_write
    with replica_on(symd, tmp_path, bucket.server_port) as server:
        for doomed in range(1, 5):
            assert put(server, "/v1/publish", app.read_bytes())[0] == 503
            assert not stored(symd, tmp_path)
            assert not any(path.endswith("/published") for path in bucket.objects)
            bucket.objects.clear()
            writes.clear()

        def let_a_twin_in_first(method, path):
            if method == "PUT" and path.endswith("/debuginfo"):
                bucket.objects[path] = twin

        twin = with_other_code(app, tmp_path / "twin").read_bytes()
        bucket.hook = let_a_twin_in_first
        result = publish(symd, server.url, "--retries=1", app, status=1)
        assert "at the same time; trying again" in result.stderr
        assert "different code" in result.stderr
        assert bucket.objects == {f"/symbols/a%20team/v1/{build_id}/debuginfo": twin}


def test_publishers_and_readers_at_once_have_no_data_race(bucket, tmp_path):
    plain = Symd(BUILD / "release/symd/cli/symd", tmp_path)
    apps = [corpus.build("gcc-dwarf5"), corpus.build("gxx-dwarf5")]
    requests = [stacks([mapping(corpus.build_id(app), 0, 1 << 20, 0)],
                       [corpus.code_addresses(app, 200)]) for app in apps]
    command = [*steady_layout(), BUILD / "threads/symd/cli/symd", "serve", "--store=s3://a",
               "--tokens", tokens_in(tmp_path), "--access-log", tmp_path / "log", "--max-disk=1"]

    def visit(number):
        wait_until(lambda: server.process.poll() is not None or not publish(
            plain, server.url, f"--label={number}", apps[number % 2], status=None).returncode)
        assert server.process.poll() is None, server.log.read_text()
        server.process.send_signal(signal.SIGHUP)
        return [fetch(server.port, "/v1/batch", as_line(requests[number % 2]),
                      headers=bearer("reader"))[1] for _ in range(5)]

    # glibc frees locales and time zones under locks that ThreadSanitizer cannot see.
    (tmp_path / "unseen").write_text("called_from_lib:libc.so.6\n")
    env = {**plain.env, **bucket_variables(bucket.server_port),
           "TSAN_OPTIONS": f"halt_on_error=1:suppressions={tmp_path}/unseen"}
    with serving(command, env) as server, \
            concurrent.futures.ThreadPoolExecutor(6) as pool:
        replies = {reply for batch in pool.map(visit, range(6)) for reply in batch}
    assert len(replies) == 2 and not any(b'"error' in reply for reply in replies)
    assert sorted(label for path, labels in bucket.objects.items() if path.endswith("/labels")
                  for label in labels.split()) == [b"%d" % number for number in range(6)]


def test_a_bucket_needs_its_keys_in_the_environment(symd):
    assert "AWS_ACCESS_KEY_ID" in symd.run("serve", "--stdio", "--store=s3://a", status=1).stderr
    assert "is not s3://" in symd.run("serve", "--stdio", "--store=/a", status=1).stderr


def test_a_fleet_loses_a_replica_its_bucket_and_its_disks_but_no_build(tmp_path):
    symd = Symd(BUILD / "release/symd/cli/symd", tmp_path)
    bucket, ports = SeaweedFS(tmp_path / "bucket"), spare_ports(2)
    references = []
    for seed in range(4):
        app = layouts.build(tmp_path / str(seed), f"-Dledger=ledger{seed}")
        references.append(layouts.Reference(symd, app))
        layouts.separate(app, tmp_path / f"{seed}/debug")

    def start(number):
        shutil.rmtree(tmp_path / f"replica{number}", ignore_errors=True)
        return stack.enter_context(replica_on(symd, tmp_path / f"replica{number}", bucket.port,
                                              "--http", str(ports[number])))

    def outcome(reference, port):
        body = as_line(symbolize(reference.id, reference.addresses))
        reply = json.loads(fetch(port, f"/v1/batch?build_id={reference.id}", body,
                                 headers=bearer("reader"))[1])
        if "error" in reply:
            return reply["error"]["code"]
        assert [result["frames"] for result in reply["results"]] == reference.chains
        return "right"

    with contextlib.ExitStack() as stack:
        stack.callback(bucket.kill)
        bucket.start()
        replicas = [start(0), start(1)]
        port = stack.enter_context(nginx_before(ports, tmp_path))
        url = f"http://127.0.0.1:{port}"
        publish(symd, url, tmp_path / "0")
        wait_until(lambda: not any(tmp_path.glob("replica?/cache/incoming/*")))

        # Half of an upload goes out, and then the replica that has it dies.
        image = (tmp_path / "1/debug").read_bytes()
        with socket.create_connection(("127.0.0.1", port)) as client:
            client.sendall(b"PUT /v1/publish/ HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ci\r\n"
                           b"Content-Length: %d\r\n\r\n" % len(image) + image[:len(image) // 2])
            wait_until(lambda: any(path.stat().st_size
                                   for path in tmp_path.glob("replica?/cache/incoming/*/upload/*")))
            victim = int(any(tmp_path.glob("replica1/cache/incoming/*")))
            replicas[victim].kill()
            assert b" 502 " in client.recv(100)
        assert outcome(references[1], port) == "not_found"
        publish(symd, url, tmp_path / "1", tmp_path / "2")

        bucket.kill()
        replicas[victim] = start(victim)
        assert {outcome(each, ports[victim]) for each in references} == {"unavailable"}
        assert {outcome(each, port) for each in references[:3]} <= {"right", "unavailable"}
        publisher = subprocess.Popen(
            [symd.program, "publish", "--to", url, "--retries=9", tmp_path / "3"], text=True,
            env={**symd.env, **ALL}, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        stack.callback(publisher.kill)
        assert "is unavailable" in publisher.stderr.readline()
        bucket.start()
        assert "added" in publisher.communicate()[0] and publisher.returncode == 0

        for replica in replicas:
            replica.kill()
        start(0), start(1)
        for each in (*ports, port):
            assert [outcome(reference, each) for reference in references] == ["right"] * 4
        for seed, reference in enumerate(references):
            for kind, name in (("executable", "app"), ("debuginfo", "debug")):
                sent = fetch(port, f"/buildid/{reference.id}/{kind}", headers=bearer("debugger"))[1]
                assert sent == (tmp_path / f"{seed}/{name}").read_bytes()
