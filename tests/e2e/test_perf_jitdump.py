"""Generated code that a jitdump describes: against a model, and against perf inject."""
import json
import os
import random
import shutil
from collections import Counter

import pytest

from support.chain import read
from support.jitdump import Jitdump
from support.perf_data import Recording
from support.process import run
from support.recording import Perf, build_runtime

CODE = 0x10000


def announced(is_monotonic=True, delay=0, **options):
    recording = Recording(is_monotonic=is_monotonic, **options)
    recording.now += delay
    recording.comm("app")
    recording.mmap("/gone/jit-1.dump", 0x1000, 0x1000)
    recording.mmap("//anon", CODE, 0x1000)
    return recording


def lines(symd, *inputs):
    rows = json.loads(symd.run("perf", "-f", "json", "--by", "line", *inputs).stdout)["rows"]
    return {row["name"]: row["self"]["samples"] for row in rows if row["self"]["samples"]}


@pytest.mark.parametrize("order", "<>")
def test_each_load_holds_for_its_own_time(symd, tmp_path, order):
    chance, recording = random.Random(order), announced(order=order)
    dump = Jitdump(order=order, header_size=48)
    owners, loads, expected = {}, [], Counter()
    for step in range(2000):
        address, size = CODE + chance.randrange(0xe00), chance.randrange(1, 0x200)
        action = chance.choices(["load", "move", "protect", "other", "sample"], [2, 1, 1, 1, 9])[0]
        if action == "load" or not loads:
            name = f"f{step}"
            loads.append((dump.load(recording.now + 1, address, size, name), address, size, name))
        elif action == "move":
            index, old, size, name = chance.choice(loads)
            dump.move(recording.now + 1, index, old, address, size)
        elif action == "protect":
            recording.mmap("//anon", address, size)
        elif action == "other":
            dump.record(chance.choice([4, 99]), recording.now, bytes(size))
        elif address in owners:
            recording.sample(address)
            expected["app;" + owners[address]] += 1
        if action in ("load", "move") or step == 0:
            owners.update(dict.fromkeys(range(address, address + size), name))
            recording.now += 10
    assert read(symd, recording, dump.save(tmp_path)) == (expected, [], "")


def test_lines_and_return_addresses(symd, tmp_path):
    recording, dump = announced(), Jitdump()
    dump.load(recording.now, CODE, 0x30, "caller", [(0, 1, "a.js"), (0x20, 2, "\xff")])
    dump.load(recording.now, CODE + 0x30, 0x30, "callee", [(4, 7, "b.js"), (0x10, 8, "c.js")])
    dump.load(recording.now, CODE, 0, "empty")
    for address in 0x1f, 0x20, 0x34, 0x40:
        recording.sample(CODE + address, CODE + 0x30)
    inputs = recording.save(tmp_path / "perf.data"), dump.save(tmp_path)
    assert read(symd, *inputs).stacks == {"app;caller;caller": 2, "app;caller;callee": 2}
    assert lines(symd, *inputs) == {"a.js:1": 1, "a.js:2": 1, "b.js:7": 1, "c.js:8": 1}


def test_the_lines_of_v8_count_from_before_an_elf_header(symd, tmp_path):
    recording, dump = announced(), Jitdump(padding=0xdeadbeef)
    dump.load(recording.now, CODE, 0x100, "f", [(0x40, 1, "a.js"), (0x50, 2, "a.js")])
    recording.sample(CODE + 0x11)
    assert lines(symd, recording.save(tmp_path / "perf.data"), dump.save(tmp_path)) == {"a.js:2": 1}


def reused(recording, **options):
    dump = Jitdump(**options)
    dump.load(recording.now, CODE + 0x100, 0x10, "steady")
    for name in "first", "second":
        dump.load(recording.now + 1, CODE, 0x10, name)
        recording.sample(CODE)
    recording.sample(CODE + 0x100)
    return dump


TIMED = {"app;first": 1, "app;second": 1, "app;steady": 1}


@pytest.mark.parametrize("is_monotonic, flags", [(False, 0), (True, 1)])
def test_without_a_common_clock_a_reused_address_has_no_name(symd, tmp_path, is_monotonic, flags):
    recording = announced(is_monotonic)
    (tmp_path / "perf-1.map").write_text(f"{CODE:x} 10 second\n")
    reading = read(symd, recording, reused(recording, flags=flags).save(tmp_path),
                   tmp_path / "perf-1.map")
    assert reading[:2] == ({"app;steady": 1, "app;perf-1.map+0x10000": 2}, ["jit_address_reused"])


def test_a_dump_travels_with_its_recording(symd, tmp_path):
    recording, folder = announced(), tmp_path / "run"
    dump = reused(recording).save(folder)
    assert read(symd, recording.save(folder / "perf.data")) == (TIMED, [], "")
    symd.run("pack", folder / "perf.data", "-o", tmp_path / "pack")
    run("tar", "czf", tmp_path / "tar", "-C", folder, "perf.data", dump.name)
    run("gzip", dump)
    assert read(symd, recording, f"{dump}.gz") == (TIMED, [], "")
    shutil.rmtree(folder)
    assert read(symd, tmp_path / "pack") == read(symd, tmp_path / "tar") == (TIMED, [], "")
    assert b"\xcc" * 16 not in run("zstd", "-dc", tmp_path / "pack", stdin=b"").stdout


def test_a_dump_of_another_run_or_cut_short(symd, tmp_path):
    recording, earlier = announced(delay=10**10), announced()
    dump, stale = reused(recording), reused(earlier).save(tmp_path / "old")
    _, causes, said = read(symd, recording, stale)
    assert causes == ["no_jitdump"] and "not used: its times are those of another run" in said
    assert read(symd, recording, stale, dump.save(tmp_path)).stacks == TIMED
    dump.load(recording.now, CODE + 0x200, 0x10, "unfinished")
    recording.sample(CODE + 0x200)
    dump.data = dump.data[:-1]
    stacks, causes, _ = read(symd, recording, dump.save(tmp_path))
    assert TIMED.items() < stacks.items() and causes == ["not_in_perf_map"]


@pytest.fixture(scope="module", params=["--no-buildid-cache", "--buildid-mmap"])
def recorded(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("jit")
    perf = Perf(folder)
    perf.record(folder / "perf.data", "-k", "1", "-e", "cpu-clock:u", request.param,
                build_runtime(folder / "runtime"), "jit")
    perf.inject(folder, "--jit", "injected.data")
    names = perf.run("script", "-i", "injected.data", "-F", "ip,sym", cwd=folder).stdout.split()
    return folder, names.count("earlier"), names.count("later_1")


@pytest.mark.parametrize("name", ["perf.data", "injected.data"])
def test_a_real_runtime_agrees_with_perf_inject(symd, recorded, name):
    folder, earlier, later = recorded
    stacks = read(symd, folder / name).stacks
    assert (stacks["runtime;earlier"], stacks["runtime;later_1"]) == (earlier, later)
    found = {place.rpartition("/")[2]: count for place, count in lines(symd, folder / name).items()}
    assert (found["made.js:11"], found["made.js:22"]) == (earlier, later)


def test_the_files_of_perf_inject_are_not_for_the_user_to_rebuild(symd, recorded):
    assert "jitted-" not in symd.run("doctor", recorded[0] / "injected.data", status=None).stdout


def test_a_dump_that_grows_while_its_recording_is_piped(symd, tmp_path):
    dump = Jitdump(pid=os.getpid())
    path, recording = dump.save(tmp_path), Recording(is_monotonic=True)
    recording.mmap(path, 0x1000, 0x1000, pid=dump.pid, inode=path.stat().st_ino)
    recording.mmap("//anon", CODE, 0x1000, pid=dump.pid)
    for _ in range(20000):  # more than a pipe holds, so symd has begun to read
        recording.sample(CODE, pid=dump.pid)
        recording.end_round()
    with symd.start("perf", "-f", "folded", "-") as process:
        with open(process.stdin.fileno(), "wb", closefd=False) as pipe:
            pipe.write(recording.as_pipe())
        dump.load(10**9, CODE, 0x10, "late")
        dump.save(tmp_path)
        assert process.communicate()[0].endswith(b";late 20000\n")
