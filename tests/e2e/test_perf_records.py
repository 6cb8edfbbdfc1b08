"""symd perf on recordings that the tests write: every layout of records, and damage to them."""
import json
import random
import sys

import pytest

from support import BUILD
from support import perf_data as data
from support.perf_data import CAPTURES, Recording, named_code, parse_folded
from support.process import run
from support.recording import parse_script

IN_BPF = 0xffffffffc0000010


def folded(symd, recording, *arguments):
    result = symd.run("perf", "-f", "folded", "-", *arguments, stdin=recording.as_file())
    return parse_folded(result.stdout.decode())


def stats(symd, recording, *arguments):
    result = symd.run("perf", "--stats", "-", *arguments, stdin=recording.as_pipe())
    return json.loads(result.stdout)


def test_public_captures(symd):
    if not (CAPTURES / "expected.tsv").exists():
        pytest.skip("no public captures: set SYMD_CAPTURES to a folder with expected.tsv")
    rows = [line.split("\t") for line in (CAPTURES / "expected.tsv").read_text().splitlines()[1:]]
    assert rows
    for name, count in rows:
        found = json.loads(symd.run("perf", "--stats", CAPTURES / name).stdout)
        assert (name, found["sample_records"], found["complete"]) == (name, int(count), True)
        assert sum(event["samples"] for event in found["events"]) == int(count)
        stacks = parse_folded(symd.run("perf", "-f", "folded", CAPTURES / name).stdout)
        assert sum(stacks.values()) == found["selected_samples"] > 0


def test_mappings_that_perf_left_out_are_reported(symd):
    recording = Recording()
    recording.mmap("//anon", 0x10000, 0x100, misc=data.USER | 1 << 12)
    recording.sample(0x10010)
    assert b"--proc-map-timeout" in symd.run("perf", "-", stdin=recording.as_file()).stderr


EVERY_FIELD = (1 << 25) - 1 & ~data.READ


@pytest.mark.parametrize("layout", [
    {}, {"order": ">"}, {"attribute_size": 64}, {"attribute_size": 200},
    {"fields": EVERY_FIELD}, {"fields": EVERY_FIELD & ~data.IDENTIFIER, "order": ">"},
    {"fields": data.TID | data.CALLCHAIN | data.IDENTIFIER},
], ids=str)
def test_layouts(symd, tmp_path, layout):
    recording = Recording(events=["cycles", "instructions"], **layout)
    (main, leaf), names = named_code(recording, tmp_path, "main", "leaf")
    recording.sample(leaf, main, tail=bytes(200))
    recording.raw(55, b"from a newer kernel.....")
    recording.raw(200, b"from a newer perf.......")
    recording.records.append(recording.framed(66, recording.pack("II", 24, 0)) + b"\xff" * 24)
    recording.records.append(recording.framed(71, recording.words(300000) * 5) + bytes(300000))
    recording.sample(main, event=1)
    recording.sample(leaf, main)
    for content in recording.as_file(), recording.as_pipe():
        result = symd.run("perf", "-f", "folded", "-e", "cycles", "-", names, stdin=content)
        assert result.stdout == b"app;main;leaf 2\n"
        assert not result.stderr
    assert folded(symd, recording, names, "--event", "instructions") == {"app;main": 1}


@pytest.mark.parametrize("kind", [81, 83])
def test_records_straddle_compressed_ones(symd, tmp_path, kind):
    recording = Recording()
    (main,), names = named_code(recording, tmp_path, "main")
    for _ in range(9000):
        recording.sample(main, time=recording.now - recording.now % 10**6 + 10**6)
    recording.compress(kind)
    assert folded(symd, recording, names) == {"app;main": 9000}


def test_records_are_put_in_time_order(symd):
    recording = Recording()
    recording.sample(0x1010, time=300)
    recording.sample(0x1010, time=150)
    recording.end_round()
    recording.mmap("/gone/second", 0x1000, 0x1000, time=200)
    recording.mmap("/gone/first", 0x1000, 0x1000, time=100)
    recording.comm("late", time=250)
    recording.end_round()
    assert folded(symd, recording) == {":1;first+0x10": 1, "late;second+0x10": 1}


def test_address_spaces_follow_fork_exec_and_overlaps(symd):
    recording = Recording()
    recording.comm("parent")
    recording.mmap("/gone/wide", 0x10000, 0x9000, offset=0x1000)
    recording.fork(2, parent=1)
    recording.fork(1, parent=1, tid=5)
    recording.mmap("/gone/inner", 0x12000, 0x1000)
    recording.mmap("/gone/data", 0x15000, 0x1000, misc=data.USER | 1 << 13)
    recording.sample(0x11fff, 0x12010, 0x13010, 0x15010, tid=5)
    recording.sample(0x12010, pid=2)
    recording.comm("child", pid=2, is_exec=True)
    recording.mmap("/gone/new", 0x40000, 0x1000, pid=2)
    recording.sample(0x40010, 0x12010, pid=2)
    recording.sample(0x12010, pid=2)
    assert folded(symd, recording) == {
        "parent;[unknown];wide+0x4010;inner+0x10;wide+0x2fff": 1, "parent;wide+0x3010": 1,
        "child;[unknown];new+0x10": 1, "child;[unknown]": 1}


def test_return_addresses_and_junk(symd, tmp_path):
    recording = Recording()
    _, names = named_code(recording, tmp_path, "caller", "next")
    recording.sample(0x10100, 0x10100, 0x10200, 0, 0x40, data.IN_KERNEL, 0x50f6258d4c544155)
    recording.kernel_symbol("bpf_prog_1_filter", IN_BPF - 0x10, 0x80)
    recording.sample(data.IN_KERNEL, IN_BPF, data.IN_USER, 0x10100, mode=data.KERNEL)
    recording.sample(data.IN_USER - 2048, 0x1234, mode=data.GUEST)
    assert folded(symd, recording, names) == {
        "app;[unknown];next;caller;next": 1, "app;next;bpf_prog_1_filter": 1,
        "app;[guest]+0x1234": 1}


def test_deferred_call_chains(symd, tmp_path):
    recording = Recording()
    (main, leaf), names = named_code(recording, tmp_path, "main", "leaf")
    recording.kernel_symbol("in_kernel", IN_BPF - 0x10, 0x80)
    for cookie in 6, 7, 7:
        recording.sample(data.IN_KERNEL, IN_BPF, data.DEFERRED, cookie, mode=data.KERNEL)
    recording.note(22, recording.words(7, 1, leaf), tid=9)
    recording.note(22, recording.words(7, 2, 0x10100, main))
    recording.sample(data.DEFERRED, 8)
    recording.note(22, recording.words(8, 2, data.IN_USER, main))
    recording.sample(data.IN_KERNEL, IN_BPF, data.DEFERRED, 9, mode=data.KERNEL)
    assert folded(symd, recording, names) == {
        "app;main;leaf;in_kernel": 2, "app;in_kernel": 2, "app;main": 1}


def test_a_group_read_with_its_leader(symd, tmp_path):
    recording = Recording(["cycles", "misses"], data.USUAL | data.READ, read_format=0b11111)
    (one, two), names = named_code(recording, tmp_path, "one", "two")
    for address, cycles, misses in (one, 100, 5), (two, 250, 5), (two, 300, 12):
        recording.sample(address, read=(2, 0, 0, cycles, 100, 0, misses, 101, 0))
    assert stats(symd, recording)["sample_records"] == 3
    assert folded(symd, recording, names, "--weight=period") == {"app;one": 100, "app;two": 200}
    assert folded(symd, recording, names, "--weight=period", "-e", "misses") == {
        "app;one": 5, "app;two": 7}


def test_events_of_a_hybrid_processor(symd, tmp_path):
    recording = Recording(["dummy:HG", "branches", "cpu_core/cycles/P", "cpu_atom/cycles/P",
                           "faults:u", "faults:k"])
    (main,), names = named_code(recording, tmp_path, "main")
    for event in 0, 2, 3, 3, 4:
        recording.sample(main, event=event)
    for choice, count in [([], 3), (["-e", "cycles"], 3), (["-e", "cycles:P"], 3),
                          (["-e", "cpu_core/cycles/"], 1), (["-e", "cpu_atom/cycles/P"], 2),
                          (["-e", "faults:u"], 1)]:
        assert folded(symd, recording, names, *choice) == {"app;main": count}
    path = recording.save(tmp_path / "perf.data")
    assert symd("perf", path, names).startswith("3 samples of cycles:P\n")
    samples = parse_script(symd.run("perf", "-f", "script", path, names).stdout)
    assert {sample.event for sample in samples} == {"cycles:P"}
    for name, complaint in [("cycle", "choose from: branches, cpu_core/cycles/P"),
                            ("faults", "several events"), ("branches", "no samples of 'branches'")]:
        assert complaint in symd.run("perf", path, "-e", name, status=1).stderr


def test_filters(symd, tmp_path):
    recording = Recording()
    recording.mmap("/gone/x", 0, 0x1000, time=1)
    recording.comm("a-very-long-nam", tid=2, time=1)
    for second, pid, tid in (10, 1, 1), (11, 1, 2), (12, 1, 2), (13, 3, 3):
        recording.sample(0x10, pid=pid, tid=tid, time=second * 10**9)
    for choice, count in [("--pid=1", 3), ("--pid=3,1", 4), ("--tid=2", 2), ("--comm=:3", 1),
                          ("--comm=a-very-long-name", 2), ("--time=11,12", 2), ("--time=11.5,", 2),
                          ("--time=,10.999999999", 1), ("--time=+1,+2.5", 2)]:
        found = stats(symd, recording, choice)
        assert (choice, found["selected_samples"], found["sample_records"]) == (choice, count, 4)
    path = recording.save(tmp_path / "perf.data")
    assert "from 10.000000 to 13.000000 s" in symd.run("perf", path, "--time=1,2", status=1).stderr
    for mistake in "--pid=x", "--tid=", "--time=5", "--time=2,1", "--time=10%,20%", "--weight=x":
        assert mistake.split("=")[0] in symd.run("perf", path, mistake, status=2).stderr


def test_lost_samples_count_once(symd):
    recording = Recording()
    recording.sample(0x10)
    recording.note(2, recording.words(100, 30))
    recording.note(13, recording.words(2))
    recording.note(13, recording.words(30), time=0)
    assert stats(symd, recording)["lost_samples"] == 32
    assert b"lost 32 samples and kept 1" in symd.run("perf", stdin=recording.as_pipe()).stderr


def test_truncation_keeps_every_whole_sample(symd):
    recording = Recording()
    for _ in range(5):
        recording.sample(0x10, 0x20)
    whole, size = recording.as_file(), len(recording.records[0])
    for cut in range(recording.data_start, recording.data_start + 5 * size + 30, 29):
        result = symd.run("perf", "--stats", "-", stdin=whole[:cut])
        found = json.loads(result.stdout)
        assert found["sample_records"] == min(5, (cut - recording.data_start) // size)
        assert not found["complete"] and b"truncated" in result.stderr
    for cut in 20, 110, recording.data_start - 1:
        assert b"header is cut short" in symd.run("perf", "-", stdin=whole[:cut], status=1).stderr


def test_damage_never_crashes(symd, tmp_path):
    recording = Recording(["cycles", "misses"], data.USUAL | data.READ, read_format=0b1100)
    (main, leaf), names = named_code(recording, tmp_path, "main", "leaf")
    recording.list_build_id("/gone/x", "ab" * 20)
    recording.mmap("/gone/x", 0x1000, 0x1000)
    recording.fork(2, parent=1)
    for count in range(1, 5):
        recording.sample(leaf, 0x1010, main, pid=2, read=(1, count, 100))
        recording.end_round()
    rng = random.Random(5)
    for case in range(60):
        content = bytearray(recording.as_pipe() if case % 2 else recording.as_file())
        for _ in range(4):
            content[rng.randrange(8, len(content))] = rng.choice([0, 1, 0x7f, 0xff])
        form = ["report", "folded", "pprof", "flamegraph", "script"][case % 5]
        result = symd.run("perf", "-f", form, "-", names, stdin=bytes(content), status=None)
        assert result.stdout if result.returncode == 0 else result.stderr


@pytest.mark.parametrize("build_folder", [BUILD / "release"], ids=["release"])
def test_memory_does_not_follow_the_size_of_the_input(symd):
    recording = Recording()
    head = recording.as_pipe()
    recording.sample(0x10, tail=bytes(4000))
    feeder = (f"import resource, subprocess as s; p = s.Popen([{str(symd.program)!r}, 'perf', "
              f"'--stats', '-'], stdin=s.PIPE); p.stdin.write({head!r})\n"
              f"for _ in range(1000): p.stdin.write({recording.records[0]!r} * 100)\n"
              "p.stdin.close(); p.wait(); print(resource.getrusage(-1).ru_maxrss)")
    *report, kibibytes = run(sys.executable, "-c", feeder, env=symd.env).stdout.splitlines()
    assert json.loads("".join(report))["sample_records"] == 100000  # 400 MB, with no rounds
    assert int(kibibytes) < 100 * 1024
