"""Damaged DWARF and damaged indexes: reported, contained, and never a crash."""
import random
import re
import shutil

import pytest

from support import corpus
from support.lookup import functions, lookup, parse_results
from support.process import run


def changed_copy(original, path, offset, replacement):
    data = bytearray(original.read_bytes())
    data[offset:offset + len(replacement)] = replacement
    path.write_bytes(data)
    return path


# gcc lists its units in .debug_aranges, and clang does not.
@pytest.mark.parametrize("variant", ["gcc-dwarf4", "clang-dwarf4"])
@pytest.mark.parametrize("section, offset, replacement", [
    (".debug_info", 0, b"\xff\xff\xff\x7f"),  # the first unit's length
    (".debug_info", 0, b"\x80\0\0\0"),
    (".debug_info", 4, b"\x63\0"),  # its version
    (".debug_info", 11, b"\x7f"),  # its root
    (".debug_info", 100, bytes(100)),
    (".debug_info", 100, b"\x7f" * 100),
    (".debug_line", 4, b"\x63\0"),
])
def test_a_damaged_unit_costs_only_that_unit(symd, tmp_path, variant, section, offset, replacement):
    program = corpus.build(variant)
    start = corpus.section(program, section)[1]
    broken = changed_copy(program, tmp_path / "broken", start + offset, replacement)
    result = symd.run("lookup", "--json", broken, "probe", "sort_table+0x20", "main", status=1)
    assert re.fullmatch(f"symd: {broken}: damaged DWARF in the unit at 0x.*\n", result.stderr)
    in_damaged, in_sound, _ = parse_results(result.stdout)
    assert (functions(in_damaged), in_damaged["frames"][0]["line"]) == (["outer"], 0)
    assert [in_sound] == lookup(symd, program, "sort_table+0x20")
    assert "damaged DWARF" in symd.run("addr2line", "-e", broken, "probe").stderr


@pytest.mark.parametrize("section", [".debug_str", ".debug_ranges", ".debug_line", ".debug_abbrev",
                                     ".symtab", ".strtab"])
def test_a_section_of_zeros_is_noticed(symd, tmp_path, section):
    program = corpus.build("gxx-dwarf4")
    _, start, size = corpus.section(program, section)
    broken = changed_copy(program, tmp_path / "broken", start, bytes(size))
    asked = corpus.as_lines(corpus.code_addresses(program))
    assert "damaged" in symd.run("lookup", broken, stdin=asked, status=1).stderr


@pytest.mark.parametrize("variant", ["gcc-dwarf4", "clang-dwarf4"])
def test_only_the_functions_that_are_asked_about_are_read(symd, tmp_path, variant):
    program = corpus.build(variant)
    name = program.read_bytes().index(b"\0innermost\0", corpus.section(program, ".debug_str")[1])
    broken = changed_copy(program, tmp_path / "broken", name, bytes(10))
    assert lookup(symd, broken, "main") == lookup(symd, program, "main")
    assert "name has been wiped" in symd.run("lookup", broken, "main", "probe", status=1).stderr


def test_a_damaged_compressed_section_leaves_the_symbols(symd, tmp_path):
    packed = tmp_path / "packed"
    run("objcopy", "--compress-debug-sections=zlib", corpus.build("gcc-dwarf5"), packed)
    changed_copy(packed, packed, corpus.section(packed, ".debug_info")[1] + 100, b"\xff" * 8)
    result = symd.run("lookup", "--json", packed, "probe", status=1)
    assert re.fullmatch(r".*\.debug_info has damaged compressed data.*\n", result.stderr)
    assert functions(parse_results(result.stdout)[0]) == ["outer"]


def test_verify_shows_a_difference(symd, tmp_path):
    """The index remembers the file as it was, and libdw reads it as it is."""
    program = shutil.copy(corpus.build("gcc-dwarf5"), tmp_path / "program")
    symd.run("cache", "add", program)
    program.write_bytes(program.read_bytes().replace(b"innermost", b"innerMOST"))
    report = symd.run("verify", program, status=1).stdout
    assert re.search(r"symd +innermost .*\n(.*\n)* +libdw +innerMOST", report)
    assert re.search(r", [1-9]\d* differ\n$", report)


@pytest.mark.parametrize("variant", ["gcc-dwarf5", "clangxx-dwarf5", "clang-powerpc-big-endian"])
def test_random_damage_never_crashes(symd, tmp_path, variant):
    program = corpus.build(variant)
    asked = corpus.as_lines(corpus.code_addresses(program, 300)) + "table\nmain\n"
    names = re.findall(r"\] (\.debug_\w+|\.symtab|\.rela\.plt|\.plt)",
                       run("readelf", "-SW", program).stdout)
    size = program.stat().st_size
    places = [corpus.section(program, name)[1:] for name in names] + [(0, 600), (size - 1200, 1200)]
    generator = random.Random(variant)
    statuses = set()
    for _ in range(60):
        data = bytearray(program.read_bytes())
        start, length = generator.choice(places)
        for _ in range(generator.randint(1, 6)):
            data[start + generator.randrange(length)] = generator.choice(
                [0, 0xff, generator.randrange(256)])
        (tmp_path / "broken").write_bytes(data)
        result = symd.run("lookup", "--json", tmp_path / "broken", stdin=asked, status=None)
        parse_results(result.stdout)
        statuses.add((result.returncode, "damaged" in result.stderr))
    assert (1, True) in statuses and (0, True) not in statuses


def test_damage_anywhere_in_an_index_changes_no_answer(symd):
    program = corpus.build("gxx-dwarf5")
    many = corpus.as_lines(corpus.code_addresses(program)) * 3
    few = "".join(many.splitlines(keepends=True)[:200])
    expected = {asked: symd("lookup", "--json", program, stdin=asked) for asked in (many, few)}
    symd.run("cache", "add", program)
    index = symd.cache / corpus.build_id(program) / "index"
    whole = index.read_bytes()
    flips = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1:]
             for at in [0, *range(13, len(whole), 2039), len(whole) - 1]]
    for damaged in [*flips, whole[:-4100], whole[:10], b"", whole + b"\0"]:
        index.chmod(0o644)
        index.write_bytes(damaged)
        # A few addresses check the pages that they touch; many check all pages.
        assert symd.run("lookup", "--json", program, stdin=few).stdout == expected[few]
        result = symd.run("lookup", "--json", corpus.build_id(program), stdin=many)
        assert result.stdout == expected[many]
        assert result.stderr.count("index in the cache is damaged") == 1
