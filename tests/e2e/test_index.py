"""When an index is used, where it is kept, and that it is the same on any number of threads."""
import json
import random
import shutil

import pytest

from support import BUILD, corpus
from support.lookup import both_ways, functions, lookup
from support.process import run
from support.recording import recording_all_over
from support.service import symbolize


def index_of(symd, program):
    return symd.cache / corpus.build_id(program) / "index"


def test_an_index_is_the_same_bytes_on_any_number_of_threads(symd):
    program = corpus.build("rust-legacy")
    images = []
    for threads in (1, 7):
        shutil.rmtree(symd.cache, ignore_errors=True)
        symd.run("cache", "add", program, env={"SYMD_THREADS": threads})
        images.append(index_of(symd, program).read_bytes())
    assert images[0] == images[1]


def shuffled_with_strays(program):
    """Code, some of it twice, among data, a stub and addresses that lie nowhere."""
    code = corpus.code_addresses(program, 3000)
    others = [corpus.section(program, name)[0] + step
              for name in (".rodata", ".data", ".plt") for step in range(0, 64, 8)]
    addresses = [*code, *code[:300], *others, 0, 2**40, 2**64 - 1]
    return random.Random(1).sample(addresses, len(addresses))


@pytest.mark.parametrize("flags", [[], ["--offset"], ["--return-addresses"]])
def test_a_batch_in_any_order_gets_the_decoders_answers(symd, flags):
    program = BUILD / "release/symd/cli/symd"
    addresses = shuffled_with_strays(program)
    results = both_ways(symd, program, *flags, "--threads=3", stdin=corpus.as_lines(addresses))
    assert len(results) == len(addresses)
    assert max(len(result["frames"]) for result in results) > 4


def test_one_open_index_keeps_its_styles_of_names_apart(symd):
    program = corpus.build("gxx-dwarf5")
    addresses = corpus.code_addresses(program, 2500)
    requests = "".join(json.dumps(symbolize(program, addresses, names=style)) + "\n"
                       for style in ("short", "full", "raw") * 2)
    decoded = symd("serve", "--stdio", "--no-index", stdin=requests)
    assert len(set(decoded.splitlines())) == 3
    symd("cache", "add", program)
    indexed = symd("serve", "--stdio", stdin=requests)
    assert [a == b for a, b in zip(indexed.splitlines(), decoded.splitlines())] == [True] * 6


def test_many_small_batches_get_the_decoders_answers(symd):
    """After 2,048 lookups an index is read in another way, and keeps what it has spelled."""
    program = BUILD / "release/symd/cli/symd"
    addresses = shuffled_with_strays(program)
    requests = "".join(json.dumps(symbolize(program, addresses[at:at + 5])) + "\n"
                       for at in range(0, len(addresses), 5))
    decoded = symd("serve", "--stdio", "--no-index", stdin=requests).splitlines()
    symd("cache", "add", program)
    assert symd("serve", "--stdio", stdin=requests).splitlines() == decoded


def test_a_batch_has_whole_names_of_any_length_and_alphabet(symd, tmp_path):
    """Their lengths lie around those at which a name is measured, or spelled, in another way."""
    names = [f"{letter}{'x' * length}" for letter in "fé"
             for length in (*range(16), *range(49145, 49155))]
    source, program = tmp_path / "names.cc", tmp_path / "names"
    source.write_text("".join(f"void {name}() {{}}\n" for name in names) + "int main() {}\n")
    run("g++", "-g", source, "-o", program)
    symbols = corpus.symbols(program)
    starts = [symbols[f"_Z{len(name.encode())}{name}v"][0] for name in names]
    results = both_ways(symd, program, stdin=corpus.as_lines(starts * 5))
    assert list(map(functions, results)) == [[f"{name}()"] for name in names] * 5


def test_the_index_alone_answers(symd):
    program = corpus.build("rust-legacy")
    expected = lookup(symd, program, "probe", "pipeline::checksum+0x20")
    symd.run("cache", "add", program)
    for stored in index_of(symd, program).parent.iterdir():
        if stored.name != "index":
            stored.unlink()
    assert lookup(symd,
                  corpus.build_id(program).upper(), "probe", "pipeline::checksum+0x20") == expected


@pytest.mark.parametrize("variables, place", [
    ({}, ".cache/symd"), ({"XDG_CACHE_HOME": "xdg"}, "xdg/symd"),
    ({"XDG_CACHE_HOME": "xdg", "SYMD_CACHE": "own/deep"}, "own/deep")])
def test_the_cache_needs_no_set_up_and_lookups_write_nothing(symd, variables, place):
    program = corpus.build("gcc-dwarf5")
    env = {"SYMD_CACHE": None, **{name: symd.home / folder for name, folder in variables.items()}}
    expected = lookup(symd, program, "probe", env=env)
    assert list(symd.home.iterdir()) == []
    symd.run("cache", "add", program, env=env)
    assert (symd.home / place / corpus.build_id(program) / "index").exists()
    before = {path: path.stat().st_mtime_ns for path in symd.home.rglob("*")}
    assert lookup(symd, corpus.build_id(program), "probe", env=env) == expected
    assert {path: path.stat().st_mtime_ns for path in symd.home.rglob("*")} == before


def test_lookups_need_no_home(symd):
    [result] = lookup(symd, corpus.build("gcc-dwarf5"), "probe", env={
        "HOME": None,
        "SYMD_CACHE": None
    })
    assert len(result["frames"]) == 3


def test_an_index_of_symbols_alone_yields_to_dwarf(symd, tmp_path):
    program = corpus.build("gcc-dwarf5")
    run("strip", "-g", program, "-o", tmp_path / "stripped")
    symd.run("cache", "add", tmp_path / "stripped")
    assert functions(lookup(symd, corpus.build_id(program), "probe")[0]) == ["outer"]
    assert len(lookup(symd, program, "probe")[0]["frames"]) == 3


def test_an_index_of_some_symbols_yields_to_all_of_them(symd, tmp_path):
    program = corpus.build("gcc-dwarf5")
    run("objcopy", "--strip-symbol=frame_dummy", program, tmp_path / "fewer")
    symd.run("cache", "add", tmp_path / "fewer")
    assert functions(lookup(symd, program, "frame_dummy")[0]) == ["frame_dummy"]


def test_another_program_with_the_same_build_id_does_not_get_the_index(symd, tmp_path):
    first, second = corpus.build("gcc-dwarf5"), corpus.build("twins")
    ids = [bytes.fromhex(corpus.build_id(program)) for program in (second, first)]
    (tmp_path / "impostor").write_bytes(second.read_bytes().replace(*ids))
    symd.run("cache", "add", first)
    asked = corpus.as_lines(corpus.code_addresses(second))
    assert lookup(symd, tmp_path / "impostor", stdin=asked) == lookup(symd, second, stdin=asked)


def test_an_index_of_another_version_is_passed_over_quietly(symd):
    program = corpus.build("gcc-dwarf5")
    symd.run("cache", "add", program)
    index = index_of(symd, program)
    image = index.read_bytes()
    assert image[:12] == b"symdidx\n\1\0\0\0"
    index.chmod(0o644)
    index.write_bytes(image[:8] + b"\x63" + image[9:])
    assert len(lookup(symd, corpus.build_id(program), "probe")[0]["frames"]) == 3


def test_damage_that_is_met_half_way_through_a_profile(symd, tmp_path):
    """So few addresses test only the pages that they touch, and the first are stored by then."""
    program = BUILD / "release/symd/cli/symd"
    words = "perf", "-f", "script", recording_all_over(program, tmp_path / "perf.data", 2000)
    expected = symd.run(*words).stdout
    symd("cache", "add", program)
    index = index_of(symd, program)
    sound, noticed = index.read_bytes(), 0
    for place in range(4096, len(sound), len(sound) // 16):
        index.write_bytes(sound[:place] + bytes([sound[place] ^ 0xff]) + sound[place + 1:])
        result = symd.run(*words, "--threads=1")
        assert result.stdout == expected, place
        noticed += "is damaged" in result.stderr
    assert noticed > 4


def test_damage_that_is_met_while_a_batch_is_printed(symd):
    """With the file, nothing changes. Without it, what is printed before the error is right."""
    program = BUILD / "release/symd/cli/symd"
    asked = corpus.as_lines(sorted(corpus.code_addresses(program, 1500)))
    expected = symd("addr2line", "-afi", "-e", program, stdin=asked)
    symd("cache", "add", program)
    index = index_of(symd, program)
    for path in index.parent.iterdir():
        if path != index:
            path.unlink()
    sound, cut_short = index.read_bytes(), 0
    for place in range(4096, len(sound), len(sound) // 8):
        index.write_bytes(sound[:place] + bytes([sound[place] ^ 0xff]) + sound[place + 1:])
        with_file = symd.run("addr2line", "-afi", "-e", program, stdin=asked)
        assert with_file.stdout.split("\n") == expected.split("\n")
        alone = symd.run("addr2line", "-afi", "-e", corpus.build_id(program), stdin=asked,
                         status=None)
        assert expected.startswith(alone.stdout)
        assert (alone.returncode == 0) == (alone.stdout == expected)
        cut_short += bool(alone.returncode and alone.stdout and "is damaged" in alone.stderr)
    assert cut_short
