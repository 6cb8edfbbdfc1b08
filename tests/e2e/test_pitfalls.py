"""Inputs on which symbolizers are known to go wrong."""
import re

import pytest

from support import CORPUS, corpus
from support.chains import parse_chains
from support.layouts import with_compressed
from support.lookup import both_ways, functions, lines, lookup
from support.process import run


@pytest.mark.parametrize("linker", ["ld", "gold", "lld", "firmware"])
def test_discarded_code_does_not_shadow_real_code(symd, linker):
    program = corpus.build(f"discarded-{linker}")
    start, size = corpus.symbols(program)["main"]
    first, last = (corpus.mark("pitfalls/discarded.c", f"main {end}") for end in ("starts", "ends"))
    zero, *results = both_ways(symd, program, 0, *range(start, start + size))
    assert functions(zero) == (["main"] if linker == "firmware" else [])
    for result in results:
        assert functions(result) == ["main"]
        assert first <= lines(result)[0] <= last


def test_a_thunk_has_its_line_and_a_local_method_its_function(symd):
    """A first walk over their unit finds a function for neither."""
    program = corpus.build("thunks")
    symbols = corpus.symbols(program)
    [thunk] = lookup(symd, program, "--no-index", "_ZThn8_NK4Both6secondEv")
    assert functions(thunk) == ["non-virtual thunk to Both::second() const"]
    assert lines(thunk) == [corpus.mark("pitfalls/thunks.cc", "thunk")]
    start, size = symbols["_ZZ4mainEN5Local6tripleEi"]
    results = both_ways(symd, program, symbols["_ZThn8_NK4Both6secondEv"][0],
                        *range(start, start + size))
    assert results[0]["frames"] == thunk["frames"]
    assert all(result["frames"][0]["declaration_line"] for result in results[1:])
    assert [corpus.mark("pitfalls/thunks.cc", "local")] in map(lines, results)


@pytest.mark.parametrize("variant", ["overlap", "units-without-ranges"])
def test_overlapping_units_each_answer_for_their_own_code(symd, variant):
    results = both_ways(symd, corpus.build(variant), "one", "one+1", "two", "two+1", "three+2")
    assert [(f["function"], f["file"], f["line"]) for [f] in (r["frames"] for r in results)] == [
        ("one", "/src/one.c", 10), ("one", "/src/one.c", 11), ("two", "/src/two.c", 20),
        ("two", "/src/two.c", 0), ("three", "/src/three.c", 31)]


def test_line_zero_keeps_its_file_and_borrows_no_line(symd):
    program = corpus.build("overlap")
    assert symd("addr2line", "-e", program, "two+1") == "/src/two.c:?\n"
    assert symd("lookup", program, "two+1").endswith("two at /src/two.c (no line)\n")


@pytest.mark.parametrize("variant", ["relative-gcc4", "relative-gcc5", "relative-clang5"])
def test_a_relative_folder_appears_once(symd, variant):
    results = lookup(symd, corpus.build(variant), "probe", "sort_table")
    assert [r["frames"][-1]["file"] for r in results] == ["./sub/chain.c", "./sub/sort.c"]


def test_a_path_with_a_drive_letter_is_whole(symd):
    results = lookup(symd, corpus.build("built-on-windows"), "probe", "sort_table")
    assert [r["frames"][-1]["file"] for r in results] == ["C:/work/chain.c", "D:/build/sort.c"]


def test_a_packaged_unit_may_name_a_range_list_by_offset(symd, tmp_path):
    """Compilers use an index, so the assembly is edited. The offset is within the unit's share."""
    flags = ["-O2", "-gdwarf-5", "-gsplit-dwarf", "-fPIC"]
    run("clang++", *flags, "-c", CORPUS / "cxx/shapes.cc", cwd=tmp_path)
    by_index = run("clang", *flags, "-S", "-o", "-", CORPUS / "c/chain.c", cwd=tmp_path).stdout
    by_offset, count = re.subn(r"\.byte\t0 +# DW_AT_ranges", ".long 16", by_index)
    by_offset = re.sub(r"35 +# DW_FORM_rnglistx", "23", by_offset)  # DW_FORM_sec_offset
    assert count == 1
    answers = []
    for name, assembly in ("index", by_index), ("offset", by_offset):
        run("clang", "-c", "-xassembler", "-o", "chain.o", "-", stdin=assembly, cwd=tmp_path)
        run("objcopy", "--extract-dwo", "chain.o", "second.dwo", cwd=tmp_path)
        run("clang", "-shared", "shapes.o", "chain.o", "-o", name, cwd=tmp_path)
        run("llvm-dwp-19", "shapes.dwo", "second.dwo", "-o", f"{name}.dwp", cwd=tmp_path)
        asked = corpus.as_lines(corpus.code_addresses(tmp_path / name))
        answers.append(lookup(symd, tmp_path / name, stdin=asked))
    assert answers[0] == answers[1]


def test_a_line_program_for_a_vliw_processor_is_refused(symd, tmp_path):
    program, changed = corpus.build("shared-library"), tmp_path / "changed"
    image = bytearray(program.read_bytes())
    operations = corpus.section(program, ".debug_line")[1] + 13  # per instruction, in DWARF 5
    assert image[operations] == 1
    image[operations] = 3
    changed.write_bytes(image)
    result = symd.run("lookup", changed, "probe", status=None)
    assert "VLIW" in result.stderr and "chain.c" not in result.stdout


@pytest.mark.parametrize("variant", ["gcc-dwarf5", "clang-powerpc-big-endian", "clang-i386"])
@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections_give_the_same_answers(symd, variant, method, tmp_path):
    program, packed = corpus.build(variant), tmp_path / "packed"
    target = {"clang-powerpc-big-endian": ["-I", "elf32-big"]}.get(variant, [])
    run("objcopy", *target, f"--compress-debug-sections={method}", program, packed)
    assert re.search(r"\.zdebug_info|\.debug_info.* C ", run("readelf", "-SW", packed).stdout)
    asked = corpus.as_lines(corpus.code_addresses(program))
    assert lookup(symd, packed, stdin=asked) == lookup(symd, program, stdin=asked)


@pytest.mark.parametrize("tables", [".strtab", ".symtab", ".s??tab"])
def test_symbol_tables_may_be_compressed(symd, tables, tmp_path):
    program, packed = corpus.build("plt-branch-tracking"), tmp_path / "packed"
    run("eu-elfcompress", "--force", "--type=zlib", "--name", tables, "-o", packed, program)
    assert re.search(r"\.s..tab.* C ", run("readelf", "-SW", packed).stdout)
    assert [functions(result) for result in lookup(symd, packed, "outer", "main")] == [
        ["outer"], ["main"]]


def test_a_zstd_section_may_have_several_frames(symd, tmp_path):
    def pack(plain):
        halves = plain[:100], plain[100:]
        return len(plain), b"".join(run("zstd", stdin=half).stdout for half in halves)

    program, packed = corpus.build("gcc-dwarf5"), tmp_path / "packed"
    packed.write_bytes(with_compressed(program, ".debug_info", 2, pack))  # ELFCOMPRESS_ZSTD
    assert lookup(symd, packed, "probe", "main") == lookup(symd, program, "probe", "main")


def test_padding_after_a_function_is_unknown(symd):
    program = corpus.build("twins")
    start, size = corpus.symbols(program)["first_twin"]
    assert size % 16, "the function must leave padding"
    inside, after = both_ways(symd, program, start + size - 1, start + size)
    assert functions(inside) == ["first_twin"]
    assert (after["frames"], after["reason"]) == ([], "no_function")


@pytest.mark.parametrize("linker", ["lld", "gold"])
def test_folded_functions_show_the_fold_and_a_line_of_the_name_chosen(symd, linker):
    program = corpus.build(f"twins-folded-{linker}")
    first, second = both_ways(symd, program, "first_twin", "second_twin")
    assert first == second
    [chosen], [other] = functions(first), first["symbol"]["aliases"]
    assert {chosen, other} == {"first_twin", "second_twin"}
    assert 0 <= corpus.mark("pitfalls/twins.c", chosen.split("_")[0]) - lines(first)[0] <= 1
    assert f"same address as {other}" in symd("lookup", program, "first_twin")


def test_without_dwarf_the_plainest_alias_is_chosen(symd, tmp_path):
    run("strip", "-g", corpus.build("twins"), "-o", tmp_path / "program")
    [result] = both_ways(symd, tmp_path / "program", "__plain_alias")
    assert (functions(result), result["symbol"]["aliases"]) == (["plain"], ["__plain_alias"])
    assert (result["incomplete"], result["frames"][0]["file"]) == ("no_debug_info", None)


def test_assembly_labels(symd):
    program = corpus.build("twins")
    bare, last, inner, odd = both_ways(symd, program, "bare_label", "bare_label+2", "inner_label",
                                       corpus.symbols(program)["sized"][0] + 2)
    assert functions(bare) == functions(last) == ["bare_label"]
    assert lines(bare) == [corpus.mark("pitfalls/labels.s", "bare")]
    assert functions(inner) == ["sized"]
    assert odd["symbol"]["name"] == 'semi;colon "quoted"'


def test_a_name_with_odd_bytes_stays_one_line_and_valid_json(symd, tmp_path):
    program = tmp_path / "program"
    run("strip", "-g", corpus.build("twins"), "-o", program)
    address = corpus.symbols(program)["first_twin"][0]
    program.write_bytes(program.read_bytes().replace(b"first_twin", b"fir\n\x1b\xfftwin"))
    assert symd("addr2line", "-f", "-e", program, hex(address)) == "fir??\udcfftwin\n??:?\n"
    assert symd("lookup", program, hex(address)).count("\n") == 1
    assert functions(lookup(symd, program, address)[0]) == ["fir\n\x1b\ufffdtwin"]


def test_dynamic_symbols_alone_name_only_what_they_cover(symd, tmp_path):
    library = corpus.build("shared-library")
    run("strip", library, "-o", tmp_path / "library")
    known = corpus.symbols(library)
    exported, local = both_ways(symd, tmp_path / "library", known["outer"][0] + 1,
                                known["sort_table.cold"][0])
    assert functions(exported) == ["outer"]
    assert (local["frames"], local["reason"]) == ([], "stripped")


@pytest.mark.parametrize("variant, tool", [
    ("gcc-dwarf5", "objdump"), ("gcc-lld-no-pie", "objdump"), ("plt-branch-tracking", "objdump"),
    ("plt-i386-ld", "objdump"), ("shared-library", "objdump"), ("clang-i386", "llvm-objdump-19"),
    ("clang-aarch64", "llvm-objdump-19"), ("clang-aarch64-big-endian", "llvm-objdump-19")])
def test_plt_stubs_have_the_names_that_a_disassembler_gives(symd, variant, tool):
    program = corpus.build(variant)
    stubs = re.findall(r"^(\w+) <(\w+@plt)>:", run(tool, "-d", program).stdout, re.M)
    assert "puts@plt" in dict(stubs).values()
    results = both_ways(symd, program, *(int(address, 16) + 4 for address, _ in stubs))
    assert [functions(result) for result in results] == [[name] for _, name in stubs]


def test_the_stub_of_an_indirect_function_has_its_plainest_name(symd, tmp_path):
    declarations = "".join(f'int {name}(void) __attribute__((ifunc("pick")));'
                           for name in ("__fast", "fast", "_fast"))
    run("gcc", "-rdynamic", "-xc", "-", "-o", tmp_path / "app", stdin=f"""
        static int one(void) {{ return 1; }} static void *pick(void) {{ return one; }}
        {declarations} int main(void) {{ return __fast(); }}""")
    assert functions(*lookup(symd, tmp_path / "app", "fast@plt")) == ["fast@plt"]


def test_every_half_of_a_plt_is_named_but_its_header(symd):
    for variant, header_size in (("plt-branch-tracking", 16), ("clang-riscv64", 32)):
        program = corpus.build(variant)
        start, _, size = corpus.section(program, ".plt")
        header, *stubs = lookup(symd, program, start, *range(start + header_size, start + size, 16))
        slots = re.findall(r"JUMP_SLOT +\w+ +(\w+)", run("readelf", "-rW", program).stdout)
        assert header["frames"] == []
        assert [functions(stub) for stub in stubs] == [[f"{name}@plt"] for name in slots] != []


@pytest.mark.parametrize("variant, name", [("rust-line-tables", "pipeline::outer"),
                                           ("clangxx-line-tables", "outer(int)")])
def test_with_line_tables_only_the_outer_frame_has_its_whole_name(symd, variant, name):
    assert functions(lookup(symd, corpus.build(variant), "probe")[0])[-1] == name


def test_a_cold_part_goes_by_the_name_of_its_function(symd):
    [result] = both_ways(symd, corpus.build("gxx-dwarf4"), "main.cold")
    assert (functions(result)[-1], result["symbol"]["name"]) == ("main", "main.cold")


def test_legacy_names_get_their_generic_arguments_but_not_in_addr2line(symd):
    program = corpus.build("rust-legacy")
    copies = [
        address for name, (address, _) in corpus.symbols(program).items() if "5stats3sum" in name
    ]
    assert {functions(result)[-1] for result in both_ways(symd, program, *copies)} == {
        "stats::sum<u8>", "stats::sum<f64>"}
    assert {functions(r)[-1]
            for r in lookup(symd, program, "--names=short", *copies)} == {"stats::sum"}
    assert all(
        functions(r)[-1].startswith("_ZN5stats3sum17h")
        for r in lookup(symd, program, "--names=raw", *copies))
    chains = parse_chains(symd("addr2line", "-afiC", "-e", program, *map(hex, copies)))
    assert {chain[-1].function for chain in chains} == {"stats::sum"}


@pytest.mark.parametrize("variant", ["rust-legacy", "rust-v0"])
@pytest.mark.parametrize("style", ["full", "short"])
def test_async_bodies_are_not_called_closures(symd, variant, style):
    program = corpus.build(variant)
    asked = corpus.as_lines(corpus.code_addresses(program))
    names = {name for result in both_ways(symd, program, "--names", style, stdin=asked)
             for name in functions(result)}
    assert {"pipeline::fetch::{async_fn#0}", "pipeline::main::{async_block#0}"} <= names
    assert any(re.match(r"pipeline::checksum::\{+closure", name) for name in names)
    assert "{async_" not in symd("addr2line", "-fiC", "-e", program, stdin=asked)
