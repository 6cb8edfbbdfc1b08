"""The requests of symd serve, over its standard input, against symd lookup."""
import json
import random
import re
import shutil
from pathlib import Path

import pytest

from support import corpus
from support.lookup import functions, lookup
from support.process import run
from support.service import as_line, symbolize


@pytest.fixture
def program():
    return corpus.build("gcc-dwarf5")


def talk(symd, *requests, flags=()):
    """Requests may be raw bytes. Decoding the replies checks that they are UTF-8."""
    lines = b"".join(each if isinstance(each, bytes) else as_line(each) for each in requests)
    output = symd("serve", "--stdio", *flags, stdin=lines)
    return [json.loads(line.decode()) for line in output.split(b"\n")[:-1]]


@pytest.mark.parametrize("variant, members, flags", [
    ("rust-v0", {}, []),
    ("rust-legacy", {"names": "short", "return_addresses": True},
     ["--names=short", "--return-addresses"]),
    ("gxx-dwarf4", {"names": "raw", "file_offsets": True}, ["--names=raw", "--offset"]),
])
def test_results_are_those_of_lookup(symd, variant, members, flags):
    program = corpus.build(variant)
    addresses = corpus.code_addresses(program, 600) + list(range(0, 0x3000, 37)) + [2**64 - 1]
    expected = lookup(symd, program, *flags, stdin=corpus.as_lines(addresses))
    assert any(len(result["frames"]) > 1 for result in expected) and expected[-1]["reason"]
    symd.run("cache", "add", program)
    replies = talk(symd, symbolize(program, addresses, id=1, **members),
                   symbolize(corpus.build_id(program).upper(), addresses, id=2, **members))
    assert replies == [{"id": 1, "results": expected}, {"id": 2, "results": expected}]


def test_the_chain_is_that_of_the_source(symd, program):
    address = corpus.symbols(program)["probe"][0]
    request = {**symbolize(program, []), "addresses": [hex(address), f"{address:X}", address]}
    [reply] = talk(symd, request)
    assert len(reply["results"]) == 3
    for result in reply["results"]:
        assert result["address"] == hex(address)
        assert [(f["function"], f["line"], f["inlined"]) for f in result["frames"]] == [
            (name, corpus.mark("c/chain.c", name), name != "outer")
            for name in ("innermost", "middle", "outer")]


def test_a_path_with_a_build_id_must_be_that_build(symd, program):
    other = corpus.build("gcc-dwarf4")
    address = corpus.symbols(program)["probe"][0]
    request = {**symbolize(other, [address]),
               "module": {"path": str(other), "build_id": corpus.build_id(program)}}
    assert talk(symd, request)[0]["error"]["code"] == "not_found"
    symd.run("cache", "add", program)
    assert talk(symd, request)[0]["results"] == lookup(symd, program, address)


def test_copies_of_a_cached_program_stay_open_side_by_side(symd, program, tmp_path):
    symd("cache", "add", program)
    copies = [Path(shutil.copy(program, tmp_path / name)) for name in "ab"]
    *_, stats = talk(symd, *(symbolize(copy, [0]) for copy in copies * 5), {"op": "stats"})
    assert stats["stats"]["modules_opened"] == 2


def test_demangle_and_stats(symd, program):
    symbols = ["_RINvCs6xxl1lAjzDf_1a1tC3f16EB2_", "_Z1fIiEvT_", "main", ""]
    *replies, stats = talk(
        symd, {"op": "demangle", "symbols": symbols},
        {"op": "demangle", "symbols": symbols * 9000, "names": "short", "id": ["a", {"b": 1.5}]},
        {"op": "demangle", "symbols": [], "id": "x"}, symbolize(program, [], id=0),
        symbolize(program, [2**40]), {"op": "stats"},
        flags=["--no-index"])  # or the module is opened again if its index comes in time
    assert replies[:4] == [
        {"id": None, "names": ["a::t::<f16>", "void f<int>(int)", "main", ""]},
        {"id": ["a", {"b": 1.5}], "names": ["a::t", "f", "main", ""] * 9000},
        {"id": "x", "names": []}, {"id": 0, "results": []}]
    assert stats["stats"].items() >= {"requests": 6, "names": 36004, "addresses": 1, "misses": 1,
                                      "errors": 0, "modules": 1, "modules_opened": 1}.items()


def test_a_bad_request_gets_an_error_and_the_next_an_answer(symd, program, tmp_path):
    good = symbolize(program, [1], id=7)
    (tmp_path / "cut").write_bytes(program.read_bytes()[:2000])
    cases = [
        ({"id": 7}, "bad_request", "'op' must be"),
        ({**good, "return_address": True}, "bad_request", "has no 'return_address'"),
        ({**good, "file_offsets": "yes"}, "bad_request", "true or false"),
        ({**good, "names": "long"}, "bad_request", "'names' must be"),
        ({**good, "module": str(program)}, "bad_request", "'module' must be"),
        *(({**good, "module": {"path": [47, bad]}}, "bad_request", "list of bytes")
          for bad in (0, 256, "a")),
        ({"id": 7, "op": "demangle", "symbols": ["\0"]}, "bad_request", "no name or path can"),
        ({**good, "addresses": "0x1"}, "bad_request", "must be a list"),
        *(({**good, "addresses": ["0x1", bad]}, "bad_request", "addresses[1]")
          for bad in ("", "0x", "main", "0x1" + "0" * 16, -1, 1.5, None)),
        ({**good, "addresses": [1] * 100001}, "limit", "100000 addresses"),
        ({"id": 7, "op": "demangle", "symbols": [1]}, "bad_request", "symbols[0]"),
        (symbolize("../x", [1], id=7), "bad_request", "not a build-id"),
        (symbolize("abcdef01", [1], id=7), "not_found", "abcdef01"),
        (symbolize(tmp_path / "absent", [1], id=7), "not_found", "absent"),
        (symbolize(tmp_path, [1], id=7), "bad_format", "is a folder"),
        (symbolize(tmp_path / "cut", [1], id=7), "damaged", "cut"),
        (b"[1]\n", "bad_request", "object"),
        (b'{"op":"\xff"}\n', "bad_request", "0xff"),
        (b'{"op":"stats"} {"op":"stats"}\n', "bad_request", "at byte"),
        (b"[" * 100000 + b"\n", "bad_request", "depth"),
        ('{"op":"stats"}'.encode("utf-16") + b"\n", "bad_request", "UTF-16"),
        (b" " * (9 << 20) + b"{}\n", "limit", "4 MiB"),
    ]
    replies = talk(symd, *(each for request, _, _ in cases for each in (request, good)))
    assert len(replies) == 2 * len(cases)
    for (request, code, words), reply, after in zip(cases, replies[::2], replies[1::2]):
        assert list(reply) == ["id", "error"]
        assert reply["id"] == (None if isinstance(request, bytes) else 7)
        assert reply["error"]["code"] == code and words in reply["error"]["message"], reply
        assert after["id"] == 7 and len(after["results"]) == 1


def test_numbers_have_all_64_bits(symd, program):
    numbers = [2**63 - 1, 2**63, 0xffffffff81000000, 2**64 - 1]
    good, bad = talk(symd, {**symbolize(program, []), "addresses": numbers, "id": numbers},
                     {"id": 7, **symbolize(program, []), "addresses": [2**64]})
    assert [int(result["address"], 16) for result in good["results"]] == numbers == good["id"]
    assert (bad["id"], bad["error"]["code"]) == (7, "bad_request")


def test_an_id_comes_back_as_written_and_from_broken_lines(symd):
    cases = [
        (b'{"op":"stats", "id" : 1.10}', b"1.10"),
        (b'{"id":18446744073709551615,"op":"stats"}', b"18446744073709551615"),
        (b'{"x":{"id":1},"y":"id","z":["id"],"id":{"a":["},\\"",\r2]}}', b'{"a":["},\\"", 2]}'),
        (b'{"\\u0069d":3,"op":"stats"}', b"3"),
        (b'{"id":4,"op":"sta', b"4"),
        (b'{"op":"\xff\\u0000","id":"five"}', b'"five"'),
        (b'{"id":6,"op":"' + b"x" * (5 << 20), b"6"),
        *((line, b"null") for line in (b'{"id":12', b'{"id":1 2,', b'{"id":,', b'{"id":"\xff",',
                                       b'{"id":[1\0]}', b'{"id":{18446744073709551615 :1}}')),
    ]
    replies = symd("serve", "--stdio", stdin=b"\n".join(line for line, _ in cases)).splitlines()
    for reply, (_, written) in zip(replies, cases, strict=True):
        assert reply.startswith(b'{"id":%s,"' % written) and json.loads(reply)


def test_lines_as_editors_save_them(symd):
    replies = talk(symd, b'\xef\xbb\xbf{"id":1,"op":"stats"}\r\n\r\n \n{"id":2,"op":"stats"}')
    assert [(reply["id"], "stats" in reply) for reply in replies] == [(1, True), (2, True)]


def test_each_mangled_request_gets_one_reply(symd, program):
    generator = random.Random(1)
    lines = []
    request = symbolize(program, [4096, 5], id=[1, {"a": 2**63}], names="short")
    for _ in range(2000):
        line = bytearray(as_line(request)[:-1])
        for _ in range(generator.randint(1, 3)):
            line[generator.randrange(len(line))] = generator.choice(b'"{}[]:,\\0x9\x00\xc3 ')
        lines.append(bytes(line) + b"\n")
    replies = talk(symd, *lines)
    assert len(replies) == len(lines)
    assert {list(reply)[1] for reply in replies} == {"error", "results"}


def test_any_bytes_in_a_name_give_valid_json(symd, program, tmp_path):
    renamed = shutil.copy(program, tmp_path / "renamed")
    run("objcopy", "-g", "--redefine-sym", 'main=a long name "\\\n\udcff\udcc3é', renamed)
    [reply] = talk(symd, symbolize(renamed, [corpus.symbols(program)["main"][0]]))
    assert functions(reply["results"][0]) == ['a long name "\\\n\ufffd\ufffdé']


def test_a_reply_comes_before_the_next_request_and_sigterm_ends_it(symd):
    with symd.start("serve", "--stdio") as server:
        server.stdin.write(as_line({"op": "demangle", "symbols": ["_Z1fv"]}))
        assert server.stdout.readline() == b'{"id":null,"names":["f()"]}\n'
        server.terminate()
        assert server.wait(30) == 0


@pytest.mark.parametrize("arguments, status, words", [
    ([], 2, "choose --stdio"), (["--stdio", "--http", "0"], 2, "neither"),
    (["--stdio", "app"], 2, "each request names"), (["--max-memory", "lots"], 2, "500M"),
    (["--http", "70000"], 1, "not a port"), (["--socket", "x" * 200], 1, "107 bytes"),
])
def test_bad_usage(symd, arguments, status, words):
    assert words in symd.run("serve", *arguments, status=status).stderr


def test_other_commands_load_no_library_of_the_service(symd):
    needed = run("readelf", "-d", symd.program).stdout
    assert "libelf" in needed and "jansson" not in needed and "microhttpd" not in needed


def test_details_come_only_when_asked_for(symd, program):
    address = corpus.symbols(program)["probe"][0]
    plain = symbolize(program, [address])
    del plain["details"]
    [brief], [whole] = (reply["results"]
                        for reply in talk(symd, plain, symbolize(program, [address])))
    assert whole.pop("symbol")["name"] == "outer"
    for frame in whole["frames"]:
        del frame["discriminator"], frame["declaration_line"]
    assert brief == whole


def test_a_list_of_addresses_means_what_json_says_however_it_is_changed(symd, program):
    """Usual lists are read without jansson. Python's reading is the oracle."""
    generator, lines, expected = random.Random(1), [], []
    for _ in range(1500):
        text = list('["0x1a", "0xFFFFFFFFFFFFFFFF","0x0"]')
        place = generator.randrange(len(text))
        text[place:place + generator.randrange(2)] = generator.choice(["", *'0xf", []\\g'])
        lines.append(as_line(symbolize(program, [], id=7)).replace(b"[]", "".join(text).encode()))
        try:
            items = json.loads(lines[-1])["addresses"]
            assert all(re.fullmatch("(0x)?0*[0-9a-fA-F]{1,16}", item) for item in items)
            expected.append([hex(int(item, 16)) for item in items])
        except (ValueError, AssertionError):
            expected.append(None)
    found = [[result["address"] for result in reply["results"]] if "results" in reply else None
             for reply in talk(symd, *lines)]
    assert found == expected and 100 < expected.count(None) < 1400
