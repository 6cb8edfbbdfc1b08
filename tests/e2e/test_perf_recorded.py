"""symd perf on recordings made by the real perf, against perf script and llvm-symbolizer."""
import functools
import json
import os
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from support import corpus
from support.perf_data import parse_folded
from support.process import run
from support.recording import CURRENT_PERF, Perf, build_tasks, code_segment_of, parse_script


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("recorded")


@pytest.fixture(scope="module")
def perf(folder):
    return Perf(folder)


@pytest.fixture(scope="module")
def tally():
    return corpus.build("tally").resolve()


@pytest.fixture(scope="module")
def archived(perf, folder):
    """A recording and its archive, which is small, of a program that is gone."""
    program = build_tasks(folder / "gone", "-static")
    pid = perf.record(folder / "perf.data", "-e", "cpu-clock:u", "-g", "--buildid-all",
                      program).split()[-1]
    Path(f"/tmp/perf-{pid}.map").unlink()
    perf.run("archive", cwd=folder)
    program.unlink()
    return folder / "perf.data", folder / "perf.data.tar.bz2"


def script(symd, *arguments):
    return parse_script(symd.run("perf", "-f", "script", "--names=raw", "--no-repair",
                                 *arguments).stdout)


def stacks(symd, *arguments, **options):
    return parse_folded(symd.run("perf", "-f", "folded", *arguments, **options).stdout)


def count(folded, part):
    return sum(samples for stack, samples in folded.items() if part in stack)


@functools.cache
def code_pages(module):
    if not os.path.isfile(module):
        return range(2**64 if module in ("[kernel.kallsyms]", "[vdso]") else 0)
    offset, _, size = code_segment_of(module)
    return range(offset & -4096, offset + size + 4095 & -4096)


def places(sample):
    """The frames that perf shows, with each run of junk as one."""
    kept = []
    for frame in sample.frames:
        is_junk = frame.address not in code_pages(frame.module)
        if frame.module != "inlined" and not (is_junk and kept[-1:] == [None]):
            kept.append(None if is_junk else frame)
    return kept


def assert_same_as_perf(ours, theirs, program):
    def key(sample):
        return sample.time, sample.tid, sample.period

    assert len(ours) == len(theirs) > 50
    assert [sample.time for sample in ours] == sorted((sample.time for sample in ours), key=float)
    named = 0
    for mine, other in zip(sorted(ours, key=key), sorted(theirs, key=key)):
        assert mine[:5] == other[:5]
        # perf drops a whole chain if some junk in it looks like a marker.
        if None in places(mine) and not other.frames:
            continue
        for depth, (a, b) in enumerate(zip(places(mine), places(other), strict=True)):
            assert (a and (a.address, a.module)) == (b and (b.address, b.module))
            # perf looks a return address up as it is, and so names the function after a last call.
            if not a or b.name == "[unknown]" or (depth and b.offset == 0):
                continue
            if a.module == str(program) and not a.name.endswith("@plt"):
                assert a.name.split(".llvm.")[0] == b.name.split(".llvm.")[0]
                assert a.offset == b.offset
                named += 1
            elif a.module == "[kernel.kallsyms]":  # by its start, since many have aliases
                assert a.name != "[unknown]" and a.offset == b.offset
    assert named > 50


VARIANTS = {
    "plain": [],
    "compressed": ["-z"],
    "level 22": ["--compression-level=22"],
    "threads": ["--threads"],
    "compressed threads": ["--threads", "-z"],
    "ids in mappings": ["--buildid-mmap"],
    "no ids": ["-B"],
    "many fields": ["-d", "--sample-cpu", "-W", "-R", "--user-regs", "-I", "--phys-data",
                    "--all-cgroups", "--switch-events", "--namespaces", "-k", "monotonic"],
    "two events": ["-e", "cpu-clock,task-clock"],
    "group": ["-e", "{cpu-clock,task-clock}:S", "--no-inherit"],
    "pipe": [],
}


@pytest.fixture(scope="module", params=[*VARIANTS, "current plain", "current compressed threads",
                                        "current pipe"])
def variant(request, perf, tally, folder):
    path, name = folder / request.param.replace(" ", "-"), request.param.removeprefix("current ")
    perf = perf if name == request.param else Perf(folder, CURRENT_PERF)
    arguments = ["-g", *VARIANTS[name], tally, "0.15"]
    if name == "pipe":
        path.write_bytes(perf.run(*perf.record_command("-o", "-", *arguments), stdin=b"").stdout)
    else:
        perf.record(path, *arguments)
    return path, perf.script(path)


def test_samples_and_frames_equal_perf_scripts(symd, variant, tally):
    path, theirs = variant
    for event in {sample.event for sample in theirs}:
        assert_same_as_perf(script(symd, path, "--event", event),
                            [sample for sample in theirs if sample.event == event], tally)


def test_inlined_frames_equal_llvm_symbolizers(symd, perf, tally, tmp_path):
    perf.record(tmp_path / "perf.data", "-g", tally, "0.3")
    offset, address, _ = code_segment_of(tally)
    chains = {}
    for sample in script(symd, tmp_path / "perf.data"):
        names, is_return = [], False
        for frame in sample.frames:
            names.append(frame.name)
            if frame.module == str(tally):
                chains[frame.address - offset + address - is_return] = names[:-1]
            if frame.module != "inlined":
                names, is_return = [], frame.module != "[kernel.kallsyms]"
    answers = run("llvm-symbolizer-19", "--no-demangle", "--output-style=JSON", "--obj", tally,
                  stdin="".join(f"{address:#x}\n" for address in chains)).stdout.splitlines()
    expected = [[frame["FunctionName"] for frame in json.loads(x)["Symbol"][:-1]] for x in answers]
    assert list(chains.values()) == expected
    assert sum(map(bool, expected)) > 30
    folded = stacks(symd, cwd=tmp_path)
    assert count(folded, "tally::make_text;tally::push_word;") > 0
    assert {stack.split(";")[0] for stack in folded} >= {"tally", "helper"}


def test_fork_exec_vdso_and_generated_code(symd, perf, tmp_path):
    program = build_tasks(tmp_path / "tasks")
    pid = perf.record(tmp_path / "perf.data", "-g", program).split()[-1]
    try:
        folded, samples = stacks(symd, cwd=tmp_path), script(symd, tmp_path / "perf.data")
    finally:
        Path(f"/tmp/perf-{pid}.map").unlink()
    for part in ";in_child;count_down", ";after_exec;count_down", ";generated code":
        assert count(folded, part) > 20, part
    in_vdso = Counter(s.frames[0].name for s in samples if s.frames[0].module == "[vdso]")
    assert any("time" in name for name in in_vdso), in_vdso


def test_without_call_chains_and_merged(symd, perf, tally, tmp_path):
    parts = [tmp_path / f"perf.data.{index}" for index in range(2)]
    for part in parts:
        perf.record(part, tally, "0.1")
    first, second = (Counter(stacks(symd, part)) for part in parts)
    assert stacks(symd, *parts) == first + second
    assert count(first, "tally::push_word") > 0
    assert sum(first.values()) == len(perf.run("script", "-i", parts[0]).stdout.splitlines())


@pytest.mark.parametrize("how", ["rebuilt", "overwritten"])
def test_a_changed_binary_gives_no_wrong_names(symd, perf, tmp_path, how):
    program = build_tasks(tmp_path / "tasks")
    perf.record(tmp_path / "perf.data", "-g", "-z", *perf.without_ids, program, "again")
    assert count(stacks(symd, cwd=tmp_path), "after_exec") > 20
    other = build_tasks(tmp_path / "other", "-Dafter_exec=wrong_name")
    if how == "rebuilt":
        other.rename(program)
    else:
        times = program.stat()
        program.write_bytes(other.read_bytes())
        os.utime(program, ns=(times.st_atime_ns, times.st_mtime_ns))
    result = symd.run("perf", "-f", "folded", cwd=tmp_path)
    assert "wrong_name" not in result.stdout and ";tasks+0x" in result.stdout
    assert "unresolved: tasks (" in result.stderr and "--trust-paths" in result.stderr
    assert count(stacks(symd, "--trust-paths", cwd=tmp_path), "wrong_name") > 20


def test_a_killed_recording(symd, perf, tally, tmp_path):
    path = tmp_path / "perf.data"
    command = perf.record_command("-g", "-m", "4", "-o", path, tally, "30")
    with subprocess.Popen(["perf", *command], env=perf.env, start_new_session=True) as recorder:
        deadline = time.monotonic() + 30
        while (not path.exists() or path.stat().st_size < 50000) and time.monotonic() < deadline:
            time.sleep(0.02)
        os.killpg(recorder.pid, signal.SIGKILL)
    result = symd.run("perf", "-f", "folded", path)
    assert "perf was killed" in result.stderr
    assert count(parse_folded(result.stdout), "tally::work") > 50


def test_the_archive_beside_a_recording_is_used_and_kept(symd, archived, tmp_path):
    recording, _ = archived
    alone = shutil.copy(recording, tmp_path)
    assert "unresolved: gone (" in symd.run("perf", alone).stderr
    folded = stacks(symd, cwd=recording.parent)
    assert count(folded, ";in_child;count_down") > 20
    assert stacks(symd, alone) == folded


@pytest.mark.parametrize("all_in_one", [False, True])
def test_an_archive_is_unpacked_again_only_if_the_cache_lost_something(symd, archived, tmp_path,
                                                                       all_in_one):
    inputs = archived
    if all_in_one:
        run("tar", "cf", tmp_path / "all", "-C", archived[0].parent, *(x.name for x in archived))
        inputs = [tmp_path / "all"]
    folded = stacks(symd, *inputs)
    (entry,) = (name.parent for name in symd.cache.glob("*/name") if name.read_text() == "gone")
    os.utime(entry / "name", (0, 0))  # an import would count as a use, and touch it
    assert stacks(symd, *inputs) == folded and (entry / "name").stat().st_mtime == 0
    shutil.rmtree(entry)
    assert stacks(symd, *inputs) == folded and entry.exists()
    symd("cache", "check")


@pytest.mark.parametrize("packing", [
    "cp $R a; cp $A b", "cp $R b; cp $A a", "gzip <$R >a; cp $A b", "zstd <$R >a; cp $A b",
    "xz <$R >a; cp $A b", "zip -qj a.zip $R $A; mv a.zip a", "tar cf a $A $R 2>&1",
    "mkdir d; cp $R d; cp $A d/perf.symbols.tar.bz2; tar cjf a -C d .; rm -r d",
    "mkdir d; gzip <$R >d/r.gz; tar xf $A -C d; tar czf a d; rm -r d",
])
def test_inputs_are_known_by_their_content(symd, archived, tmp_path, packing):
    work = tmp_path / "work"
    work.mkdir()
    run("sh", "-ec", packing, cwd=work, env={**os.environ, "R": archived[0], "A": archived[1]})
    folded = stacks(symd, *sorted(work.iterdir()))
    assert count(folded, ";in_child;count_down") > 20
    assert folded == stacks(symd, *archived)


def test_a_packed_folder_and_a_packed_pipe(symd, perf, tally, tmp_path):
    perf.record(tmp_path / "perf.data", "-g", "--threads", "--buildid-mmap", tally, "0.1")
    run("tar", "czf", "packed", "perf.data", cwd=tmp_path)
    folded = stacks(symd, cwd=tmp_path)
    for name in "packed", "perf.data/data", ".":
        assert stacks(symd, tmp_path / name) == folded
    piped = symd.run("perf", "-f", "folded", stdin=(tmp_path / "packed").read_bytes()).stdout
    assert parse_folded(piped.decode()) == folded
