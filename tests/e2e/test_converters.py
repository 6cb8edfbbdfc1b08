"""symd/profile.h and symd/space.h, through the installed library."""
import gzip
import re
import shutil
import time
from collections import defaultdict

import pytest
from test_library import build

from support import CORPUS, ROOT, corpus
from support.made_up import from_other_systems
from support.perf_data import Recording, named_code
from support.process import run
from support.recording import Perf, build_tasks, parse_script
from support.schedule import MILLISECOND, START, Schedule

OWN = "1"


@pytest.fixture(scope="module")
def clients(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clients")
    for name in "profile_tables", "own_stack":
        build(prefix, CORPUS / f"clients/{name}.c", folder / name,
              compiler=("cc", "-std=c11", "-O1", "-g", "-Wl,--build-id"))
    return folder


@pytest.fixture
def tables(installed, clients):
    def read(*arguments):
        rows = defaultdict(list)
        for line in installed(*arguments, program=clients / "profile_tables").splitlines():
            kind, *fields = line.split("\t")
            rows[kind].append([int(x) if re.fullmatch(r"-?\d+", x) and kind != "frame" else x
                               for x in fields])
        return rows
    return read


def ids(field):
    return [int(word) for word in str(field).split()]


def frames_of(rows, stack):
    return [rows["frame"][frame] for location in ids(rows["stack"][stack][0])
            for frame in ids(rows["location"][location][-1])]


def test_origins_are_those_of_the_reports(tables, tmp_path):
    (recording, _), origins = from_other_systems(tmp_path)
    rows, words = tables(recording, tmp_path / "app"), ["unknown", "own", "dependency", "standard"]
    assert origins.items() <= {
        (rows["function"][int(frame[0])][0], words[int(frame[4])]) for frame in rows["frame"]}


def test_a_real_recording(installed, tables, tmp_path):
    program = build_tasks(tmp_path / "tasks")
    recording, perf, began = tmp_path / "perf.data", Perf(tmp_path), time.time()
    pid = int(perf.record(recording, "-g", "-k", "monotonic", program).split()[0])
    ended = time.time()
    rows = tables(recording)

    def name(frame):
        text, _, is_resolved = rows["function"][int(frame[0])]
        return text if is_resolved else "[unknown]"

    script = parse_script(installed.run("perf", "-f", "script", recording).stdout)
    assert [(rows["thread"][thread][1], [name(frame) for frame in frames_of(rows, stack)])
            for _, _, thread, stack, _, _ in rows["sample"]] == [
        (sample.tid, [frame.name for frame in sample.frames]) for sample in script]
    assert [row[1] for row in rows["event"] if row[2]] == ["nanoseconds"]
    [(to_wall, is_exact, count, _)] = rows["recording"]
    assert is_exact and count == len(script)
    assert all(began < (row[4] + to_wall) / 1e9 < ended for row in rows["sample"])

    # Inlined in several places, and still one function.
    assert [row[0] for row in rows["function"]].count("count_down") == 1
    assert len({str(row) for row in rows["stack"]}) == len(rows["stack"])
    symbols = {address: (text, size) for text, (address, size) in corpus.symbols(program).items()}
    ours = [row for row in rows["location"]
            if rows["mapping"][row[0]][0] == str(program) and row[2]]
    assert len(ours) > 10
    for mapping, address, in_file, offset, size, _, chain in ours:
        frames = [rows["frame"][frame] for frame in ids(chain)]
        assert rows["mapping"][mapping][2] <= address <= rows["mapping"][mapping][3]
        if frames[0][1].endswith("tasks.c"):
            assert symbols[in_file - offset] == (name(frames[-1]), size)
            assert frames[0][4] == OWN and (int(frames[0][3]) > 0 or frames[0][6] == "1")

    listed = perf.run("script", "-i", recording, "--show-mmap-events", "-F", "comm").stdout
    assert {(int(owner), int(start, 16), int(start, 16) + int(size, 16), int(offset, 16))
            for owner, start, size, offset in re.findall(
                rf"MMAP2 (\d+)/\d+: \[(\w+)\((\w+)\) @ (\w+) .* r-xp {program}$", listed, re.M)} \
        == {tuple(row[1:]) for row in rows["mapping"] if row[0] == str(program)}

    lives = {row[0]: row[1:] for row in rows["lifetime"]}
    [(child, (_, start, end, _))] = [item for item in lives.items() if item[1][0] == pid]
    times = [row[4] for row in rows["sample"] if rows["thread"][row[2]][1] == child]
    assert start < times[0] < times[len(times) // 2] < end <= lives[pid][2]
    assert lives[pid][3] == str(program)


def test_events_losses_filters_and_recordings(tables, tmp_path):
    recording = Recording(["cycles", "misses"])
    (main,), names = named_code(recording, tmp_path, "main")
    for tid, event in (1, 0), (2, 1), (1, 1), (2, 0):
        recording.sample(main, tid=tid, event=event, period=10 + tid)
    recording.note(2, recording.words(100, 41))
    inputs = [recording.save(tmp_path / name) for name in "ab"] + [names]

    def samples(*options):
        rows = tables(*options, *inputs)
        assert [row[2:] for row in rows["recording"]] == [[4, 41]] * 2
        return [(row[0], rows["event"][row[1]][0], row[5]) for row in rows["sample"]]

    one = [("cycles", 11), ("misses", 12), ("misses", 11), ("cycles", 12)]
    assert samples() == [(index, *sample) for index in (0, 1) for sample in one]
    assert samples("tid=2") == [(index, *sample) for index in (0, 1) for sample in one[1::2]]
    assert samples("from=2000") == [(index, *sample) for index in (0, 1) for sample in one[2:]]


def test_inferred_frames_can_be_turned_off(tables, tmp_path):
    recording = tmp_path / "perf.data"
    Perf(tmp_path).record(recording, "-g", corpus.build("callers"), "copy")
    inferred = [[row[6] == "1" for row in tables(*options, recording)["frame"]]
                for options in ([], ["no-inferred"])]
    assert any(inferred[0]) and not any(inferred[1])


def test_waits_are_samples_of_events_of_their_own(tables, tmp_path):
    schedule = Schedule(tmp_path, ["main", "read"])
    schedule.run("main", 0, 1)
    schedule.wait("main;read", 1, 30)
    rows = tables("wall", *schedule.inputs())
    assert [(rows["event"][event][0], time - START, period,
             [rows["function"][int(frame[0])][0] for frame in frames_of(rows, stack)])
            for _, event, _, stack, time, period in rows["sample"]] == [
        ("running", 0, MILLISECOND, ["main"]),
        ("blocked", MILLISECOND, 30 * MILLISECOND, ["[blocked]", "read", "main"])]


@pytest.mark.parametrize("flaw, words", [("short", "has a size of 8"), ("long", "does not know")])
def test_options_that_cannot_be_honoured(installed, clients, flaw, words):
    refusal = installed.run(flaw, "/none", program=clients / "profile_tables", status=1)
    assert words in refusal.stderr


def stacks_of_itself(installed, program, *arguments):
    return [line.split() for line in installed(*arguments, program=program).splitlines()]


@pytest.mark.parametrize("way", ["live", "deleted", "maps", "path", "build-id"])
def test_a_program_symbolizes_its_own_stack(installed, clients, tmp_path, way):
    program = shutil.copy(clients / "own_stack", tmp_path)
    arguments = {"maps": ["maps", ""], "path": ["add", program, ""],
                 "build-id": ["add", "", corpus.build_id(program)]}.get(way, [way])
    if way == "build-id":
        installed.run("cache", "add", program)
    first, nowhere, second, _, third, _ = stacks_of_itself(installed, program, *arguments)

    def frame(function, mark):
        return f"{function}:{corpus.mark('clients/own_stack.c', mark)}"

    assert first == second and nowhere == ["1", "no_mapping:0"]
    assert first[:4] == ["0", frame("print_stack", "capture"), frame("inlined", "inlined"),
                         frame("main", "loop")]
    assert third[:3] == ["2", frame("print_stack", "capture"), frame("main", "last")]
    assert ("__libc_start" in " ".join(first)) == (arguments[0] != "add")


def test_a_space_takes_no_names_from_another_file(installed, clients, tmp_path):
    program = shutil.copy(clients / "own_stack", tmp_path)
    other = shutil.copy(clients / "profile_tables", tmp_path)
    first, *_ = stacks_of_itself(installed, program, "add", other, corpus.build_id(program))
    assert first[1] == "other_build:0"
    first, *_ = stacks_of_itself(installed, program, "maps", other)
    assert first[1] == "no_build_id_changed:0"


def protobuf_fields(data):
    def number():
        value = shift = 0
        for byte in stream:
            value, shift = value | (byte & 127) << shift, shift + 7
            if byte < 128:
                return value

    stream = iter(data)
    while key := number():
        value = number()
        yield key >> 3, bytes(next(stream) for _ in range(value)) if key & 7 == 2 else value


def test_pprof_mappings_are_the_recorded_ones(symd, tmp_path):
    """lld puts code at an address that differs from its offset, which pprof has to undo."""
    program = build_tasks(tmp_path / "tasks", "-fuse-ld=lld")
    recording, perf = tmp_path / "perf.data", Perf(tmp_path)
    perf.record(recording, "-g", program, "again")
    listed = perf.run("script", "-i", recording, "--show-mmap-events", "-F", "comm").stdout
    start, size, offset = (int(word, 16) for word in re.search(
        rf"\[(\w+)\((\w+)\) @ (\w+) .* r-xp {program}$", listed, re.M).groups())
    written = gzip.decompress(symd.run("perf", "-f", "pprof", recording, stdin=b"").stdout)
    first = next(dict(protobuf_fields(body)) for key, body in protobuf_fields(written) if key == 3)
    assert (first[2], first[3], first[4]) == (start, start + size, offset)


@pytest.mark.parametrize("source", ["pprof_encoder.c", "firefox/encoder.c", "firefox/tables.c"])
def test_our_encoders_see_only_the_public_profile(source):
    used = run("gcc", "-MM", "-D_GNU_SOURCE", "-I.", "-Iinclude", "symd/output/" + source,
               cwd=ROOT).stdout
    assert "include/symd/profile.h" in used
    assert not re.search(r" symd/(profile|catalog|view|resolve|session)/", used)
