"""Sound files of other compilers, machines and rewriting tools. None may be called damaged."""
import re
import shutil

import pytest

from support import CORPUS, corpus, layouts
from support.lookup import both_ways, functions, lines, lookup
from support.process import run

CHAIN = ["innermost", "middle", "outer"]
CHAIN_LINES = [corpus.mark("c/chain.c", name) for name in CHAIN]


def expect_chain(result):
    assert (functions(result), lines(result)) == (CHAIN, CHAIN_LINES)
    assert all(frame["file"].endswith("/chain.c") for frame in result["frames"])


def edited_library(folder, edit, *flags):
    """chain.c by way of GCC's annotated assembly, which `edit` must change."""
    assembly = run("gcc", "-O2", "-g", "-dA", "-fPIC", *flags, "-S", "-o", "-",
                   CORPUS / "c/chain.c", cwd=folder).stdout
    assert edit(assembly) != assembly
    run("gcc", "-c", "-xassembler", "-o", "chain.o", "-", stdin=edit(assembly), cwd=folder)
    if "-gsplit-dwarf" in flags:
        name = re.search(r'"([^"]*\.dwo)"', assembly)[1].rsplit("/", 1)[-1]
        run("objcopy", "--extract-dwo", "chain.o", f"./{name}", cwd=folder)
        run("objcopy", "--strip-dwo", "chain.o", cwd=folder)
    run("gcc", "-shared", "chain.o", "-o", "chain.so", cwd=folder)
    return folder / "chain.so"


@pytest.mark.parametrize("flags", [
    "mips-linux-gnu", "mipsel-linux-gnu", "mips64-linux-gnuabi64", "mips64el-linux-gnuabi64",
    "sparc-linux-gnu", "sparcv9-linux-gnu", "loongarch64-linux-gnu",
    "x86_64-linux-gnu -Wa,--crel,--allow-experimental-crel",
    "riscv32-linux-gnu -Wa,--crel,--allow-experimental-crel"])
def test_objects(symd, tmp_path, flags):
    run("clang-19", *f"--target={flags}".split(), "-O2", "-g", "-ffreestanding", "-fintegrated-as",
        "-c", CORPUS / "c/chain.c", cwd=tmp_path)
    expect_chain(*lookup(symd, tmp_path / "chain.o", "probe"))


def test_relocations_of_an_unknown_form_are_not_passed_over(symd, tmp_path):
    run("gcc", "-O2", "-g", "-c", CORPUS / "c/chain.c", cwd=tmp_path)
    run("llvm-objcopy-19", "--set-section-type=.rela.debug_info=0x60000099", tmp_path / "chain.o")
    result = symd.run("lookup", tmp_path / "chain.o", "probe", status=1)
    assert "link the object first" in result.stderr and "innermost" not in result.stdout


def test_room_at_the_end_of_a_unit(symd, tmp_path):
    """As Zig leaves it, for compiling incrementally."""
    def pad(assembly):
        assembly = re.sub(r"(0x\w+)(\t# Length of Compilation Unit Info)", r"\1+600\2", assembly)
        return assembly.replace("\t.section\t.debug_abbrev", ".zero 600\n.section .debug_abbrev", 1)
    expect_chain(*lookup(symd, edited_library(tmp_path, pad), "probe"))


def test_a_line_sequence_that_runs_on_into_earlier_code(symd, tmp_path):
    """As BOLT wrote them. Here the sequence of main goes on with the function before it."""
    def join(assembly):
        head, tail = re.split(r"\t.byte\t0\t# end sequence\n.*\n.*\n", assembly, 1)
        last_line = int(re.findall(r"line (\d+)\n", head)[-1])
        return f"{head}.byte 3\n.sleb128 {1 - last_line}\n{tail}".replace("text.startup", "text.z")
    library = edited_library(tmp_path, join, "-gno-as-loc-support", "-gno-variable-location-views")
    start, size = corpus.symbols(library)["main"]
    probe, last = lookup(symd, library, "probe", start + size - 1)
    assert int(probe["address"], 16) < start
    expect_chain(probe)
    assert functions(last) == ["main"] and lines(last)[0] > CHAIN_LINES[-1]


def test_a_row_that_is_not_asked_about_still_gives_damage_away(symd, tmp_path):
    def stray(assembly):
        """One more row, in file 99, at the end of the first sequence."""
        return re.sub(r"\t.byte\t0\t# end sequence\n", r".byte 4, 99, 1\n\g<0>", assembly, 1)
    library = edited_library(tmp_path, stray, "-gno-as-loc-support", "-gno-variable-location-views")
    assert "does not list" in symd.run("lookup", library, "probe", status=1).stderr


def test_split_units_whose_range_lists_are_with_the_skeleton(symd, tmp_path):
    """As GCC wrote DWARF 5 before version 11."""
    def move(assembly):
        head, lists = re.split(r"\.debug_rnglists\.dwo,.*", assembly, 1)
        label = re.search(r"# Offset Entry Count\n(\S+):", lists)[1]
        assembly = f'{head}.debug_rnglists,"",@progbits{lists}'
        # The skeleton gets one more attribute, the base of those lists.
        assembly = re.sub(r'(\.debug_info,"",@progbits\n.*\n\t.long\t\w+)', r"\1+4", assembly)
        assembly = re.sub(r".*# DW_AT_addr_base\n", rf"\g<0>.long {label}\n", assembly, 1)
        return re.sub(r".*# \(DW_AT_addr_base\)\n.*\n", r"\g<0>.byte 0x74, 0x17\n", assembly, 1)
    library = edited_library(tmp_path, move, "-gdwarf-5", "-gsplit-dwarf")
    expect_chain(*lookup(symd, library, "probe"))


def test_a_package_inside_the_debug_file(symd, tmp_path):
    app = layouts.build(tmp_path, "-gsplit-dwarf", "-gdwarf-4")
    reference, package = layouts.Reference(symd, app), tmp_path / "package"
    units = sorted(tmp_path.glob("*.dwo"))
    run("llvm-dwp-19", *units, "-o", package)
    debug = layouts.separate(app, tmp_path / "app.debug")
    for name in re.findall(r"\] (\.debug_\S+)", run("readelf", "-SW", package).stdout):
        run("objcopy", f"--dump-section={name}=part", package, cwd=tmp_path)
        run("objcopy", f"--add-section={name}=part", debug, cwd=tmp_path)
    for path in [*units, package]:
        path.unlink()
    reference.check(app)
    symd("cache", "add", app)
    debug.unlink()
    reference.check(reference.id, "--no-index")


def test_a_library_that_was_moved_after_its_debug_file_was_split_off(symd, tmp_path):
    """As prelink does it. Linking at two addresses gives the same pair of files."""
    for name, base in ("first", 0), ("moved", 0x3000000000):
        run("gcc", "-O2", "-g", "-shared", "-fPIC", "-fuse-ld=lld", f"-Wl,--image-base={base}",
            "-Wl,--build-id=0x0123456789abcdef", CORPUS / "c/chain.c", "-o", tmp_path / name)
    moved = tmp_path / "moved"
    asked = [*corpus.code_addresses(moved, 200), "table+4"]
    expected = lookup(symd, moved, *asked)
    layouts.separate(tmp_path / "first", tmp_path / "moved.debug")
    run("strip", moved)
    assert both_ways(symd, moved, *asked) == expected


@pytest.mark.parametrize("place", ["", "examples", "build/app/00ff/out"])
def test_split_units_in_cargos_newer_layout(symd, tmp_path, place):
    out = tmp_path / "target/debug/build/ledger/1f3a/out"
    out.mkdir(parents=True)
    for unit in layouts.UNITS:
        run("g++", "-O2", "-g", "-gsplit-dwarf", "-fno-exceptions", "-c",
            layouts.SOURCES / f"{unit}.cc", "-o", out / f"{unit}.o")
    (tmp_path / "target/debug" / place).mkdir(parents=True, exist_ok=True)
    run("gcc", *out.glob("*.o"), "-o", tmp_path / "target/debug" / place / "app")
    reference = layouts.Reference(symd, tmp_path / "target/debug" / place / "app")
    shutil.move(tmp_path / "target", tmp_path / "moved")
    reference.check(tmp_path / "moved/debug" / place / "app")


def test_return_addresses_with_the_thumb_bit(symd, tmp_path):
    program = tmp_path / "thumb.so"
    run("clang", "--target=armv7-linux-gnueabihf", "-mthumb", "-O2", "-g", "-fPIC", "-shared",
        "-nostdlib", "-fuse-ld=lld", "-Wl,--build-id", CORPUS / "c/chain.c", "-o", program)
    after = corpus.symbols(program)["probe"][0] + 2
    assert lookup(symd, program, after)[0]["frames"] != lookup(symd, program, "probe")[0]["frames"]
    for result in both_ways(symd, program, "--return-addresses", after, after | 1):
        expect_chain(result)
    expect_chain(*lookup(symd, corpus.build_id(program), "--return-addresses", after | 1))


@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_dynamic_symbols_without_section_headers(symd, tmp_path, style):
    library = tmp_path / "chain.so"
    run("gcc", "-O2", "-shared", "-fPIC", f"-Wl,--hash-style={style}", *CORPUS.glob("c/*.c"), "-o",
        library)
    known = corpus.symbols(library)
    run("llvm-objcopy-19", "--strip-sections", library)
    names = ["outer", "main", "sort_table", "table"]
    results = both_ways(symd, library, *(sum(known[name]) - 1 for name in names))
    assert [functions(result) for result in results] == [[name] for name in names]


@pytest.mark.parametrize("flags", ["-gdwarf-5", "-g -gsplit-dwarf",
                                   "-gdwarf-4 -flto -ffunction-sections"])
def test_functions_without_a_linkage_name_get_their_scopes(symd, tmp_path, flags):
    source = "cxx/scopes/local.cc"
    run("g++", "-O2", *flags.split(), "-shared", "-fPIC", CORPUS / source, "-o", "local.so",
        cwd=tmp_path)
    library, probes = tmp_path / "local.so", ["in_method", "in_twice", "in_inner"]
    twice, outer, inner = (f"{{lambda:{corpus.mark(source, name)}}}::operator()"
                           for name in ("twice", "outer", "inner"))
    assert [functions(result)[0] for result in both_ways(symd, library, *probes)] == [
        "shop::(anonymous namespace)::Till<int>::Drawer::open", f"shop::sell(int)::{twice}",
        f"shop::sell(int)::{outer}<int>::{inner}"]
    [short] = lookup(symd, library, "--names=short", "in_inner")
    assert functions(short) == [f"shop::sell::{outer}::{inner}", f"shop::sell::{outer}",
                                "shop::sell"]
    assert symd("addr2line", "-fCe", library, *probes).split("\n")[:-1:2] == [
        "open", "operator()", "operator()"]
    assert "Drawer::open" in symd("where", library, "Till::Drawer::open")
