"""symd where, against llvm-symbolizer's answers for every byte."""
import functools
import json
import shutil

import pytest

from support import corpus
from support.lookup import functions, parse_results
from support.process import run


def where(symd, program, sought, *options):
    return parse_results(symd("where", "--json", *options, program, sought))


def bytes_of(copies):
    found = [int(part["address"], 16) + i for copy in copies for part in copy["ranges"]
             for i in range(part["size"])]
    assert len(found) == len(set(found)) == sum(copy["size"] for copy in copies)
    return set(found)


@functools.cache
def llvm_chains(variant):
    """For each byte of each function."""
    program = corpus.build(variant)
    addresses = corpus.code_addresses(program, most=10**6)
    output = run("llvm-symbolizer-19", "--output-style=JSON", "--no-demangle", "-e", program,
                 stdin=corpus.as_lines(addresses)).stdout
    return {address: json.loads(line)["Symbol"]
            for address, line in zip(addresses, output.splitlines())}


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("variant", ["gcc-dwarf5", "clang-aarch64"])
def test_every_function_and_line(symd, variant, indexed):
    program, chains = corpus.build(variant), llvm_chains(variant)
    if indexed:
        symd("cache", "add", program)
    expected = {}
    for address, chain in chains.items():
        for frame in chain:
            # LLVM names the outermost frame after its symbol, be that a cold part or a label.
            name = frame["FunctionName"].removesuffix(".cold").replace("probe", "outer")
            if "/c/" in frame["FileName"]:
                expected.setdefault(name, set()).add(address)
            if "/chain." in frame["FileName"] and frame["Line"]:
                place = f"{frame['FileName'].split('/')[-1]}:{frame['Line']}"
                expected.setdefault(place, set()).add(address)
    assert len(expected) > 15
    for sought, addresses in expected.items():
        assert bytes_of(where(symd, program, sought)) == addresses, sought


def test_a_copy_says_what_it_was_inlined_into(symd):
    program = corpus.build("gcc-dwarf5")
    [copy] = where(symd, program, "innermost")
    assert [(frame["function"], frame["line"]) for frame in copy["frames"]] == [
        ("innermost", corpus.mark("c/chain.c", "innermost declared")),
        *((name, corpus.mark("c/chain.c", name)) for name in ("middle", "outer"))]
    assert copy["symbol"] == "outer"
    assert {functions(copy)[-1] for copy in where(symd, program, "mix")} >= {"outer", "main"}
    text = symd("where", program, "innermost")
    assert "\n  inlined into middle at " in text
    assert text.endswith(f"\n{copy['size']} bytes in 1 copy, 1 inlined\n")


RUST = {
    "outer": {"pipeline::outer"},
    "pipeline::outer()": {"pipeline::outer"},
    "stats::sum": {"stats::sum<u8>", "stats::sum<f64>"},
    "sum::<u8>": {"stats::sum<u8>"},
    "stats::sum<f64>": {"stats::sum<f64>"},
    "pipeline::fetch": {"pipeline::fetch::{async_fn#0}"},
    "YieldOnce::poll": {"<pipeline::YieldOnce as core::future::future::Future>::poll"},
    "<YieldOnce as Future>::poll": {"<pipeline::YieldOnce as core::future::future::Future>::poll"},
    " `Summary::weight` ": {"<str as stats::Summary>::weight"},
}


@pytest.mark.parametrize("variant", ["rust-legacy", "rust-v0"])
def test_rust_names_as_people_type_them(symd, variant):
    program = corpus.build(variant)
    decoded = where(symd, program, "next")
    symd("cache", "add", program)
    assert where(symd, program, "next") == decoded and len(decoded) > 100
    assert where(symd, program, "next", "--threads", "1") == decoded
    for typed, names in RUST.items():
        found = {functions(copy)[0].replace("::<", "<") for copy in where(symd, program, typed)}
        assert found == names, typed
    assert {"main", "pipeline::main"} <= {functions(c)[0] for c in where(symd, program, "main")}
    [copy] = where(symd, program, "pipeline::outer")
    for typed in copy["symbol"], symd("demangle", "--hash", copy["symbol"]):
        assert where(symd, program, typed) == [copy]


def test_cxx_names_and_aliases(symd):
    program = corpus.build("gxx-dwarf5")
    for typed in "total", "shapes::total<double>", "total(const std::vector<double> &)":
        [copy] = where(symd, program, typed)
        assert copy["symbol"].startswith("_ZN6shapes5totalId")
    assert {copy["symbol"] for copy in where(symd, program, "Square::~Square")} >= {
        name for name in corpus.symbols(program) if "SquareD0" in name or "SquareD1" in name}
    folded = corpus.build("twins-folded-lld")
    for name, (address, size) in corpus.symbols(folded).items():
        if "twin" in name:
            assert bytes_of(where(symd, folded, name)) == set(range(address, address + size))


def test_places_as_people_paste_them(symd):
    program, line = corpus.build("gcc-dwarf5"), corpus.mark("c/chain.c", "innermost")
    expected = where(symd, program, f"chain.c:{line}")
    assert corpus.symbols(program)["probe"][0] in bytes_of(expected)
    for typed in (f"./c/chain.c:{line}:5: ", f"{program.parent}/src/x/../c/chain.c:{line}\r",
                  f"c\\chain.c:{line}"):
        assert where(symd, program, typed) == expected


@pytest.mark.parametrize("typed, status, words", [
    ("inner", 1, "these come close: innermost"),
    ("chain.c:1", 1, "the nearest line with code is"),
    ("other/chain.c:8", 1, "/src/c/chain.c"),
    ("hain.c:8", 1, "no code comes from a file called 'hain.c'"),
    ("chain.c", 1, "a file needs a line"),
    ("<(", 1, "no code"),
    ("chain.c:0", 2, "a line from 1 up"),
    ("chain.c:4294967304", 2, "a line from 1 up"),
    (" ", 2, "give a function"),
])
def test_what_is_not_there(symd, typed, status, words):
    result = symd.run("where", corpus.build("gcc-dwarf5"), typed, status=status)
    assert words in result.stderr and not result.stdout


def test_without_debug_information(symd, tmp_path):
    program = shutil.copy(corpus.build("gcc-dwarf5"), tmp_path)
    run("strip", "-g", program)
    address, size = corpus.symbols(program)["outer"]
    assert bytes_of(where(symd, program, "outer")) == set(range(address, address + size))
    assert "need debug information" in symd.run("where", program, "middle", status=1).stderr
