"""What befalls files on their way: a cut-off end, a block of zeros, a few changed bytes."""
import random
import shutil
import struct
from collections import Counter

import pytest

from support import corpus, layouts
from support import perf_data as data
from support.everyday import recording_of
from support.process import run

BLOCK = 4096
CASES = 21


def truncated(whole, dice):
    return whole[:dice.randrange(len(whole))]


def zeroed(whole, dice):
    at = dice.randrange(0, len(whole), BLOCK)
    return (whole[:at] + bytes(BLOCK) + whole[at + BLOCK:])[:len(whole)]


def changed(whole, dice):
    copy = bytearray(whole)
    for at in dice.sample(range(len(whole)), dice.randint(1, 8)):
        copy[at] ^= dice.randrange(1, 256)
    return copy


# Each makes a file, and returns it with the arguments and the input of a command that reads it.

def binary(symd, folder):
    program = layouts.program(folder / "app")
    return program, ["lookup", "--json", program], corpus.as_lines(layouts.code_addresses(program))


def debug_file(symd, folder):
    program = layouts.build(folder, "-gsplit-dwarf", compiler="clang++")
    units = sorted(folder.glob("*.dwo"))
    run("llvm-dwp-19", *units, "-o", folder / "app.dwp")
    for unit in units:
        unit.unlink()
    addresses = corpus.as_lines(layouts.code_addresses(program))
    debug = layouts.separate(program, folder / "app.debug", link=True)
    return debug, ["lookup", "--json", program], addresses


def package(symd, folder):
    return folder / "app.dwp", *debug_file(symd, folder)[1:]


def recording(symd, folder, is_compressed=False):
    program = shutil.copy(corpus.build("callers"), folder / "app")
    written = recording_of(program, program)
    if is_compressed:
        written.compress(piece=200)
    path = written.save(folder / "perf.data")
    return path, ["perf", "-f", "folded", path], ""


def compressed_recording(symd, folder):
    return recording(symd, folder, is_compressed=True)


def archive(symd, folder):
    _, arguments, _ = recording(symd, folder)
    run("tar", "-cjf", "symbols.tar.bz2", "--remove-files", "app", cwd=folder)
    return folder / "symbols.tar.bz2", [*arguments, folder / "symbols.tar.bz2"], ""


def pack(symd, folder):
    symd("pack", recording(symd, folder)[0], "-o", folder / "pack")
    return folder / "pack", ["perf", "-f", "folded", folder / "pack"], ""


@pytest.mark.parametrize("make", [binary, debug_file, package, recording, compressed_recording,
                                  archive, pack])
def test_accidents_are_reported(symd, tmp_path, make):
    path, arguments, stdin = make(symd, tmp_path)
    whole, expected = path.read_bytes(), symd(*arguments, stdin=stdin)
    outcomes = Counter()
    for case in range(CASES):
        accident = (truncated, zeroed, changed)[case % 3]
        damaged = accident(whole, random.Random(case))
        path.write_bytes(damaged)
        shutil.rmtree(symd.cache, ignore_errors=True)
        result = symd.run(*arguments, stdin=stdin, status=None)
        assert result.stderr or result.returncode == 0
        if not result.stderr:
            assert accident is not truncated, len(damaged)
            outcomes[accident, result.stdout == expected] += 1
    assert not outcomes[zeroed, False]
    if make in (archive, pack):  # they have checksums
        assert not outcomes[changed, False]


@pytest.mark.parametrize("variant, section", [
    ("gxx-dwarf5", ".debug_line_str"), ("gxx-dwarf5", ".shstrtab"),
    ("clang-dwarf5", ".debug_rnglists")])
def test_zeros_where_an_empty_name_or_list_would_be_valid(symd, tmp_path, variant, section):
    program = corpus.build(variant)
    _, start, size = corpus.section(program, section)
    image = bytearray(program.read_bytes())
    image[start + 12:start + size] = bytes(size - 12)
    (tmp_path / "wiped").write_bytes(image)
    assert "damaged" in symd.run("lookup", tmp_path / "wiped", "probe", status=1).stderr


def test_a_recording_that_lacks_its_last_byte(symd):
    """Its last section is one that symd has no use for."""
    written = data.Recording()
    written.sample(0x10)
    assert b"is truncated" in symd.run("perf", "-", stdin=written.as_file()[:-1]).stderr


@pytest.mark.parametrize("offset", [1, 8, 19, 23, 63, 64],
                         ids=["type", "address", "pid", "tid", "marker", "chain"])
def test_a_sample_that_no_kernel_would_write(symd, offset):
    written = data.Recording()
    for _ in range(3):
        written.sample(0x10, 0x20)
    image = bytearray(written.as_file())
    assert struct.unpack_from("<2Q", image, written.data_start + 56) == (data.IN_USER, 0x10)
    image[written.data_start + offset] ^= 0x40
    result = symd.run("perf", "--stats", "-", stdin=bytes(image))
    assert b"1 record is unlike any" in result.stderr and b'"complete": false' in result.stdout


def test_a_kernel_module_whose_path_is_odd(symd):
    written = data.Recording()
    written.kernel_mmap("[disk/", 2**63, 0x1000)
    written.sample(2**63 + 4, mode=data.KERNEL)
    assert symd.run("perf", "-f", "folded", "-", stdin=written.as_file()).stdout.endswith(b" 1\n")
