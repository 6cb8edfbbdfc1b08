"""Large zlib sections: shared among threads, kept only in part for few addresses, always tested."""
import random
import struct
import zlib

import pytest

from support import BUILD, corpus
from support.layouts import with_compressed
from support.lookup import lookup, parse_results
from support.process import TIMEOUT, Symd

PROGRAM = BUILD / "release/symd/cli/symd"
PADDING_MB = 40
ELFCOMPRESS_ZLIB = 1


def padded(plain, name):
    """Noise makes .debug_info long enough to be cut, even when it is deflated."""
    noise = random.Random(1).randbytes(9 << 20) if name == ".debug_info" else b""
    padding = noise.translate(bytes(range(128)) * 2).ljust(PADDING_MB << 20, b"\0")
    start = plain[4:1000]  # of the first unit, so that this one has a root entry too
    plain += struct.pack("<I", len(start) + len(padding)) + start + padding
    deflater = zlib.compressobj(strategy=zlib.Z_RLE if noise else zlib.Z_DEFAULT_STRATEGY)
    return len(plain), deflater.compress(plain) + deflater.flush()


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """symd itself, whose units lie in several chunks. The last section is .debug_info."""
    path = tmp_path_factory.mktemp("large") / "program"
    path.write_bytes(PROGRAM.read_bytes())
    for name in ".debug_str", ".debug_line", ".debug_info":
        path.write_bytes(with_compressed(path, name, ELFCOMPRESS_ZLIB,
                                         lambda plain, name=name: padded(plain, name)))
    assert corpus.section(path, ".debug_info")[2] > 8 << 20, "a shorter one is not cut"
    return path


@pytest.fixture(scope="module")
def addresses():
    return corpus.code_addresses(PROGRAM, 2000)


@pytest.mark.parametrize("count", [1, 16, 2000])
@pytest.mark.parametrize("threads", [1, 3])
def test_the_answers_are_those_of_the_plain_file(symd, large, addresses, count, threads):
    asked = corpus.as_lines(addresses[:count])
    assert (lookup(symd, large, f"--threads={threads}", stdin=asked) ==
            lookup(symd, PROGRAM, stdin=asked))


def test_many_addresses_may_follow_one(symd, large, addresses):
    """One of them is in no unit's hints, so the start of every unit is read."""
    later = [*addresses, corpus.section(PROGRAM, ".plt")[0]]
    with symd.start("lookup", "--json", "--threads=3", large) as process:
        process.stdin.write(corpus.as_lines(addresses[:1]).encode())
        first = process.stdout.readline()
        rest = process.communicate(corpus.as_lines(later).encode(), TIMEOUT)[0]
    assert parse_results((first + rest).decode()) == lookup(
        symd, PROGRAM, stdin=corpus.as_lines([addresses[0], *later]))


def test_one_address_keeps_little(large, addresses, tmp_path):
    symd = Symd(PROGRAM, tmp_path)
    peak = symd.run("-f", "%M", PROGRAM, "lookup", "--threads=2", large, hex(addresses[0]),
                    program="/usr/bin/time").stderr
    assert int(peak) >> 10 < 1.5 * PADDING_MB, "all three sections have three times as much"


@pytest.mark.parametrize("count", [1, 100])
def test_damage_after_all_that_is_needed_is_noticed(symd, large, addresses, tmp_path, count):
    image = bytearray(large.read_bytes())
    image[-1] ^= 1
    (tmp_path / "damaged").write_bytes(image)
    refusal = symd.run("lookup", "--threads=3", tmp_path / "damaged",
                       *map(hex, addresses[:count]), status=1).stderr
    assert ".debug_info has damaged compressed data" in refusal


def test_damage_in_a_section_that_is_inflated_beside_the_units(symd, large, addresses, tmp_path):
    _, start, size = corpus.section(large, ".debug_line")
    image = bytearray(large.read_bytes())
    image[start + size - 1] ^= 1
    (tmp_path / "damaged").write_bytes(image)
    refusal = symd.run("lookup", "--threads=2", tmp_path / "damaged", hex(addresses[0]), status=1)
    assert ".debug_line has damaged compressed data" in refusal.stderr


def test_without_isal_they_are_inflated_whole(symd, large, addresses, tmp_path):
    (tmp_path / "libisal.so.2").touch()
    for asked in addresses[:1], addresses[:100]:
        assert (lookup(symd, large, "--threads=3", *asked, env={"LD_LIBRARY_PATH": tmp_path}) ==
                lookup(symd, PROGRAM, *asked))
