"""symd lookup: its options, its output, and address lists as people save them."""
import os
import pty
import re
import shutil

import pytest

from support import corpus
from support.lookup import both_ways, functions, lines, lookup, parse_results
from support.process import run


@pytest.fixture
def program():
    return corpus.build("gcc-dwarf5")


@pytest.fixture
def probe(program):
    return corpus.symbols(program)["probe"][0]


def test_readable_chain(symd, program, probe):
    path = program.parent / "src/c/chain.c"
    inner, middle, outer = (corpus.mark("c/chain.c", name)
                            for name in ("innermost", "middle", "outer"))
    assert symd("lookup", program, hex(probe)) == (
        f"{probe:#x}  innermost at {path}:{inner}:5\n"
        f"        inlined into middle at {path}:{middle}:12\n"
        f"        inlined into outer at {path}:{outer}:12\n")


def test_json_has_every_field(symd, program, probe):
    [result] = lookup(symd, program, probe)
    start, size = corpus.symbols(program)["outer"]
    assert result["address"] == hex(probe)
    assert result["symbol"] == {"name": "outer", "address": hex(start), "size": size, "aliases": []}
    assert result["frames"][0] == {
        "function": "innermost",
        "linkage_name": "innermost",
        "file": str(program.parent / "src/c/chain.c"),
        "line": corpus.mark("c/chain.c", "innermost"),
        "column": 5,
        "discriminator": 0,
        "inlined": True,
        "declaration_line": corpus.mark("c/chain.c", "innermost declared")
    }


@pytest.mark.parametrize("environment, colored", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(symd, program, environment, colored):
    reader, terminal = pty.openpty()
    run("sh", "-c", f'exec "$@" >{os.ttyname(terminal)}', "sh", symd.program, "lookup", program,
        "probe", env={
            **symd.env,
            **environment
        })
    output = os.read(reader, 4096)
    os.close(reader)
    os.close(terminal)
    assert b"innermost" in output
    assert (b"\x1b[" in output) == colored


def test_each_miss_says_why(symd, program):
    misses = [
        0, 2**64 - 1,
        corpus.section(program, ".eh_frame")[0] + 1,
        corpus.section(program, ".plt")[0]
    ]
    results = both_ways(symd, program, *misses)
    assert [(r["frames"], r["reason"]) for r in results] == [
        ([], reason) for reason in ("outside", "outside", "not_code", "no_function")]
    assert re.fullmatch(r"0x0  unknown \(not in this module.*\)\n", symd("lookup", program, "0"))


def test_a_variable_has_its_declaration(symd, program):
    [result] = both_ways(symd, program, "table+8")
    assert (functions(result), lines(result)) == (["table"], [corpus.mark("c/chain.c", "table")])


@pytest.mark.parametrize("variant", ["clang-dwarf5", "gcc-lld-no-pie"])
def test_file_offsets_go_through_the_load_segments(symd, variant):
    program = corpus.build(variant)
    address, offset, _ = corpus.section(program, ".text")
    assert address != offset
    probe = corpus.symbols(program)["probe"][0]
    hit, miss = both_ways(symd, program, "--offset", probe - address + offset, 2**40)
    assert hit["address"] == hex(probe - address + offset)
    assert hit["frames"] == lookup(symd, program, probe)[0]["frames"]
    assert miss["reason"] == "not_loaded"


def test_file_offsets_are_not_guessed_from_a_debug_file(symd, program, tmp_path):
    run("objcopy", "--only-keep-debug", program, tmp_path / "debug")
    assert lookup(symd, tmp_path / "debug", "--offset", 0x1100)[0]["reason"] == "no_executable"


def test_a_return_address_means_the_instruction_before(symd, program, probe):
    start, size = corpus.symbols(program)["outer"]
    after_probe, after_function = lookup(symd, program, "--return-addresses", probe + 1,
                                         start + size)
    assert after_probe["address"] == hex(probe + 1)
    assert after_probe["frames"] == lookup(symd, program, probe)[0]["frames"]
    assert functions(after_function)[-1] == "outer"


def test_section_offsets(symd, program, probe):
    start, _, size = corpus.section(program, ".text")
    hit, past = lookup(symd, program, "-j", ".text", probe - start, size + 3)
    assert (functions(hit)[0], past["reason"]) == ("innermost", "outside")


# Each means a and then b, which are main and main + 0x1c.
LISTS = [
    "{a:x}\n{b:x}",
    "0X{a:X}\r\n0x{b:016X}\r\n",
    "{a:#x}\r{b:#x}\r",
    "\ufeff{a:#x}\n\n \t\n\ufeff{b:#x}\n",
    "{a:#x} {b:#x}",
    "{a:x}, {b:x};",
    "{a:#x}\t{b:#x}",
    '["{a:#x}", "{b:#x}"]',
    "\u00a0{a:#x}\u3000{b:#x}\u200b",
    "# hot spots\n{a:#x}  # first\n{b:#x}",
    "  {a:x}:\n[<{b:x}>]",
    "{a:#x}\n{a:#x}+0x1c",
    "{a:#x}\n{a:#x} + 0x1c",
    "main\nmain+0x1c",
    "<main+0> <main + 28>",
    "main+0x0/{size:#x}\nmain+1c",
    "program+{a:#x}\n/elsewhere/program+{b:#x}",
    "./program(+{a:#x}) [0x55d0c0de1234]\n./program(main+0x1c)[0x55d0c0de1250]",
    "    #0 0x55d0c0de1234  (/bin/program+{a:#x})\n\t55d0c0de1250 main+0x1c (/bin/program)",
    "RIP: 0010:main+0x0/{size:#x}\n[   12.345678]  ? main+0x1c/{size:#x}",
]


@pytest.mark.parametrize("template", LISTS)
def test_lists_as_people_paste_them(symd, program, template):
    start, size = corpus.symbols(program)["main"]
    results = lookup(symd, program, stdin=template.format(a=start, b=start + 0x1c,
                                                          size=size).encode().decode())
    assert [result["address"] for result in results] == [hex(start), hex(start + 0x1c)]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("byte_order_mark", ["", "\ufeff"])
def test_wide_encodings(symd, program, probe, encoding, byte_order_mark):
    text = byte_order_mark + f"{probe:#x} # \U0001f980\r\n" * 9000  # spans several reads
    output = symd("lookup", program, stdin=text.encode(encoding))
    assert output.decode() == symd("lookup", program, "probe") * 9000


@pytest.mark.parametrize(
    "line, cause",
    [("0x12g4", "not a hexadecimal address"), ("0x" + "1" * 17, "at most 64 bits"),
     ("0x", "not a hexadecimal"), ("0xffffffffffffffff+0x1", "does not fit"),
     ("nowhere+0x10", "nor a symbol"), ("-5", "not an address"),
     ("libc.so.6+0x1234", "'libc.so.6' is not an address, nor a symbol or the name of"),
     ("0x1000+40", "write it with 0x"), ("1E+05", "write it with 0x"),
     ("     17 0x1234", "may be counts"), ("main+0x1/0x7777", "of that size"),
     ("0x11\x0040", "not a hexadecimal"), ("０ｘ１２", "not an address"),
     ("7f00 main+0x4 (/lib/libother.so)", "libother.so")])
def test_a_bad_line_is_named_and_costs_only_itself(symd, program, line, cause):
    result = symd.run("lookup", "--json", program, stdin=f"main\n\n{line}\nprobe\n", status=1)
    assert re.fullmatch(f"symd: line 3: .*{re.escape(cause)}.*\n", result.stderr)
    assert [functions(r)[-1] for r in parse_results(result.stdout)] == ["main", "outer"]


def test_a_wrong_file_as_input_gets_few_messages(symd, program):
    assert symd.run("lookup", program, stdin="what\n" * 5000, status=1).stderr.count("\n") == 11
    assert "limit of 1 MiB" in symd.run("lookup", program, stdin="1" * (9 << 20), status=1).stderr


def test_a_symbol_that_is_also_a_number_is_the_symbol(symd):
    named, numbered = lookup(symd, corpus.build("twins"), "add", "0xadd")
    assert (functions(named), numbered["address"]) == (["add"], "0xadd")


def test_symbols_by_their_readable_names(symd):
    rust, cxx = corpus.build("rust-v0"), corpus.build("gxx-dwarf5")
    assert functions(both_ways(symd, rust, "pipeline::outer+1")[0])[-1] == "pipeline::outer"
    whole = "shapes::largest(std::vector<double, std::allocator<double> > const&)"
    assert [functions(r)[-1]
            for r in lookup(symd, cxx, "shapes::largest", whole + "+0x1")] == [whole] * 2
    assert "several symbols" in symd.run("lookup", rust, "stats::sum", status=1).stderr


@pytest.mark.parametrize("contents, cause", [(None, "No such file"),
                                             (b"", "not an ELF file: it is empty"),
                                             (b"#!/bin/sh\n", "it is a script"),
                                             (b"hello" * 100, "not an ELF file"),
                                             (b"\x7fELF\x02\x01", "truncated"),
                                             (3000, "truncated")])
@pytest.mark.parametrize("command", [("lookup",), ("addr2line", "-e"), ("verify",)])
def test_a_file_that_cannot_be_read_gets_one_line(symd, program, tmp_path, contents, cause,
                                                  command):
    path = tmp_path / "input"
    if contents is not None:
        path.write_bytes(program.read_bytes()[:contents] if isinstance(contents, int) else contents)
    result = symd.run(*command, path, stdin="0x1000\n", status=1)
    assert re.fullmatch(f"symd: {re.escape(str(path))}: .*{cause}.*\n", result.stderr)
    assert result.stdout == ""


def test_folders_and_pipes_are_refused_without_waiting(symd, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    assert "pipe" in symd.run("lookup", tmp_path / "fifo", "0", status=1).stderr
    assert "folder" in symd.run("lookup", tmp_path, "0", status=1).stderr


def test_an_unknown_build_id_is_named(symd):
    assert "0123456789abcdef" in symd.run("lookup", "0123456789abcdef", "0", status=1).stderr


def test_paths_may_hold_any_bytes(symd, program, tmp_path):
    odd = tmp_path / "a b:c\udcff"
    shutil.copy(program, odd)
    assert lookup(symd, odd, "probe") == lookup(symd, program, "probe")


@pytest.mark.parametrize("arguments",
                         [[], ["--bogus", "x"], ["--names=long", "x"], ["--threads=0", "x"],
                          ["--color=red", "x"], ["--offset", "-j.text", "x"], ["--names"]])
def test_bad_usage(symd, arguments):
    assert re.fullmatch(r"symd: .*see 'symd lookup --help'\n",
                        symd.run("lookup", *arguments, status=2).stderr)


def test_a_full_disk_is_reported(symd, program):
    result = run("sh", "-c", 'exec "$@" >/dev/full', "sh", symd.program, "lookup", program, "probe",
                 env=symd.env, status=1)
    assert "No space left" in result.stderr
