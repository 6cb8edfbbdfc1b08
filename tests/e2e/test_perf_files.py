"""Which file ran: named programs, containers, links, moved segments, and code in odd places."""
import os
import shutil
import struct
import subprocess
import time
from pathlib import Path

import pytest

from support.chain import BASE, WHOLE, Chain, hottest, local_recording, read
from support.perf_data import Recording
from support.process import run
from support.recording import Perf, build_runtime

NAMED = {WHOLE: 1}
USER_CHAINS = ("-e", "cpu-clock:u", "-g")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture(scope="module")
def app(folder):
    return Chain(folder / "one/app")


@pytest.fixture(scope="module")
def rebuilt(folder):
    """Its code has as many pages, but lies elsewhere in them."""
    return Chain(folder / "two/app", "-DPADDING=37")


@pytest.fixture(scope="module")
def perf(folder):
    return Perf(folder)


@pytest.fixture(scope="module")
def runtime(folder):
    return build_runtime(folder / "runtime")


def changed_copy(source, target, *options):
    target.parent.mkdir(exist_ok=True)
    run("objcopy", *options, source, target)
    return target


@pytest.mark.parametrize("path", ["/gone/app", "/app.so.1 (deleted)", "/memfd:app (deleted)"])
def test_a_named_program_is_matched_by_its_name(symd, app, path):
    stacks, causes, said = read(symd, app.recording(path, depth=0), app.path)
    assert (stacks, causes) == ({"app;leaf": 1}, [])
    assert f"{app.path}: taken to be the " in said and "by its name alone" in said


def test_a_named_program_needs_no_build_id_and_may_be_compressed(symd, app, tmp_path):
    bare = changed_copy(app.path, tmp_path / "app", "-R", ".note.gnu.build-id")
    run("gzip", "-k", changed_copy(app.path, tmp_path / "packed/app"))
    for program in bare, tmp_path / "packed/app.gz":
        stacks, _, said = read(symd, app.recording("/gone/app"), program)
        assert stacks == NAMED and "all 3 return addresses" in said


def test_under_another_name_only_its_code_or_inode_will_do(symd, app):
    assert read(symd, app.recording("/gone/server"), app.path).stacks == NAMED
    _, causes, said = read(symd, app.recording("/gone/server", depth=2), app.path)
    assert causes and f"{app.path}: not used: no sampled module has its build-id or its" in said
    moved = app.recording("/gone/server", 0, local_recording(), inode=app.path.stat().st_ino)
    assert read(symd, moved, app.path) == ({"app;leaf": 1}, [], "")


def test_evidence_against_a_named_program(symd, app, rebuilt):
    larger = app.recording("/gone/app", depth=0)
    larger.mmap("/gone/app", BASE + 0x1000, 0x3000, 0x1000)
    for recording, reason in [(app.recording("/gone/app"), "return addresses follow no call"),
                              (larger, "had another size"),
                              (app.recording("/gone/app", build_id=app.id), f"id is {app.id}")]:
        _, causes, said = read(symd, recording, rebuilt.path)
        assert causes and f"{rebuilt.path}: not used: " in said and reason in said
    assert read(symd, larger, app.path, "--trust-paths") == ({"app;leaf": 1}, [], "")


def test_of_two_named_programs_the_one_that_fits(symd, app, rebuilt):
    for programs in (app.path, rebuilt.path), (rebuilt.path, app.path):
        stacks, _, said = read(symd, app.recording("/gone/app"), *programs)
        assert stacks == NAMED and f"{rebuilt.path}: not used" in said
    _, causes, said = read(symd, app.recording("/gone/app", depth=0), app.path, rebuilt.path)
    assert causes and said.count("name only one of them") == 2


def test_diff_gives_each_side_its_program(symd, app, rebuilt, tmp_path):
    sides = [build.recording("/gone/app").save(tmp_path / name)
             for build, name in ((app, "a"), (rebuilt, "b"))]
    result = symd.run("diff", *sides, rebuilt.path, app.path, "/bin/true")
    assert "leaf" in result.stdout and "app+0x" not in result.stdout
    assert result.stderr.count("not used") == result.stderr.count("/bin/true: not used") == 1


def test_every_unused_input_gets_a_line(symd, app, rebuilt, tmp_path):
    recording = app.recording(build_id=app.id)
    recording.mmap("/lib/idle.so", 0x1000, 0x1000)
    idle = changed_copy(rebuilt.path, tmp_path / "idle.so")
    (tmp_path / "perf-9.map").write_text("1000 10 f\n")
    run("tar", "czf", tmp_path / "symbols", "-C", tmp_path, "idle.so", "/bin/true")
    for _ in "unpacked", "known by its receipt":
        said = read(symd, recording, app.path, idle, tmp_path / "perf-9.map",
                    tmp_path / "symbols").said
        assert said.replace(f"symd: {tmp_path}/", "").splitlines() == [
            "idle.so: not used: no sample fell in its code",
            "perf-9.map: not used: no sampled process has its number or its addresses",
            "symbols: not used: no sampled module has a build-id that it holds"]


@pytest.mark.parametrize("flags", [(), ("-fuse-ld=lld",), ("-Wl,-z,noseparate-code",)])
def test_a_debug_file_alone(symd, tmp_path, flags):
    build = Chain(tmp_path / "app", *flags)
    debug = changed_copy(build.path, tmp_path / "app.debug", "--only-keep-debug")
    assert read(symd, build.recording("/gone/app"), debug).stacks == NAMED
    recording = build.recording("/gone/app", build_id=build.id)
    assert read(symd, recording) == (NAMED, [], "")
    symd.run("pack", symd.home / "perf.data", "-o", tmp_path / "pack")
    shutil.rmtree(symd.cache)
    assert read(symd, tmp_path / "pack").stacks == NAMED
    recording.mmap("/gone/app", BASE + 0x20000, 0x1000, 0x20000, build_id=build.id)
    assert read(symd, recording, debug).causes == ["no_executable"]


def with_page_inserted(source, target):
    """What patchelf does: all but the headers moves on in the file, and keeps its address."""
    image = bytearray(source.read_bytes())
    segments, sections = struct.unpack_from("<2Q", image, 32)
    segment_count, _, section_count = struct.unpack_from("<3H", image, 56)
    for field in [40, *(segments + 56 * i + 8 for i in range(segment_count)),
                  *(sections + 64 * i + 24 for i in range(section_count))]:
        offset, = struct.unpack_from("<Q", image, field)
        struct.pack_into("<Q", image, field, offset + 4096 * (offset >= 4096))
    target.write_bytes(image[:4096] + bytes(4096) + image[4096:])
    return target


def test_offsets_go_through_the_segments_of_the_file_that_ran(symd, app, tmp_path):
    patched = with_page_inserted(app.path, tmp_path / "app")
    symd.run("cache", "add", app.path)
    offset = app.at["leaf"] - BASE + 4096
    assert "leaf" in symd("lookup", "--offset", patched, hex(offset))
    recording = app.recording(patched, shift=4096, build_id=app.id)
    recording.sample(app.start["leaf"], *app.callers[1:])  # its caller is found in the code
    assert read(symd, recording).stacks == {WHOLE: 2}
    before = app.recording(patched, build_id=app.id).save(tmp_path / "before")
    assert read(symd, recording, before).stacks == {WHOLE: 3}
    patched.unlink()
    assert read(symd, recording).stacks == {WHOLE: 2}
    symd.run("pack", symd.home / "perf.data", "-o", tmp_path / "pack")
    shutil.rmtree(symd.cache)
    assert read(symd, tmp_path / "pack").stacks == {WHOLE: 2}


def test_twins_under_one_build_id(symd, tmp_path):
    stale, fresh = (Chain(tmp_path / name, "-Wl,--build-id=0x0123456789abcdef", f"-Dother={name}",
                          f"-DROUNDS={rounds}") for name, rounds in (("stale", 5), ("fresh", 7)))
    address = hex(fresh.at["fresh"] - BASE)
    stripped = changed_copy(fresh.path, tmp_path / "stripped", "-g")
    run("objcopy", "--only-keep-debug", stale.path, tmp_path / "stale.debug")
    symd.run("cache", "add", changed_copy(stale.path, tmp_path / "bare", "-S"),
             tmp_path / "stale.debug")
    named = (fresh.path, "fresh"), (stripped, "fresh"), (tmp_path / "bare", "stale")
    for program, name in sorted(named * 2):  # the second time, a comparison may be remembered
        assert symd.run("addr2line", "-fe", program, address).stdout.split()[0] == name
    assert "different code" in symd.run("cache", "add", fresh.path, status=1).stderr
    recording = fresh.recording(stale.path, build_id=fresh.id)
    recording.sample(fresh.at["fresh"])
    assert "app;fresh" in read(symd, recording, fresh.path).stacks


def test_the_build_id_of_the_hosts_file_is_set_aside(symd, app, rebuilt):
    for recording in local_recording(), Recording():
        recording.list_build_id(rebuilt.path, rebuilt.id)
        app.recording(rebuilt.path, into=recording, inode=2)
        assert read(symd, recording).causes == ["ambiguous_path"]
        stacks, _, said = read(symd, recording, rebuilt.path, app.path)
        assert stacks == NAMED and f"{rebuilt.path}: not used" in said


def in_container(script):
    command = ["unshare", "--map-root-user", "--mount", "--pid", "--fork", "sh", "-c", script]
    if run(*command[:-1], "mount -t tmpfs none /tmp", status=None).returncode:
        pytest.skip("no small file system can be mounted here")
    return command


def test_a_container_that_has_ended(symd, perf, app, tmp_path):
    host = Chain(tmp_path / "bin/app", "-DPADDING=37", "-Dleaf=host_only")
    perf.record(tmp_path / "perf.data", *USER_CHAINS, *perf.without_ids, *in_container(
        f"mount -t tmpfs none bin && cp {app.path} bin && {host.path}"))
    reading = read(symd, tmp_path / "perf.data")
    assert "ambiguous_path" in reading.causes and "host_only" not in "".join(reading.stacks)
    assert hottest(read(symd, tmp_path / "perf.data", app.path)).endswith(WHOLE[3:])


def innermost_process(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return innermost_process(int(children[0])) if children else pid


def waiting(command, **options):
    """Runs it until it has printed a line. It ends with its input."""
    process = subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE, **options)
    assert process.stdout.readline()
    return process


@pytest.mark.parametrize("has_id", [False, True])
def test_a_process_that_still_runs_leads_to_its_file(symd, app, runtime, tmp_path, has_id):
    (tmp_path / "bin").mkdir()
    contained = in_container(f"mount -t tmpfs none bin && cp {app.path} bin && exec bin/app wait")
    for command in contained, [runtime, "memfd", app.path, "wait"]:
        with waiting(command, cwd=tmp_path) as process:
            pid = innermost_process(process.pid)
            program = Path(f"/proc/{pid}/exe")
            recording = local_recording()
            recording.comm("app", pid)
            app.map(recording, os.readlink(program), pid=pid, inode=program.stat().st_ino,
                    build_id=has_id and app.id)
            recording.sample(app.at["leaf"], *app.callers, pid=pid)
            assert read(symd, recording) == (NAMED, [], "")
        assert read(symd, recording).causes


def test_a_perf_map_from_a_pid_namespace(symd, perf, runtime, tmp_path):
    perf.record(tmp_path / "perf.data", *USER_CHAINS, *in_container(f"exec {runtime} map"))
    (tmp_path / "perf-2.map").write_text("10000 80 elsewhere\n")
    reading = read(symd, tmp_path / "perf.data", *tmp_path.glob("*.map"))
    assert hottest(reading).endswith(";generated")
    assert "perf-1.map: taken to be the map of process" in reading.said
    assert "perf-2.map: not used" in reading.said


def test_the_perf_map_of_a_container_that_still_runs(symd, runtime):
    with waiting(in_container("mount -t tmpfs none /tmp && exec ./runtime map wait"),
                 cwd=runtime.parent) as process:
        pid = innermost_process(process.pid)
        address = int(Path(f"/proc/{pid}/root/tmp/perf-1.map").read_text().split()[0], 16)
        recording = local_recording()
        recording.mmap("//anon", address, 4096, pid=pid, time=0)
        recording.sample(address + 9, pid=pid)
        assert read(symd, recording).stacks == {f":{pid};generated": 1}


def test_a_later_hard_link_is_no_change(symd, app, rebuilt, tmp_path):
    program = Path(shutil.copy(app.path, tmp_path))
    recordings = [app.recording(program, depth, local_recording(), inode=program.stat().st_ino)
                  .save(tmp_path / f"{depth}.data") for depth in (0, 3)]
    time.sleep(0.05)  # past the kernel's coarse clock
    os.link(program, tmp_path / "as-cargo-does")
    assert [read(symd, path).causes for path in recordings] == [["no_build_id_changed"], []]
    entry = Path(f"{symd.home}/.debug{program}/{app.id}")
    entry.mkdir(parents=True)
    os.link(program, entry / "elf")
    assert read(symd, recordings[0]).stacks == {"app;leaf": 1}
    times = program.stat()
    program.write_bytes(rebuilt.path.read_bytes())
    os.utime(program, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert [read(symd, path).causes for path in recordings] == [["no_build_id_changed"]] * 2


def test_a_second_recording_leaves_the_first_its_names(symd, tmp_path):
    perf, program = Perf(symd.home), Chain(tmp_path / "app", "-static").path
    perf.record(tmp_path / "first", "-z", "-e", "cpu-clock:u", program)
    perf.record(tmp_path / "second", "--buildid-all", "-e", "cpu-clock:u", program)
    assert hottest(read(symd, tmp_path / "first")) == "app;leaf"


def test_remapped_code_and_a_memfd_as_perf_records_them(symd, perf, app, runtime, tmp_path):
    perf.record(tmp_path / "remapped", *USER_CHAINS, runtime, "remap")
    assert hottest(read(symd, tmp_path / "remapped")).endswith(";main;run;spin")
    perf.record(tmp_path / "memfd", *USER_CHAINS, "-z", runtime, "memfd", app.path)
    assert "generated" not in read(symd, tmp_path / "memfd").said
    assert hottest(read(symd, tmp_path / "memfd", app.path)).endswith(WHOLE[3:])


@pytest.mark.parametrize("hole", [0, 1, 2])
def test_code_that_was_remapped_before_the_recording(symd, tmp_path, hole):
    build = Chain(tmp_path / "app", f"-DPADDING={4096 * hole}")
    recording = Recording()
    recording.comm("app")
    for page in range(hole + 1 + (hole < 2)):
        offset = 0x1000 * (page + 1)
        path = "/anon_hugepage (deleted)" if page == hole else build.path
        recording.mmap(path, BASE + offset, 0x1000, offset * (page != hole), time=0,
                       build_id=page != hole and build.id)
    recording.sample(build.at["leaf"], *build.callers)
    assert read(symd, recording) == (NAMED, [], "")


def test_generated_code_where_a_library_was(symd, app, tmp_path):
    recording = Recording()
    recording.mmap("/bin/program", 0x1000, 0x1000)
    app.recording(into=recording, build_id=app.id)
    recording.mmap("//anon", BASE + 0x1000, 0x1000)
    recording.sample(app.at["leaf"])
    (tmp_path / "perf-1.map").write_text(f"{BASE + 0x1000:x} 1000 generated\n")
    assert read(symd, recording, tmp_path / "perf-1.map").stacks == {WHOLE: 1, "app;generated": 1}


def test_a_shared_memfd_holds_generated_code(symd, tmp_path):
    recording = Recording()
    recording.mmap("/memfd:doublemapper (deleted)", 0x10000, 0x1000, 0x5000, is_shared=True)
    recording.sample(0x10010)
    (tmp_path / "perf-1.map").write_text("10000 20 generated\n")
    assert read(symd, recording, tmp_path / "perf-1.map").stacks == {":1;generated": 1}
