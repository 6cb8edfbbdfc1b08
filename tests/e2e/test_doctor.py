"""symd doctor names each fault, and finds none in a good build or recording."""
import functools
import json
import shutil

import pytest

from support import CORPUS, corpus
from support import perf_data as data
from support.perf_data import Recording, named_code
from support.process import run
from support.recording import Perf, code_segment_of

GOOD = ["-O2", "-g", "-fno-omit-frame-pointer", "-Wl,--build-id"]


def examine(symd, *arguments):
    """The problems by their codes, and the codes of the notes."""
    result = symd.run("doctor", "--json", *arguments, status=None)
    report = json.loads(result.stdout)
    problems = [x for x in report["findings"] if x["severity"] == "problem"]
    assert report["problems"] == len(problems) and result.returncode == bool(problems)
    return ({x["code"]: x for x in problems},
            [x["code"] for x in report["findings"] if x["severity"] == "note"])


def problems(symd, *arguments):
    return examine(symd, *arguments)[0]


def closing(symd, *arguments):
    """The problems with which a report ends."""
    return json.loads(symd.run("perf", "-f", "json", *arguments).stdout)["problems"]


def sample_count(symd, path):
    return json.loads(symd.run("perf", "--stats", path).stdout)["sample_records"]


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    @functools.cache
    def build(source, *flags):
        folder = tmp_path_factory.mktemp("build")
        compiler = ["rustc", "--edition=2021", "-O"] if source.endswith(".rs") else ["gcc", *GOOD]
        run(*compiler, *flags, CORPUS / "perf" / source, "-o", "app", cwd=folder)
        for split in folder.glob("*.dwo"):
            split.unlink()
        return folder / "app"
    return build


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    perf = Perf(tmp_path_factory.mktemp("home"))

    @functools.cache
    def record(*arguments):
        path = tmp_path_factory.mktemp("recording") / "perf.data"
        for _ in range(5):  # the kernel drops samples now and then, which would be a finding
            perf.record(path, *arguments)
            if "LOST" not in perf.run("report", "--stats", "-i", path).stdout:
                break
        return path
    return record


@pytest.mark.parametrize("flags, code, fix", [
    (["-g0"], "no_debug_info", "build with -g"),
    (["-s"], "stripped", "do not strip"),
    (["-Wl,--build-id=none"], "no_build_id", "-Wl,--build-id"),
    (["-gsplit-dwarf"], "split_dwarf_missing", ".dwo"),
    (["-fomit-frame-pointer"], "no_frame_pointers", "-fno-omit-frame-pointer"),
])
def test_each_fault_of_a_c_build_alone(symd, build, flags, code, fix):
    found = problems(symd, build("callers.c", *flags))
    assert list(found) == [code] and fix in found[code]["fix"]
    assert not symd.cache.exists()


def test_a_rust_build_is_judged_apart_from_its_standard_library(symd, build):
    found = problems(symd, build("tally.rs", "-Cforce-frame-pointers=no",
                                 "-Clink-arg=-Wl,--build-id=none"))
    assert set(found) == {"no_debug_info", "no_frame_pointers", "no_build_id"}
    assert "[profile.release]" in found["no_debug_info"]["fix"]
    assert "force-frame-pointers=yes" in found["no_frame_pointers"]["fix"]
    run("strip", "-g", build("tally.rs", "-Cforce-frame-pointers=no",
                             "-Clink-arg=-Wl,--build-id=none"), "-o", symd.home / "as-cargo-does")
    assert set(problems(symd, symd.home / "as-cargo-does")) == set(found)
    assert list(problems(symd, corpus.build("tally-without-frame-pointers"))) == [
        "no_frame_pointers"]


def test_good_builds_and_recordings(symd, build, record, tmp_path):
    tally = corpus.build("tally").resolve()
    for program in tally, build("callers.c"), build("callers.c", "-static"):
        assert symd("doctor", program) == "No problems found.\n"
    good = record("-e", "cpu-clock:u", "-g", tally, 0.3)
    assert examine(symd, good) == ({}, []) and closing(symd, good) == []
    dumps = record("-e", "cpu-clock:u", "--call-graph", "dwarf", "-m", "8M",
                   build("callers.c", "-fomit-frame-pointer"))
    assert problems(symd, dumps) == {} and closing(symd, dumps) == []


def test_debug_information_counts_wherever_it_is_found(symd, build, tmp_path):
    program = shutil.copy(build("callers.c"), tmp_path / "app")
    (tmp_path / "debug").mkdir()
    run("objcopy", "--only-keep-debug", program, tmp_path / "debug/app.debug")
    run("strip", program)
    assert list(problems(symd, program)) == ["stripped"]
    assert examine(symd, program, "--debug-dir", tmp_path / "debug") == ({}, [])
    assert examine(symd, tmp_path / "debug/app.debug") == ({}, ["frame_pointers_unknown"])


def test_a_kernel_with_tables_of_its_own_needs_no_frame_pointers(symd, build, tmp_path):
    run("objcopy", "--add-section", f".orc_unwind={CORPUS}/perf/idle.c",
        build("callers.c", "-fomit-frame-pointer"), tmp_path / "vmlinux")
    assert examine(symd, tmp_path / "vmlinux") == ({}, [])


def test_chains(symd, build, record):
    def found(*arguments):
        return problems(symd, record("-e", "cpu-clock:u", *arguments))

    without = build("callers.c", "-fomit-frame-pointer")
    assert set(found("-g", without)) == {"no_frame_pointers", "broken_chains"}
    assert "dwarf,65528" in found("--call-graph", "dwarf,64", without)["broken_chains"]["fix"]
    assert list(found(without)) == ["no_call_chains"]


@pytest.mark.parametrize("flag, gist", [
    ("-fomit-frame-pointer", "app has no frame pointers, so totals are wrong"),
    ("-g0", "app has no source lines or inlined calls"),
    ("-s", "app is stripped"),
])
def test_a_report_ends_with_the_fault_of_its_program(symd, build, record, flag, gist):
    path = record("-e", "cpu-clock:u", "-g", build("callers.c", flag))
    assert any(line.startswith(gist) for line in closing(symd, path))


def test_a_compressed_recording_until_it_is_packed(symd, build, record, tmp_path):
    arguments = "-e", "cpu-clock:u", "-g", "-z", build("callers.c"), "copy"
    found = problems(symd, record(*arguments))
    assert list(found) == ["recording_without_build_ids"]
    assert "compressed" in found["recording_without_build_ids"]["message"]
    assert problems(symd, record("--buildid-mmap", *arguments)) == {}
    symd.run("pack", record(*arguments), "-o", tmp_path / "pack")
    assert problems(symd, tmp_path / "pack") == {}


def test_a_loop_that_the_optimizer_removed(symd, build, record):
    path = record("-F", "20000", "-g", build("idle.c"))
    found = problems(symd, path)
    if sample_count(symd, path) >= 100:
        pytest.skip("this machine takes over 5 ms to start a program")
    assert "optimizer" in found["too_short"]["fix"] and "loader" in found["too_short"]["message"]
    report = symd.run("perf", path)
    assert "optimizer" in report.stdout and "frame pointers" not in report.stdout + report.stderr


def sound_recording(folder, samples=200):
    recording = Recording()
    addresses, perf_map = named_code(recording, folder, "work", "main")
    for _ in range(samples):
        recording.sample(*addresses)
    return recording, perf_map


def lose(count):
    return lambda recording: recording.note(2, recording.words(100, count))


def hide_kernel(recording):
    recording.kernel_mmap("[kernel.kallsyms]_text", 0, 0)
    recording.sample(0xffffffffa3000000, mode=data.KERNEL)


def run_absent_build(recording):
    recording.mmap("/absent", 0x50000, 0x1000, build_id="ab" * 20)
    for _ in range(10):
        recording.sample(0x50010)


def recurse(recording):
    for _ in range(200):
        recording.sample(*[0x10010] * 127)


@pytest.mark.parametrize("samples, harm, code, fix", [
    (200, lose(50), "lost_samples", "-m"),
    (200, hide_kernel, "kernel_hidden", "kptr_restrict=0"),
    (200, run_absent_build, "not_found", "add the file"),
    (200, recurse, "broken_chains", "perf_event_max_stack"),
    (31, Recording.end_round, "too_short", "-F"),
    (0, Recording.end_round, "no_samples", "cpu-clock"),
])
def test_each_fault_of_a_recording_alone(symd, tmp_path, samples, harm, code, fix):
    recording, perf_map = sound_recording(tmp_path, samples)
    harm(recording)
    inputs = recording.save(tmp_path / "perf.data"), perf_map
    found = problems(symd, *inputs)
    assert list(found) == [code] and fix in found[code]["fix"]
    assert not samples or len(closing(symd, *inputs)) == 1


def test_every_report_ends_with_the_two_worst_problems(symd, tmp_path):
    recording, perf_map = sound_recording(tmp_path)
    inputs = recording.save(tmp_path / "perf.data"), perf_map
    assert "Problem" not in symd("perf", *inputs)
    for harm in lose(50), recurse, hide_kernel:
        harm(recording)
    recording.save(inputs[0])
    for view in [], ["-f", "tree"], ["--by", "line"], ["--callers", "work"]:
        *_, first, second = symd.run("perf", *view, *inputs,
                                     env={"COLUMNS": 200}).stdout.splitlines()
        assert first.startswith("Problem: 50% of call chains break")
        assert second.startswith("Problem: perf lost") and "(1 more in 'symd doctor')" in second
    assert "Problem" not in symd.run("perf", "-f", "folded", *inputs).stdout


@pytest.mark.parametrize("absent, is_told", [(1, False), (3, True)])
def test_a_module_under_a_thousandth_gets_no_warning(symd, tmp_path, absent, is_told):
    recording, perf_map = sound_recording(tmp_path, 2000)
    recording.mmap("/absent", 0x50000, 0x1000, build_id="ab" * 20)
    for _ in range(absent):
        recording.sample(0x50010)
    result = symd.run("perf", recording.save(tmp_path / "perf.data"), perf_map)
    assert ("absent" in result.stderr) == is_told and "Problem" not in result.stdout


@pytest.mark.parametrize("flag", ["-g", "-s"])
def test_chains_that_break_in_a_library_from_5_percent(symd, tmp_path, flag):
    library = tmp_path / "liballoc.so.1"
    run("gcc", flag, "-shared", "-Wl,--build-id", "-xc", "-", "-o", library,
        stdin="static int inner(void) { return 1; } int outer(void) { return inner(); }")
    offset, address, size = code_segment_of(library)
    outer = int(run("nm", "-D", library).stdout.split(" T outer")[0].split()[-1], 16)

    def found(broken):
        recording, perf_map = sound_recording(tmp_path, 200 - broken)
        recording.mmap(library, 0x500000 + address, size, offset, build_id=corpus.build_id(library))
        for _ in range(broken):
            recording.sample(0x500000 + outer - 3, 0x20)
        return problems(symd, recording.save(tmp_path / "perf.data"), perf_map)

    assert "broken_chains" not in found(9)
    finding = found(11)["broken_chains"]
    assert "5.5%" in finding["message"] and "in liballoc.so.1" in finding["message"]
    assert "--call-graph dwarf" in finding["fix"]


def test_a_library_of_the_toolchain_is_not_for_cargo_to_mend(symd, build, tmp_path):
    library = shutil.copy(build("callers.c", "-g0"), tmp_path / "librustc_driver-0123abcd.so")
    assert "comes with Rust" in problems(symd, library)["no_debug_info"]["fix"]


def test_each_input_is_named_with_its_own_faults(symd, build, tmp_path):
    recording, perf_map = sound_recording(tmp_path)
    lose(1)(recording)
    whole, cut, program = recording.save(tmp_path / "a"), tmp_path / "b", build("callers.c", "-g0")
    assert examine(symd, whole, perf_map) == ({}, ["lost_samples"])
    cut.write_bytes(whole.read_bytes()[:3000])
    found = problems(symd, whole, cut, perf_map, program, "absent")
    assert {code: finding["subject"] for code, finding in found.items()} == {
        "incomplete": str(cut), "too_short": str(cut), "no_debug_info": str(program),
        "bad_input": "absent"}


def test_a_bad_input_is_told_once_and_under_its_own_name(symd, tmp_path):
    whole, empty = sound_recording(tmp_path)[0].save(tmp_path / "a"), tmp_path / "a b"
    empty.touch()
    assert problems(symd, whole, empty)["bad_input"] == {
        "severity": "problem", "code": "bad_input", "subject": str(empty), "message": "is empty",
        "fix": "check the command that wrote it"}
    result = symd.run("doctor", empty, status=1)
    assert "is empty" in result.stderr and result.stdout == "1 problem found.\n"


def test_the_text_fits_the_terminal_and_stays_text(symd, build, tmp_path):
    shutil.copy(build("callers.c", "-g0"), tmp_path / "a\x1b\npp")
    result = symd.run("doctor", "a\x1b\npp", env={"COLUMNS": 60}, cwd=tmp_path, status=1)
    assert result.stdout == """\
a??pp
  problem: no debug information, so there will be no source
           lines, and inlined functions will count as their
           callers
  fix:     build with -g; the code is no slower

1 problem found.
"""
