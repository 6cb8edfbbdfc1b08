"""Which files symd perf believes: foreign kernels, stale maps, and paths that changed hands."""
import json
import os
import shutil
import time
from pathlib import Path

import pytest

from support import corpus
from support import perf_data as data
from support.chain import local_recording
from support.perf_data import Recording, named_code, parse_folded
from support.process import run
from support.recording import build_tasks, code_segment_of

BASE = 0x7f0000000000
KERNEL_ID = "5e" * 20
TEXT, MODULE = 0xffffffffa3000000, 0xffffffffc0100000
MODULE_PATH = "/lib/modules/6.99.0/snd-pcm.ko.xz"
KALLSYMS = f"""\
0000000000000000 A fixed_percpu_data
ffffffff81000000 T _text
ffffffff81000100 t __alias
ffffffff81000100 T do_work
ffffffff81000200 t _RNvCs6xxl1lAjzDf_6driver4poll
ffffffff81000300 T _etext
ffffffff81000400 D some_data
{MODULE:x} t snd_open\t[snd_pcm]
{MODULE + 0x9000:x} t moved_open\t[moved]
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build_tasks(tmp_path_factory.mktemp("identity") / "tasks", "-fuse-ld=lld")


def sample_in(recording, program, path=None, **identity):
    """Maps a program as the loader would, and takes a sample in in_child()."""
    offset, address, size = code_segment_of(program)
    assert offset != address
    recording.mmap(path or program, BASE + address - offset % 4096, size + offset % 4096,
                   offset - offset % 4096, **identity)
    recording.sample(BASE + corpus.symbols(program)["in_child"][0])


def read(symd, recording, *arguments):
    """The innermost names, and the cause of each module that is unresolved."""
    path = recording.save(symd.home / "perf.data")
    out = symd.home / "out.folded"
    result = symd.run("perf", path, "--stats", "-o", out, *arguments, cwd=symd.home)
    causes = [module["cause"] for module in json.loads(result.stdout)["modules"] if module["cause"]]
    assert bool(causes) == ("unresolved: " in result.stderr)
    return {stack.split(";")[-1] for stack in parse_folded(out.read_text())}, causes


@pytest.mark.parametrize("style", ["fast", "md5", "sha1", "0x" + "12" * 32])
def test_build_ids_of_each_length(symd, tmp_path, style):
    program = build_tasks(tmp_path / "tasks", "-fuse-ld=lld", f"-Wl,--build-id={style}")
    for has_size in True, False:
        recording = Recording()
        recording.list_build_id(program, corpus.build_id(program)[:40], has_size=has_size)
        sample_in(recording, program)
        assert read(symd, recording) == ({"in_child"}, [])
    assert read(symd, recording, program.rename(tmp_path / "moved")) == ({"in_child"}, [])


def test_another_build_is_never_used(symd, program):
    recording = Recording()
    sample_in(recording, program, build_id="ab" * 20)
    offset, address, _ = code_segment_of(program)
    name = f"tasks+{corpus.symbols(program)['in_child'][0] - address + offset:#x}"
    assert read(symd, recording, "--trust-paths") == ({name}, ["other_build"])


def test_a_binary_among_the_inputs_is_found_by_its_build_id(symd, program):
    recording = Recording()
    sample_in(recording, program, "/gone/tasks", build_id=corpus.build_id(program))
    assert read(symd, recording)[1] == ["not_found"]
    assert read(symd, recording, program) == ({"in_child"}, [])


def test_a_path_that_named_two_files(symd, program):
    recording = Recording()
    recording.list_build_id(program, corpus.build_id(program))
    sample_in(recording, program, inode=11)
    sample_in(recording, program, inode=12)
    names, causes = read(symd, recording)
    assert "in_child" in names and len(names) == 2 and causes == ["ambiguous_path"]


@pytest.mark.parametrize("machine, inode_change, cause", [
    ({}, 0, None), ({}, 1, "no_build_id_changed"),
    ({"host": "elsewhere"}, 0, "no_build_id_other_machine"),
    ({"release": "2.6.32"}, 0, "no_build_id_other_machine"),
])
def test_evidence_for_a_file_without_a_build_id(symd, program, machine, inode_change, cause):
    recording = local_recording(**machine)
    sample_in(recording, program, inode=program.stat().st_ino + inode_change)
    names, causes = read(symd, recording)
    assert (names == {"in_child"}, causes) == (not cause, [cause] * bool(cause))
    assert read(symd, recording, "--trust-paths") == ({"in_child"}, [])


def test_a_build_id_that_perf_read_from_a_newer_file(symd, program, tmp_path):
    copy = Path(shutil.copy(program, tmp_path))
    os.utime(copy, (0, time.time() - 5))
    recording = local_recording()
    recording.list_build_id(copy, corpus.build_id(program))
    sample_in(recording, program, copy, inode=1, time=recording.now - 10 * 10**9)
    assert read(symd, recording)[1] == ["ambiguous_path"]
    # The same build, installed again after the recording, is no reason for doubt.
    path = symd.home / "perf.data"
    os.utime(path, (0, time.time() - 8))
    assert symd("perf", "-f", "folded", path) == ":1;in_child 1\n"


def test_a_file_that_is_too_small_or_too_new(symd, program):
    small, old = local_recording(), local_recording()
    sample_in(small, program)
    small.mmap(program, 0x10000, 1 << 20)
    old.now = 1000  # just after boot, although its file is fresh, as a copy's would be
    sample_in(old, program)
    assert read(symd, small)[1] == read(symd, old)[1] == ["no_build_id_changed"]


def test_trusted_paths_under_a_sysroot(symd, program):
    recording = Recording()
    sample_in(recording, program, "/tasks")
    assert read(symd, recording, "--sysroot", program.parent)[1] == ["no_build_id_missing"]
    assert read(symd, recording, "--sysroot", program.parent, "--trust-paths") == ({"in_child"}, [])


def kernel_recording(build_id, *addresses, text=TEXT):
    recording = Recording()
    if build_id:
        recording.list_build_id("[kernel.kallsyms]", build_id, data.KERNEL)
    recording.kernel_mmap("[kernel.kallsyms]_text", text, 0x300, text)
    recording.kernel_mmap(MODULE_PATH, MODULE, 0x1000)
    recording.kernel_mmap("[moved]", MODULE + 0x8000, 0x2000)
    for address in addresses:
        recording.sample(address, mode=data.KERNEL)
    return recording


def test_a_foreign_kernel_from_its_archive(symd, tmp_path):
    folder = tmp_path / "debug/[kernel.kallsyms]" / KERNEL_ID
    folder.mkdir(parents=True)
    (folder / "kallsyms").write_text(KALLSYMS)
    run("tar", "cjf", tmp_path / "symbols", "-C", tmp_path / "debug", "[kernel.kallsyms]")
    recording = kernel_recording(KERNEL_ID, TEXT + 0x110, TEXT + 0x210, TEXT + 0x310, TEXT + 0x410,
                                 MODULE + 0x10, MODULE + 0x9010)
    assert read(symd, recording)[1] == ["kernel_not_found"] * 3
    names, causes = read(symd, recording, tmp_path / "symbols")
    assert names == {"do_work", "driver::poll", "[kernel.kallsyms]+0x310",
                     "[kernel.kallsyms]+0x410", "snd_open", "[moved]+0x1010"}
    assert sorted(causes) == ["kernel_module_moved", "no_symbol"]
    assert read(symd, kernel_recording(KERNEL_ID, TEXT, text=0))[1] == ["kernel_hidden"]


def test_the_running_kernel_is_read_once_in_a_boot(symd):
    rows = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    own = {row[2]: int(row[0], 16) for row in rows if len(row) == 3}
    if not own.get("_text"):
        pytest.skip("the kernel's addresses are hidden here")
    recording = kernel_recording(None, own["schedule"] + 1, text=own["_text"])
    assert read(symd, recording, "--trust-paths") == ({"schedule"}, [])
    assert not symd.cache.exists()

    earlier_boot = symd.cache / "running-kernel/1-earlier"
    earlier_boot.parent.mkdir(parents=True)
    earlier_boot.write_text(KALLSYMS)
    assert read(symd, recording, "--trust-paths") == ({"schedule"}, [])
    copy, = earlier_boot.parent.iterdir()
    assert copy != earlier_boot and copy.stat().st_mode & 0o077 == 0
    copy.write_text(copy.read_text().replace(" schedule\n", " from_the_copy\n"))
    assert read(symd, recording, "--trust-paths") == ({"from_the_copy"}, [])
    copy.write_text("")
    assert read(symd, recording, "--trust-paths") == ({"schedule"}, [])
    assert symd("cache", "list", "--json").split() == ["[]"]


def test_a_vmlinux_is_used_only_if_it_matches(symd, tmp_path):
    vmlinux = build_tasks(symd.home / "vmlinux", "-Wl,--defsym=_text=_init")
    symbols = corpus.symbols(vmlinux)
    address = TEXT + symbols["in_child"][0] - symbols["_text"][0]
    assert read(symd, kernel_recording(corpus.build_id(vmlinux), address)) == ({"in_child"}, [])
    assert read(symd, kernel_recording(KERNEL_ID, address))[1] == ["kernel_not_found"]
    assert read(symd, kernel_recording(None, address))[1] == ["kernel_no_build_id"]


def test_a_kernel_module_from_its_file(symd, tmp_path):
    module = tmp_path / "tasks.ko"
    run("ld", "-r", "--build-id", build_tasks(tmp_path / "tasks.o", "-c"), "-o", module)
    recording = kernel_recording(KERNEL_ID, MODULE + corpus.symbols(module)["read_clock"][0])
    recording.list_build_id(MODULE_PATH, corpus.build_id(module), data.KERNEL)
    assert read(symd, recording, module) == ({"read_clock"}, [])


def test_bpf_programs_come_and_go(symd):
    recording = kernel_recording(KERNEL_ID)
    for name in "bpf_prog_1_old", "bpf_prog_2_new":
        recording.kernel_symbol(name, TEXT + 0x5000, 0x40)
        recording.sample(TEXT + 0x5010, mode=data.KERNEL)
        recording.kernel_symbol(name, TEXT + 0x5000, 0x40, is_gone=True)
    recording.sample(TEXT + 0x5010, mode=data.KERNEL)
    assert read(symd, recording)[0] == {"bpf_prog_1_old", "bpf_prog_2_new",
                                        "[kernel.kallsyms]+0x5010"}


def test_a_perf_map_as_runtimes_and_editors_write_it(symd, tmp_path):
    recording = Recording()
    addresses, path = named_code(recording, tmp_path, "a", "b", "c")
    path.write_bytes(b"\xef\xbb\xbf0x10000 0x200 JS:~first  one\r\n\nnoise\r10100\t20 recompiled")
    for address in addresses:
        recording.sample(address)
    assert read(symd, recording, path) == (
        {"JS:~first  one", "recompiled", "perf-1.map+0x10210"}, ["not_in_perf_map"])


def test_a_perf_map_of_another_process(symd, tmp_path):
    pid = 2**30 + os.getpid()  # above any real one
    here, elsewhere = local_recording(), Recording()
    for recording in here, elsewhere:
        (address,), source = named_code(recording, tmp_path, "compiled", pid=pid)
        recording.sample(address, pid=pid)
    assert read(symd, here)[1] == ["no_perf_map"]
    path = source.parents[-1] / "tmp" / source.name
    try:
        path.write_bytes(source.read_bytes())
        assert read(symd, here) == ({"compiled"}, [])
        assert read(symd, elsewhere)[1] == ["other_perf_map"]
        os.utime(path, (0, time.time() - 3600))
        assert read(symd, here)[1] == ["other_perf_map"]
        assert read(symd, here, "--trust-paths") == ({"compiled"}, [])
    finally:
        path.unlink()
