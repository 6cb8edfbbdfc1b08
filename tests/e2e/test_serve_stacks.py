"""Whole stacks in one request, and whole logs and pprof files in one."""
import gzip
import json
import random
import shutil

import pytest

from support import corpus
from support.lookup import lookup
from support.pprof_file import PprofFile
from support.process import run
from support.recording import code_segment_of
from support.service import as_line, expanded, fetch, mapping, serving, stacks

SLIDE = 0x7f12_3400_0000
FIELDS = ("function", "file", "line", "column", "inlined")


def ask(symd, request):
    return json.loads(symd("serve", "--stdio", stdin=as_line(request)))


def loaded(program, slide, module=None):
    offset, address, size = code_segment_of(program)
    return mapping(module or corpus.build_id(program), slide + address, size, offset)


@pytest.mark.parametrize("members, is_return", [
    ({}, lambda depth: depth > 0), ({"return_addresses": True}, lambda depth: True),
    ({"return_addresses": False, "names": "short"}, lambda depth: False)])
def test_stacks_have_the_frames_of_lookup_each_once(symd, members, is_return):
    programs = [corpus.build("rust-v0"), corpus.build("clang-dwarf5")]  # lld's offsets differ
    symd.run("cache", "add", programs[1])
    known = {}
    for slide, program in zip((SLIDE, 0), programs):
        addresses = sorted(corpus.code_addresses(program, 300))[1:]
        asked = [address - back for address in addresses for back in (0, 1)]
        results = lookup(symd, program, "--names", members.get("names", "full"),
                         stdin=corpus.as_lines(asked))
        for address, exact, before in zip(addresses, results[::2], results[1::2]):
            if exact["frames"] and before["frames"]:
                known[slide + address] = [[{key: frame[key] for key in FIELDS} for frame in
                                           result["frames"]] for result in (exact, before)]
    chance = random.Random(1)
    lists = [chance.choices(list(known), k=chance.randrange(9)) for _ in range(400)]
    reply = ask(symd, stacks([loaded(programs[0], SLIDE, programs[0]), loaded(programs[1], 0)],
                             lists, **members))
    assert [[{key: frame[key] for key in FIELDS} for frame in stack]
            for stack in expanded(reply)] == [
        [frame for depth, address in enumerate(addresses)
         for frame in known[address][is_return(depth)]] for addresses in lists]
    for items in (reply["strings"], list(map(json.dumps, reply["frames"]))):
        assert len(set(items)) == len(items) > 50


@pytest.mark.parametrize("budget", ["4G", "4M"])
def test_a_reply_never_depends_on_the_requests_before_it(symd, tmp_path, budget):
    """The smaller budget makes the server forget now and then."""
    programs = [corpus.build(name) for name in ("gcc-dwarf5", "gxx-dwarf5", "clang-dwarf5")]
    chance, path = random.Random(3), tmp_path / "program"
    addresses = [address for program in programs for address in corpus.code_addresses(program, 200)]
    requests = [stacks([mapping(path, 0, 1 << 24, 0)], [chance.sample(addresses, 200)],
                       names=chance.choice(["full", "short", "raw"])) for _ in range(4)]
    with serving([symd.program, "serve", "--no-index", "--max-memory", budget], symd.env) as server:
        for program in programs:
            path.unlink(missing_ok=True)
            shutil.copy(program, path)
            alone = [ask(symd, request) for request in requests]
            assert [server.ask(request) for request in requests * 2] == alone * 2


def test_misses_keep_their_reasons_and_their_places(symd):
    program = corpus.build("gcc-dwarf5")
    probe = SLIDE + corpus.symbols(program)["probe"][0]
    mappings = [mapping("ab" * 20, 0x1000, 0x1000, 0), loaded(program, SLIDE, program),
                mapping(program, 0x8000, 0x1000, 0), mapping("", 0x4000, 16, 0)]
    reply = ask(symd, stacks(mappings, [[probe, 0x2000, 0x2001, 0x8001, 0x4008], []]))
    [frames, empty] = expanded(reply)
    assert [frame["function"] or (frame["reason"], frame["mapping"]) for frame in frames] == [
        "innermost", "middle", "outer", ("not_found", 0), ("unmapped", None), ("outside", 2),
        ("not_found", 3)]
    assert empty == [] and [(error["mapping"], error["code"]) for error in reply["errors"]] == [
        (0, "not_found"), (3, "not_found")]


def test_bad_stacks_are_refused(symd):
    good = mapping("ab" * 20, 16, 16, 0)
    requests = {"overlap": stacks([good, good], []), "greater": stacks([{**good, "end": 1}], []),
                "no 'size'": stacks([{**good, "size": 1}], []),
                "stacks[0][1]": {**stacks([], []), "stacks": [["0x1", "main"]]},
                "stacks[0] must": {**stacks([], []), "stacks": ["0x1"]},
                "100000 addresses": stacks([], [[1] * 50001] * 2)}
    replies = symd("serve", "--stdio", stdin=b"".join(map(as_line, requests.values())))
    for words, line in zip(requests, replies.splitlines(), strict=True):
        assert words in json.loads(line)["error"]["message"]


@pytest.fixture
def program():
    return corpus.build("gcc-lld-no-pie")


@pytest.fixture
def server(symd, program):
    symd.run("cache", "add", program)
    with serving([symd.program, "serve"], symd.env) as server:
        yield server


def test_stacks_over_every_transport(symd, server, program):
    request = stacks([loaded(program, 0)], [corpus.code_addresses(program)] * 30)
    reply = ask(symd, request)
    assert reply == server.ask(request) and len(reply["stacks"]) == 30
    assert reply == json.loads(fetch(server.port, "/v1/batch", as_line(request))[1])
    by_path = as_line(stacks([loaded(program, 0, program)], [[1]]))
    assert b"never by a 'path'" in fetch(server.port, "/v1/batch", by_path)[1]


def test_a_log_is_symbolized_by_build_id_only(symd, server, program, tmp_path):
    other, address = corpus.build("gcc-dwarf4"), corpus.symbols(program)["probe"][0]
    log = "".join(f"starting\n    #0 {at:#x}  ({path}+{at:#x}) (BuildId: {corpus.build_id(path)})\n"
                  for path, at in ((program, address), (other, corpus.symbols(other)["probe"][0])))
    response, content = fetch(server.port, "/v1/symbolize", gzip.compress(log.encode()))
    first, second = content.decode().split("starting\n")[1:]
    assert first == symd.run("symbolize", stdin=log).stdout.split("starting\n")[1]
    assert "innermost" in first and second == log.split("starting\n")[2]
    assert corpus.build_id(other) in response.getheader("X-Symd-Warning")
    assert server.ask({"op": "missing"})["missing"][0]["build_id"] == corpus.build_id(other)

    remote = symd.run("symbolize", "--server", server.url, "--cache-dir", tmp_path, stdin=log)
    assert remote.stdout == content.decode() and corpus.build_id(other) in remote.stderr
    for path, body, status in [("?names=long", b"", 400), ("?build_id=abcd", b"x\n", 404),
                               ("", program.read_bytes(), 422), ("", b"", 200)]:
        assert fetch(server.port, "/v1/symbolize" + path, body)[0].status == status


def test_a_panic_has_no_build_id_and_needs_its_program_named(symd, server, tmp_path):
    (tmp_path / "app.rs").write_text('fn main() {\n    panic!("lost");\n}\n')
    run("rustc", "-g", "-Clink-arg=-Wl,--build-id", "app.rs", cwd=tmp_path)
    symd.run("cache", "add", app := tmp_path / "app")
    run("strip", app)
    log = run(app, env={"RUST_BACKTRACE": "full"}, status=101).stderr
    for flags in (["-e", app], ["-e", corpus.build_id(app), "--json", "--names=short"]):
        remote = symd.run("symbolize", "--server", server.url, *flags, stdin=log).stdout
        assert "app::main" in remote and remote == symd.run("symbolize", *flags, stdin=log).stdout
    result = symd.run("symbolize", "--server", server.url, stdin=log)
    assert result.stdout == log and "a server needs one" in result.stderr


def test_a_pprof_file_is_filled_in(symd, server, program, tmp_path):
    profile = PprofFile()
    for each in (program, corpus.build("gcc-dwarf4")):
        locate = profile.map_program(each, path=each)
        profile.sample([locate(corpus.symbols(each)["probe"][0])], [1])
    bare = profile.save(tmp_path / "bare.pb.gz")
    response, content = fetch(server.port, "/v1/symbolize", bare.read_bytes())
    assert gzip.decompress(content).count(b"/chain.c") == 1, "a mapping's path must not be opened"
    assert "gcc-dwarf4" in response.getheader("X-Symd-Warning")
    symd.run("symbolize", "--server", server.url, bare, "-o", tmp_path / "filled.pb.gz")
    assert (tmp_path / "filled.pb.gz").read_bytes() == content


def test_lookup_asks_over_http(symd, server, program, tmp_path):
    lines = corpus.as_lines(corpus.code_addresses(program) * 3)
    remote = ["lookup", "--server", server.url + "/", "--cache-dir", tmp_path]
    for module in (program, corpus.build_id(program)):
        assert symd(*remote, module, stdin=lines) == symd("lookup", program, stdin=lines)
    assert "no file with build-id abcd" in symd.run(*remote, "abcd" * 10, "1", status=1).stderr
    assert "not a server's URL" in symd.run("lookup", "--server", "host:80", program, "1",
                                            status=1).stderr
