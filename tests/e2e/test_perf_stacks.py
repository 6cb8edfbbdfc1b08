"""Whole stacks from recordings by the real perf: stack dumps, and callers that a leaf hides."""
import functools
import re
import shutil
from collections import Counter

import pytest

from support import corpus
from support.perf_data import parse_folded
from support.process import run
from support.recording import Perf, parse_script

DUMPS = ("--call-graph", "dwarf,16384", "-m", "8M")
# The loader's samples are not under main, and their number varies with the machine.
AFTER_LOADING = (*DUMPS, "--delay", "50")


@pytest.fixture(scope="module")
def perf(tmp_path_factory):
    return Perf(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def record(perf, tmp_path_factory):
    @functools.cache
    def record(variant, options, *arguments):
        path = tmp_path_factory.mktemp("stacks") / "perf.data"
        perf.record(path, *options, corpus.build(variant).resolve(), *arguments)
        return path
    return record


def stacks(symd, *arguments):
    return parse_folded(symd.run("perf", "-f", "folded", *arguments).stdout)


def count(folded, pattern):
    return sum(samples for stack, samples in folded.items() if re.search(pattern, stack))


def real_frames(sample, program):
    return [frame for frame in sample.frames if frame.module == str(program)]


@pytest.mark.parametrize("variant, arguments, main", [
    ("callers-eh-frame", (), ";main(;|$)"),
    ("callers-debug-frame", (), ";main(;|$)"),
    ("tally-without-frame-pointers", ("0.7", "1"), ";tally::main(;|$)"),
])
def test_a_build_without_frame_pointers_unwinds_to_main(symd, record, variant, arguments, main):
    folded = stacks(symd, record(variant, AFTER_LOADING, *arguments))
    assert count(folded, main) >= 0.97 * count(folded, "") > 50


def compare_with_perf(symd, perf, program, path):
    """How many stacks perf unwound to their end, all of which are ours too; and of how many."""
    ours = parse_script(symd.run("perf", "-f", "script", path).stdout)
    theirs = perf.script(path)
    assert [sample.time for sample in ours] == [sample.time for sample in theirs]
    whole = 0
    for mine, other in zip(ours, theirs):
        # perf gives up in epilogues, and shows a return address less one.
        expected = real_frames(other, program)
        if expected and expected[-1].name == "_start":
            whole += 1
            for a, b in zip(real_frames(mine, program), expected, strict=True):
                assert a.address - b.address in (0, 1), (mine, other)
    return whole, len(ours)


@pytest.mark.parametrize("variant, arguments", [
    ("callers-eh-frame", ()), ("tally-without-frame-pointers", ("0.7", "1"))])
def test_unwinding_agrees_with_perf(symd, perf, record, tmp_path, variant, arguments):
    if perf.release >= (7, 0) and variant.startswith("tally"):
        pytest.skip("this perf does not unwind this program as far as _start")
    program, path = corpus.build(variant).resolve(), record(variant, AFTER_LOADING, *arguments)
    whole, wanted = compare_with_perf(symd, perf, program, path)
    # How often perf gives up depends on the processor.
    for attempt in range(4):
        if whole < 0.8 * wanted:
            path = tmp_path / f"{attempt}.data"
            perf.record(path, *AFTER_LOADING, program, *arguments)
            whole += compare_with_perf(symd, perf, program, path)[0]
    assert whole >= 0.8 * wanted > 50


@pytest.mark.parametrize("variant", ["callers-eh-frame", "callers-debug-frame"])
def test_hard_frames(symd, record, variant):
    recording = record(variant, AFTER_LOADING)
    folded = stacks(symd, recording)
    for leaf, path in [(";realigned;spin", ";main(;recurse){6};realigned;spin"),
                       (";on_signal", ";main;.*raise;.*;__restore_rt;on_signal"),
                       (";compare", ";main;.*qsort.*;compare"),
                       (";read_clock;", ";main;read_clock;")]:
        assert count(folded, f"(?=.*{leaf})^program;_start;.*{path}") == count(folded, leaf) > 0
    samples = parse_script(symd.run("perf", "-f", "script", recording).stdout)
    assert {x.frames[-1].name for x in samples if x.frames[0].module == "[vdso]"} == {"_start"}


def test_files_may_come_after_the_recording_and_in_parts(symd, perf, tmp_path):
    program = shutil.copy(corpus.build("callers-debug-frame"), tmp_path / "app")
    perf.record(tmp_path / "perf.data", *DUMPS, "-z", "--buildid-mmap", program)
    folded = stacks(symd, tmp_path / "perf.data")
    run("objcopy", "--only-keep-debug", "--compress-debug-sections=zstd", "app", "debug",
        cwd=tmp_path)
    run("strip", "app", "-o", "stripped", cwd=tmp_path)
    shutil.copy(corpus.build("callers-eh-frame"), program)
    result = symd.run("perf", "-f", "folded", cwd=tmp_path)
    assert "stacks end early in app, whose unwind tables were not found" in result.stderr
    assert not re.search(r"app\+0x\w+;app\+0x", result.stdout)
    assert stacks(symd, *(tmp_path / x for x in ("perf.data", "stripped", "debug"))) == folded
    assert count(folded, ";main;recurse") > 0


def test_dumps_that_are_too_small(symd, record):
    result = symd.run("perf", record("callers-eh-frame", ("--call-graph", "dwarf,64")))
    assert re.search("deeper than their dump.*--call-graph dwarf,8192", result.stderr)


def callers_of_memmove(folded):
    callers = Counter()
    for stack, samples in folded.items():
        if found := re.search(r";main;(.*?);__mem(move|cpy)", stack):
            callers[found[1]] += samples
    return callers


@pytest.mark.parametrize("variant", ["callers", "callers-got", "callers-got-no-pie"])
def test_memmove_appears_under_its_true_caller_only_where_that_is_proven(symd, record, variant):
    path = record(variant, ("-g",), "copy")
    recorded = callers_of_memmove(stacks(symd, path, "--no-repair"))
    assert set(recorded) == {"directly", "indirectly", "by_tail_call", "by_cold_part"}
    recorded["directly;true_caller"] = recorded.pop("directly")
    assert callers_of_memmove(stacks(symd, path)) == recorded


def test_unwound_stacks_get_no_repair(symd, record):
    path = record("callers", DUMPS, "copy")
    assert set(callers_of_memmove(stacks(symd, path))) == {
        "directly;true_caller", "indirectly;called_by_pointer", "by_tail_call;jumped_to",
        "by_cold_part;unlikely"}
    assert "(inferred)" not in symd.run("perf", "-f", "script", path).stdout


def test_an_inferred_caller_is_marked(symd, record):
    path = record("callers", ("-g",), "copy")

    def output(name, *options):
        return symd.run("perf", "-f", name, path, *options, stdin=b"").stdout

    inferred = output("script").count(b" true_caller+0x0 (inferred)\n")
    assert inferred >= callers_of_memmove(stacks(symd, path))["directly;true_caller"] > 0
    assert re.search(rb"true_caller\n.*, inferred in [1-9]\d*% of them", output("flamegraph"))
