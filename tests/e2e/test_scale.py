"""Inputs whose cost must not grow faster than their size, and a machine that runs out of room."""
import gzip
import resource
import signal

import pytest

from support import BUILD, corpus
from support import perf_data as data
from support.perf_data import Recording, named_code, parse_folded
from support.process import Symd, run
from support.recording import Perf, build_tasks, code_segment_of, parse_script

TOP = 0x7f0000000000


@pytest.fixture
def release(tmp_path):
    """A sanitizer's own memory would hide ours."""
    return Symd(BUILD / "release/symd/cli/symd", tmp_path)


def cost(symd, *arguments):
    """Peak memory in MB, and the output."""
    result = symd.run("-f", "%M", symd.program, *arguments, program="/usr/bin/time")
    return int(result.stderr.split()[-1]) >> 10, result.stdout


def test_mappings_at_descending_addresses_between_dumps(release, tmp_path):
    """Each dump pins the address space of its moment."""
    recording = Recording(fields=data.USUAL | data.REGS_USER | data.STACK_USER, machine="x86_64",
                          user_registers=0b111 << 6)
    for index in range(20_000):
        address = TOP - index * 0x2000
        recording.mmap("//anon", address, 0x1000)
        recording.sample(address, tail=recording.words(2, 0, 0x5000, address, 8, 0, 8))
    megabytes, folded = cost(release, "perf", "-f", "folded", recording.save(tmp_path / "data"))
    assert len(parse_folded(folded)) == 20_000 and megabytes < 100


def test_children_of_a_process_with_many_mappings(release, tmp_path):
    recording = Recording()
    for index in range(2000):
        recording.mmap(f"/opt/lib{index}.so", TOP + index * 0x2000, 0x1000)
    for pid in range(2, 10_002):
        recording.fork(pid, 1)
        recording.mmap("/opt/plugin.so", 0x10000, 0x1000, pid=pid)
        recording.sample(0x10010, TOP + 0x2010, pid=pid)
    megabytes, folded = cost(release, "perf", "-f", "folded", recording.save(tmp_path / "data"))
    assert sum(parse_folded(folded).values()) == 10_000 and megabytes < 60
    assert all(stack.endswith("lib1.so+0x10;plugin.so+0x10") for stack in parse_folded(folded))


def test_recordings_without_build_ids_open_their_program_once(symd, tmp_path):
    program, perf = build_tasks(tmp_path / "tasks"), Perf(tmp_path)
    pieces = [tmp_path / f"piece.{index}" for index in range(3)]
    for piece in pieces:
        perf.record(piece, "-z", "-g", program, "again")
    whole = symd.run("perf", "-f", "folded", *pieces).stdout
    assert sum(parse_folded(whole).values()) == sum(
        sum(parse_folded(symd.run("perf", "-f", "folded", piece).stdout).values())
        for piece in pieces)
    # A pack holds one index for each time that a file without a build-id was decoded.
    listing = symd.run("pack", *pieces, "-o", tmp_path / "pack").stdout
    assert [line.split()[-1] for line in listing.splitlines() if "and lines" in line].count(
        str(program)) == 1
    program.unlink()
    assert symd.run("perf", "-f", "folded", tmp_path / "pack").stdout == whole


def test_a_pack_of_many_modules(release, tmp_path):
    program = corpus.build("gcc-dwarf5")
    offset, address, size = code_segment_of(program)
    recording, count, probe = Recording(), 1000, corpus.symbols(program)["probe"][0]
    for pid in range(1, count + 1):
        (tmp_path / str(pid)).symlink_to(program)
        recording.mmap(tmp_path / str(pid), address, size, offset, pid=pid)
        recording.sample(probe, pid=pid)
    path = recording.save(tmp_path / "data")
    release.run("pack", "--trust-paths", path, "-o", tmp_path / "pack")
    direct = release.run("perf", "--trust-paths", "-f", "folded", path).stdout
    packed = release.run("perf", "-f", "folded", tmp_path / "pack").stdout
    assert packed == direct and packed.count("innermost 1\n") == count


def test_a_timeline_that_cannot_be_written_is_an_error(symd, tmp_path):
    recording = Recording(fields=data.USUAL | data.REGS_USER | data.STACK_USER, machine="x86_64",
                          user_registers=1 << 8)
    for _ in range(9000):
        recording.sample(0x1000, tail=recording.words(0, 0))
    path = recording.save(tmp_path / "data")

    def confine():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    assert len(parse_script(symd.run("perf", "-f", "script", path).stdout)) == 9000
    result = symd.run("perf", "-f", "script", path, preexec_fn=confine, restore_signals=False,
                      status=1)
    assert "TMPDIR" in result.stderr and not result.stdout


@pytest.mark.parametrize("packing", ["plain", "gzip", "tar"])
def test_inputs_are_used_though_the_cache_cannot_be_written(symd, tmp_path, packing):
    program = corpus.build("gcc-dwarf5")
    offset, address, size = code_segment_of(program)
    recording = Recording()
    recording.comm("app")
    recording.mmap("/gone/app", address, size, offset, build_id=corpus.build_id(program))
    recording.sample(corpus.symbols(program)["probe"][0])
    given = tmp_path / "given"
    if packing == "tar":
        run("tar", "-cf", given, "-C", program.parent, program.name)
    else:
        given.write_bytes((gzip.compress if packing == "gzip" else bytes)(program.read_bytes()))
    result = symd.run("perf", "-f", "folded", recording.save(tmp_path / "data"), given,
                      env={"SYMD_CACHE": "/dev/null/cache"})
    assert result.stdout == "app;outer;middle;innermost 1\n"
    assert "/dev/null/cache" in result.stderr


def test_deferred_chains_keep_their_place_in_time(symd, tmp_path):
    recording = Recording()
    (early, late), names = named_code(recording, tmp_path, "early", "late")
    recording.sample(data.DEFERRED, 7, tid=2)
    for _ in range(9000):  # more than wait in memory
        recording.sample(late)
    recording.note(22, recording.words(7, 1, early), tid=2)
    samples = parse_script(symd("perf", "-f", "script", recording.save(tmp_path / "data"), names))
    assert [sample.frames[0].name for sample in samples] == ["early"] + ["late"] * 9000
    assert [sample.time for sample in samples] == sorted(sample.time for sample in samples)
