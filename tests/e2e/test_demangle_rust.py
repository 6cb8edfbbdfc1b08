"""Rust names, as the compiler writes them, against rustc's own demangler."""
import os
import random
import re
from pathlib import Path

import pytest

from support import CORPUS, ROOT
from support.process import run

# Unstable features, and the choice of legacy mangling, on a stable compiler.
BOOTSTRAP = {**os.environ, "RUSTC_BOOTSTRAP": "1"}
# What rustc-demangle writes into a name when it finds a fault after it has begun to print.
DAMAGE = r"\{invalid syntax|limit reached\}|<\?|\?>"


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    program = tmp_path_factory.mktemp("oracle") / "rustc_demangle"
    run("rustc", "--edition=2021", ROOT / "tests/support/rustc_demangle.rs", "-o", program,
        env=BOOTSTRAP)
    return lambda symbols, *flags: lines(run(program, *flags, stdin=text(symbols)).stdout)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """The symbols of corpus/names, by mangling."""
    folder = tmp_path_factory.mktemp("names")
    symbols = {"legacy": [], "v0": []}
    for mangling, found in symbols.items():
        for source in ("stable", "unstable"):
            run("rustc", "--edition=2021", "--crate-type=lib", "--emit=obj", "-Clink-dead-code",
                "-Zunstable-options", f"-Csymbol-mangling-version={mangling}",
                CORPUS / "names" / f"{source}.rs", "-o", folder / "names.o", env=BOOTSTRAP)
            found += rust_symbols(folder / "names.o")
    return symbols


def text(items):
    return "".join(f"{item}\n" for item in items)


def lines(output):
    return output.split("\n")[:-1]


def rust_symbols(*files):
    listing = run("readelf", "--wide", "--syms", *files).stdout
    return sorted(set(re.findall(r" (_R\S+|_ZN\S+17h[0-9a-f]{16}E\S*)$", listing, re.M)))


def demangle(symd, symbols, *flags):
    return lines(symd("demangle", *flags, stdin=text(symbols)))


@pytest.mark.parametrize("flags", [[], ["--hash"]])
@pytest.mark.parametrize("mangling", ["legacy", "v0"])
def test_corpus_matches_rustc(symd, oracle, compiled, mangling, flags):
    symbols = compiled[mangling]
    names = demangle(symd, symbols, *flags)
    assert len(symbols) > 30 and not set(names) & set(symbols)
    assert names == oracle(symbols, *flags)


def test_standard_library_matches_rustc(symd, oracle):
    folder = Path(run("rustc", "--print=target-libdir").stdout.strip())
    symbols = rust_symbols(*folder.glob("lib*.rlib"))
    assert len(symbols) > 2000
    assert demangle(symd, symbols) == oracle(symbols)
    assert demangle(symd, symbols, "--hash") == oracle(symbols, "--hash")


def test_short_names_do_not_depend_on_the_mangling(symd, compiled):
    legacy, v0 = (set(demangle(symd, compiled[mangling], "--names=short"))
                  for mangling in ("legacy", "v0"))
    expected = {
        "stable::Wrapper::inherent",
        "stable::Wrapper::inherent::{closure}::{closure}",
        "stable::Wrapper::area::Local::area",
        "stable::Plain::far_inherent",
        "stable::Plain::from",
        "&stable::Plain::area",
        "*mut stable::Plain::area",
        "[stable::Plain]::area",
        "[u8; 4]::area",
        "(u8, stable::Plain)::area",
        "(stable::Plain,)::area",
        "fn(u8, u16) -> u32::area",
        "dyn core::iter::traits::iterator::Iterator + core::marker::Send::area",
        "dyn core::ops::function::Fn::area",
        "dyn stable::Shape::on_object",
        "stable::größe_計算",
        "stable::of_type",
        "unstable::of_point",
    }
    assert expected - legacy == set()
    assert expected - v0 == set()
    assert [name for name in legacy | v0 if re.search(r"[<$#]|::h[0-9a-f]{16}", name)] == []


def test_characters_are_escaped_as_rust_does(symd, oracle):
    # Blocks that new versions of Unicode leave alone, so that any compiler agrees with our table.
    code_points = [*range(0x370), *range(0x2000, 0x2065), 0xd7ff, 0xe000, 0xfeff, 0x1f600, 0x10ffff]
    symbols = [f"_RIC1aKc{c:x}_KRe{chr(c).encode().hex()}_E" for c in code_points]
    assert demangle(symd, symbols) == oracle(symbols)


def test_punycode_round_trips(symd):
    chooser = random.Random(3492)
    words = ["é" + "".join(chooser.choices("ab_Z9ßж計𝓍", k=chooser.randrange(128)))
             for _ in range(300)]
    encoded = [word.encode("punycode").decode().replace("-", "_") for word in words]
    assert demangle(symd, [f"_RCu{len(code)}_{code}" for code in encoded]) == words


def test_mutated_names_match_rustc(symd, oracle, compiled):
    chooser = random.Random(2603)
    symbols = []
    for symbol in chooser.choices([s for s in compiled["v0"] if s.startswith("_R")], k=20000):
        at = chooser.randrange(2, len(symbol))
        letter = chooser.choice(["", *"ABCDEFGIKLMNOPQRSTUVXY_abcehjlnpsuz0129"])
        symbols.append(symbol[:at] + letter + symbol[at + chooser.randrange(2):])
    # Where rustc prints a part of an invalid name, we leave the whole name alone.
    expected = [symbol if re.search(DAMAGE, name) else name
                for symbol, name in zip(symbols, oracle(symbols, "--hash"))]
    assert sum(name != symbol for name, symbol in zip(expected, symbols)) > 5000
    assert demangle(symd, symbols, "--hash") == expected
