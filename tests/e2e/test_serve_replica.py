"""A server whose files come and go: downloads, outages, indexes, budgets and late arrivals."""
import concurrent.futures
import contextlib
import json
import shutil
import threading

import pytest

from support import BUILD, ROOT, corpus, layouts
from support.fleet import QuietHandler, listening
from support.lookup import functions
from support.process import Symd, run
from support.service import (PATIENCE, as_line, fetch, mapping, serving, spare_ports, stacks,
                             symbolize, wait_until)


class Debuginfod(QuietHandler):
    """`server.builds` has, for a build-id, a file, a status, or an event to wait for."""

    def do_GET(self):
        _, _, build_id, name = self.path.split("/", 3)
        build = self.server.builds.get(build_id, 404)
        if isinstance(build, threading.Event):
            self.server.is_stuck.set()
            build.wait(PATIENCE)
            build = 404
        if isinstance(build, int) or name not in ("debuginfo", "executable"):
            return self.reply(build if isinstance(build, int) else 404)
        self.reply(200, build.read_bytes())


@pytest.fixture
def upstream():
    with listening(Debuginfod, builds={}, is_stuck=threading.Event()) as upstream:
        yield upstream


def replica_of(symd, url, *flags):
    return serving([symd.program, "serve", "--fetch", *flags], {**symd.env, "DEBUGINFOD_URLS": url})


def outcome(server, program):
    reply = server.ask(symbolize(corpus.build_id(program), [corpus.symbols(program)["probe"][0]]))
    return reply["error"]["code"] if "error" in reply else functions(reply["results"][0])


CHAIN = ["innermost", "middle", "outer"]


def test_an_outage_is_no_miss_on_any_route_and_both_pass(symd, upstream):
    failing, late, sound = map(corpus.build, ("gcc-dwarf4", "gcc-dwarf5", "gcc-lld-no-pie"))
    build_id = corpus.build_id(failing)
    upstream.builds.update({build_id: 503, corpus.build_id(sound): sound, "01" * 8: 500})
    with replica_of(symd, upstream.url) as server:
        assert [outcome(server, each) for each in (failing, late, sound)] == [
            "unavailable", "not_found", CHAIN]
        reply = server.ask(stacks([mapping(build_id, 0, 99, 0)], [[1]]))
        assert reply["frames"][0]["reason"] == reply["errors"][0]["code"] == "unavailable"
        assert reply["errors"][0]["retry_after"] > 0
        job = {"memoryMap": [["a", "01" * 8 + "0" * 17]], "stacks": [[[0, 1]]]}
        for path, body in [(f"/buildid/{build_id}/debuginfo", None),
                           ("/symbolicate/v5", as_line(job)),
                           ("/v1/symbolize", f"#0 0x1  (a+0x1) (BuildId: {build_id})\n".encode())]:
            response, content = fetch(server.port, path, body)
            assert response.status == 503 and int(response.getheader("Retry-After")) > 0, content
        result = symd.run("lookup", "--server", server.url, build_id, "1", status=1)
        assert "is unavailable (status 50" in result.stderr
        assert [each["build_id"] for each in server.ask({"op": "missing"})["missing"]] == [
            corpus.build_id(late)]
        upstream.builds.update({build_id: failing, corpus.build_id(late): late})
        wait_until(lambda: outcome(server, failing) == outcome(server, late) == CHAIN, 0.3)


def test_one_slow_build_delays_no_other_and_downloads_get_indexed(symd, upstream):
    program, release = corpus.build("gcc-dwarf5"), threading.Event()
    upstream.builds.update({"11" * 20: release, corpus.build_id(program): program})
    with replica_of(symd, upstream.url) as server, concurrent.futures.ThreadPoolExecutor() as pool:
        slow = pool.submit(server.ask, symbolize("11" * 20, [1]))
        assert upstream.is_stuck.wait(PATIENCE)
        assert outcome(server, program) == CHAIN and not slow.done()
        release.set()
        entry = symd.cache / corpus.build_id(program)
        wait_until((entry / "index").exists)
        assert outcome(server, program) == CHAIN
        assert {path.name for path in entry.iterdir()} == {"debuginfo", "index", "name"}
    assert [path.name for path in symd.home.iterdir()] == ["cache"], "nothing is stored twice"


def test_the_index_is_what_travels(symd, tmp_path):
    """The origin has only files, and the last replica asks through another."""
    program = corpus.build("gcc-dwarf5")
    (tmp_path / "debug").mkdir()
    shutil.copy(program, tmp_path / "debug")
    with serving([symd.program, "serve", "--cache-dir", tmp_path / "origin", "--debug-dir",
                  tmp_path / "debug"], symd.env) as origin, \
            replica_of(symd, origin.url, "--cache-dir", tmp_path / "middle") as middle, \
            replica_of(symd, middle.url) as last:
        assert outcome(last, program) == CHAIN
        for cache in (symd.cache, tmp_path / "middle"):
            assert {path.name for path in cache.glob("*/*")} == {"index", "name"}
        assert fetch(last.port, f"/buildid/{corpus.build_id(program)}/executable")[1] == \
            program.read_bytes()


@pytest.mark.parametrize("is_packed", [False, True])
def test_split_dwarf_is_fetched_when_it_is_needed(symd, tmp_path, is_packed):
    app = layouts.build(tmp_path / "build", "-gsplit-dwarf", "-gdwarf-4")
    if is_packed:
        run("llvm-dwp-19", "-e", app, "-o", f"{app}.dwp")
    reference = layouts.Reference(symd, app)
    symd.run("cache", "add", "--cache-dir", tmp_path / "origin", app)
    shutil.rmtree(app.parent)
    with serving([symd.program, "serve", "--cache-dir", tmp_path / "origin"], symd.env) as origin:
        reference.check(reference.id, "--fetch", "--no-index", env={"DEBUGINFOD_URLS": origin.url})
    assert ("dwp" if is_packed else "dwo") in layouts.entries(symd)[reference.id]["holds"]


def test_a_loop_of_servers_is_noticed_and_cut(symd, tmp_path):
    ports = spare_ports(2)
    with contextlib.ExitStack() as stack:
        first, _ = (stack.enter_context(replica_of(symd, f"http://127.0.0.1:{other}", "--http",
                                                   str(own), "--cache-dir", tmp_path / str(own)))
                    for own, other in (ports, ports[::-1]))
        assert outcome(first, corpus.build("gcc-dwarf5")) == "not_found"
        assert first.log.read_text().count("leads back to this server") == 1
        assert 0 < first.stats()["upstream_loops"] < 10


def test_the_budget_takes_files_before_indexes_and_nothing_pinned(symd, upstream):
    pinned, *others = map(corpus.build, ("gcc-dwarf4", "gcc-dwarf5", "gcc-lld-no-pie"))
    symd.run("cache", "add", pinned, *others)
    symd.run("cache", "pin", pinned)
    sizes = [path.stat().st_size for path in symd.cache.glob("*/index")]
    budget = pinned.stat().st_size + sum(sizes) + 1000
    with replica_of(symd, upstream.url, "--max-disk", str(budget)) as server:
        wait_until(lambda: 0 < server.stats()["disk_bytes"] <= budget)
        assert [outcome(server, each) for each in (pinned, *others)] == [CHAIN] * 3
    [kept] = symd.cache.glob("*/debuginfo")
    assert kept.parent.name == corpus.build_id(pinned)


def test_files_that_arrive_are_noticed_and_an_overwritten_package_is_dropped(symd, tmp_path):
    stripped = layouts.program(tmp_path / "stripped/app")
    split, other = (layouts.build(tmp_path / str(seed), "-gsplit-dwarf", "-gdwarf-4",
                                  f"-DSEED={seed}", f"-Dledger=ledger{seed}") for seed in (1, 2))
    references = {app: layouts.Reference(symd, app) for app in (stripped, split)}
    layouts.separate(stripped, tmp_path / "later.debug")
    for app in (split, other):
        run("llvm-dwp-19", "-e", app, "-o", app.parent / "later.dwp")
    for path in tmp_path.glob("*/*.dwo"):
        path.unlink()

    def chains(app):
        reply = server.ask(symbolize(app, references[app].addresses))
        return [result["frames"] for result in reply["results"]]

    with serving([symd.program, "serve", "--no-index"], symd.env) as server:
        assert all(chains(app) != references[app].chains for app in references)
        shutil.copy(tmp_path / "later.debug", f"{stripped}.debug")
        shutil.copy(split.parent / "later.dwp", f"{split}.dwp")
        wait_until(lambda: all(chains(app) == references[app].chains for app in references), 0.3)
        shutil.copy(other.parent / "later.dwp", f"{split}.dwp")
        assert "ledger2" not in json.dumps(chains(split))


def test_no_failed_allocation_outlasts_its_request(tmp_path):
    symd, program = Symd(BUILD / "release/symd/cli/symd", tmp_path), corpus.build("gcc-dwarf5")
    run("gcc", "-shared", "-fPIC", "-O2", ROOT / "tests/support/scarce_memory.c", "-o",
        tmp_path / "scarce.so")
    request = as_line(symbolize(program, corpus.code_addresses(program, 40)))

    def serve(times, **variables):
        return symd.run("serve", "--stdio", "--no-index", "--threads=1", stdin=request * times,
                        status=None, env={"LD_PRELOAD": tmp_path / "scarce.so", **variables})

    whole, failures = serve(1), 0
    for number in range(int(serve(0).stderr), int(whole.stderr)):
        replies = serve(2, FAIL_AT=number).stdout.splitlines(keepends=True)
        failures += len(replies) == 2 and b"out_of_memory" in replies[0]
        assert replies[1:] in ([], [whole.stdout]), number
    assert failures > 20
