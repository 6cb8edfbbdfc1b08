"""symd demangle, c++filt and rustfilt, and the installed library."""
import os
import random
import select
import time

import pytest

from support import BUILD, ROOT
from support.process import TIMEOUT, run

V0 = "_RINvCs6xxl1lAjzDf_1a1thEB2_"
HASH = "h0123456789abcdef"
LEGACY = f"_ZN4core3fmt5write17{HASH}E"
HALF = f"std::rt::lang_start::_$u7b$$u7b$closure$u7d$$u7d$::{HASH}"


def test_arguments(symd):
    arguments = [V0, LEGACY, "main", "", "_Rbad", f"call {V0}+0x10", f"{V0}.cold", "f.isra.0"]
    assert symd("demangle", *arguments).split("\n") == [
        "a::t::<u8>", "core::fmt::write", "main", "", "_Rbad", "call a::t::<u8>+0x10",
        "a::t::<u8>.cold", "f.isra.0", ""]
    assert symd("demangle", "--names", "short", *arguments).split("\n") == [
        "a::t", "core::fmt::write", "main", "", "_Rbad", "call a::t+0x10", "a::t", "f", ""]
    assert symd("demangle", "--names=raw", *arguments).split("\n") == [*arguments, ""]
    assert symd("demangle", "--hash", LEGACY, HALF) == (
        f"core::fmt::write::{HASH}\nstd::rt::lang_start::{{{{closure}}}}::{HASH}\n")


TEXTS = {
    f"0000000000001040 T {LEGACY}.llvm.1234\r": "0000000000001040 T core::fmt::write\r",
    f"call 1030 <{V0}@plt>": "call 1030 <a::t::<u8>@plt>",
    f"\t55d0 {V0}+0x1c (/bin/a)": "\t55d0 a::t::<u8>+0x1c (/bin/a)",
    f"main;{V0};{LEGACY} 12": "main;a::t::<u8>;core::fmt::write 12",
    f"section .text.unlikely.{V0}:": "section .text.unlikely.a::t::<u8>:",
    f"movq ${V0}, %rax": "movq $a::t::<u8>, %rax",
    f"Mach-O has _{V0}.": "Mach-O has a::t::<u8>.",
    f"\x1b[1;33m{V0}\x1b[0m": "\x1b[1;33ma::t::<u8>\x1b[0m",
    f"\ufeff{V0} ‘{V0}’": "\ufeffa::t::<u8> ‘a::t::<u8>’",
    f"{HALF}+0x10": "std::rt::lang_start::{{closure}}+0x10",
    f"a;_$LT$a..B$u20$as$u20$c..D$GT$::drop::{HASH}.llvm.12;b": "a;<a::B as c::D>::drop;b",
    "Vec$LT$T$GT$::head": "Vec<T>::head",
    f"core::fmt::write::{HASH}": "core::fmt::write",
    "_ZN4pool4nextEi@@V1 _ZN12_GLOBAL__N_14pool4nextE, or _Z7größev.":
        "pool::next(int)@@V1 (anonymous namespace)::pool::next, or größe().",
    "_ZZ4mainENK3$_0clEv _ZN2ns4headE": "main::$_0::operator()() const ns::head",
    f"<A as B>::f::{HASH} main::{{{{closure}}}}::{HASH}": "<A as B>::f main::{{closure}}",
}
UNTOUCHED = [f"x{V0}", f"{V0}x", "_R _Z _ZN __ ::", "std::vector<int>::head", "main::$_0::f",
             "Foo::$bar", "a..b::c", "a..b::$c", "notes.part.1", HASH, "\0\udcff\x1b["]


def test_filter_replaces_names_and_nothing_else(symd):
    cases = {**TEXTS, **{line: line for line in UNTOUCHED}}
    output = symd("demangle", stdin="\n".join(cases).encode(errors="surrogateescape"))
    assert output.decode(errors="surrogateescape").split("\n") == list(cases.values())


def test_random_bytes_pass_through(symd):
    noise = b"x" + random.Random(1).randbytes(1 << 20)
    assert symd("demangle", stdin=noise) == noise
    assert symd("demangle", stdin=b"") == b""


def test_large_input_keeps_its_order(symd, tmp_path):
    chosen = random.Random(2).choices(list(TEXTS), k=60000)
    source = tmp_path / "in.txt"
    source.write_bytes("".join(f"{i} {line} " for i, line in enumerate(chosen)).encode())
    expected = "".join(f"{i} {TEXTS[line]} " for i, line in enumerate(chosen)).encode()
    assert symd("demangle", stdin=source.read_bytes()) == expected
    assert symd("rustfilt", "-i", source, stdin=b"") == expected


def test_long_words(symd):
    name = "x" * (1 << 20)
    assert symd("demangle", stdin=f"_RC{len(name)}{name}\n") == name + "\n"
    for filler in ("x", "._R", "a::", "_Zé", "$"):
        for size in (1 << 20, 5 << 20):
            word = filler * (size // len(filler))
            assert symd("demangle", stdin=f"{word} {V0}") == f"{word} a::t::<u8>"


def test_each_line_is_answered_before_more_input(symd):
    def read_line():
        line = b""
        while not line.endswith(b"\n"):
            assert select.select([process.stdout], [], [], TIMEOUT)[0]
            line += os.read(process.stdout.fileno(), 4096)
        return line

    with symd.start("demangle") as process:
        for cut in range(len(f"\x1b[33m{V0}")):
            line = f"\x1b[33m{V0}\n".encode()
            process.stdin.write(line[:cut])
            time.sleep(0.002)
            process.stdin.write(line[cut:])
            assert read_line() == b"\x1b[33ma::t::<u8>\n"
        # A burst starts the threads; they too must hold nothing back.
        process.stdin.write(b" " * 40000 + b"\n")
        assert read_line() == b" " * 40000 + b"\n"
        process.stdin.write(f"{V0}\n".encode())
        assert read_line() == b"a::t::<u8>\n"
        process.stdin.close()
        assert process.wait(TIMEOUT) == 0


@pytest.mark.parametrize("arguments, complaint", [
    (["demangle", "--names", "tiny"], "full, short or raw"),
    (["demangle", "--names"], "needs a value"),
    (["c++filt", "-x"], "'-x'"),
    (["c++filt", "-s", "java"], "not 'java'"),
    (["rustfilt", "-i", "file", V0], "not both"),
])
def test_usage_errors(symd, arguments, complaint):
    result = symd.run(*arguments, status=2)
    assert complaint in result.stderr and not result.stdout


def test_cxxfilt_reads_rust(symd):
    program = symd.link_as("c++filt")
    assert symd(LEGACY, program=program) == f"core::fmt::write::{HASH}\n"
    assert symd("-i", stdin=f"<{V0}@plt> _{V0}\n", program=program) == f"<a::t::<u8>@plt> _{V0}\n"
    assert symd("--format=none", V0, program=program) == f"{V0}\n"
    assert symd("-i", "-_", f"_{V0}", V0, program=program) == f"a::t::<u8>\n{V0}\n"


@pytest.mark.parametrize("flags", ["", "-p", "-t", "-i", "-_", "-_ -n", "-r", "-pi -s auto",
                                   "--no-params --strip-underscore"])
def test_cxxfilt_matches_gnu(symd, flags):
    words = ["_ZN4pool4nextEi", "__ZN4pool4nextEi", "._Z1fv", "$_Z1fv", "_Z1fSs", "PKc", "i", "_i",
             "_Z1fv.isra.0", "k._Z1fv", "_Z1fv.", "_GLOBAL__I_a", "main", "_Z", ".", LEGACY]
    stdin = " ".join(words) + "\n<_Z1fv@plt>+0x10,_Z1fv@@V1\r\n"
    for symbols in (words, []):
        expected = run("c++filt", *flags.split(), *symbols, stdin=stdin).stdout
        assert symd("c++filt", *flags.split(), *symbols, stdin=stdin) == expected


def test_cxxfilt_reads_arguments_from_a_file(symd, tmp_path):
    (tmp_path / "arguments").write_text("-p\n_Z1fi _Z1gv\n")
    assert symd("c++filt", f"@{tmp_path}/arguments", "_Z1hv") == "f\ng\nh\n"


def test_rustfilt(symd, tmp_path):
    program = symd.link_as("rustfilt")
    source, target = tmp_path / "in.txt", tmp_path / "out.txt"
    source.write_text(f"at {LEGACY}\n")
    assert symd("--hash", LEGACY, program=program) == f"core::fmt::write::{HASH}\n"
    assert symd("-i", source, "-o", target, program=program) == ""
    assert target.read_text() == "at core::fmt::write\n"

    for bad_input, complaint in [(target, "also the input"), (tmp_path / "none", "No such file"),
                                 (tmp_path, "Is a directory")]:
        result = symd.run("-i", bad_input, "-o", target, program=program, status=1)
        assert complaint in result.stderr and str(bad_input) in result.stderr
        assert target.read_text() == "at core::fmt::write\n"


def test_library_needs_only_libc_and_keeps_to_its_prefixes(tmp_path):
    folder = BUILD / "release/demangle"
    shared = folder / "libsymd-demangle.so"
    assert run("nm", "-Dj", "--defined-only", shared).stdout.split() == ["symd_demangle"]
    names = run("nm", "-gj", "--defined-only", folder / "libsymd-demangle.a").stdout.split()
    assert [name for name in names if not name.startswith(("symd_", "itanium_"))] == []

    manual = (ROOT / "docs/demangling.md").read_text()
    (tmp_path / "example.c").write_text(manual.split("```c\n")[1].split("```")[0])
    run("gcc", "-std=c99", "-Wall", "-Werror", "-I", ROOT / "include", "example.c",
        folder / "libsymd-demangle.a", cwd=tmp_path)
    assert run(tmp_path / "a.out", V0).stdout == "a::t\n"
