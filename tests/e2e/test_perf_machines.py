"""What real processors and a current perf write, and shares against those of perf report."""
import json
import os
import platform
import random
import re
from collections import Counter

import pytest

from support import corpus
from support import perf_data as data
from support.chain import BASE, WHOLE, Chain, local_recording, read
from support.perf_data import CAPTURES, Recording
from support.process import run
from support.recording import CURRENT_PERF, Perf, build_tasks, code_segment_of

TEXT = 0xffffffff81000000
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it is about x86-64")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("machines")


@pytest.fixture(scope="module")
def app(folder):
    return Chain(folder / "app")


def mapped(app, **options):
    recording = Recording(**options)
    recording.comm("app")
    app.map(recording, build_id=app.id)
    return recording


def count_of(symd, event, *paths):
    choice = ["-e", event] if event else []
    return json.loads(symd.run("perf", "--stats", *choice, *paths).stdout)["selected_samples"]


@pytest.mark.parametrize("cores", [("armv8_cortex_a55", "armv8_cortex_a76"),
                                   ("apple_icestorm_pmu", "apple_firestorm_pmu")])
def test_kinds_of_core_are_summed_whatever_they_are_called(symd, app, tmp_path, cores):
    events = [f"{core}/{name}/P" for name in ("cycles", "instructions") for core in cores]
    recording = mapped(app, events=events)
    for event in 0, 1, 1, 2, 3, 3, 3, 3:
        recording.sample(app.at["leaf"], event=event)
    path = recording.save(tmp_path / "perf.data")
    assert [count_of(symd, event, path) for event in (None, "instructions", events[1])] == [3, 5, 2]
    assert "instructions" in symd.run("perf", path, "-o", tmp_path / "a.svg").stderr


def test_spellings_of_one_event(symd, app, tmp_path):
    names = ["cycles", "cycles:P", "cpu/cycles/P", "cpu/cpu-cycles,period=9/pp", "cycles/freq=9/"]
    paths = []
    for name in *names, "cycles:u":
        paths.append(app.recording(into=Recording([name]), build_id=app.id).save(
            tmp_path / str(len(paths))))
    for name, path in zip(names[:3] * 2, paths[1:]):
        assert count_of(symd, name, path) == 1
    assert count_of(symd, None, *paths) == count_of(symd, "cycles:P", *paths) == len(names)
    assert "leaf" in symd.run("diff", "-e", "cycles:P", paths[0], paths[2]).stdout
    assert "no event" in symd.run("perf", "-e", "cycles:k", paths[-1], status=1).stderr
    both = mapped(app, events=names[:2])
    for event in 0, 1:
        both.sample(app.at["leaf"], event=event)
    assert count_of(symd, "cycles", both.save(tmp_path / "both")) == 1


def return_of_leaf(app):
    return app.start["leaf"] + corpus.symbols(app.path)["leaf"][1] - 1


@on_x86
def test_a_precise_sample_stands_under_the_callers_of_its_exact_address(symd, app):
    at, above = app.at, app.callers[1:]
    for exact, later, stack in [
            (at["leaf"], [at["leaf"] + 9, *app.callers], WHOLE),
            (app.call["leaf"], [app.start["leaf"], *above], "app;main;outer;middle"),
            (app.call["leaf"], [at["leaf"], *app.callers], "app;main;outer;middle"),
            (return_of_leaf(app), app.callers, WHOLE),
            (return_of_leaf(app), [at["other"], app.after["other"], *above], WHOLE)]:
        recording = mapped(app, is_precise=True)
        recording.sample(*later, exact=exact)
        assert read(symd, recording) == ({stack: 1}, [], "")


@on_x86
def test_a_precise_dump_has_the_registers_from_after_its_instruction(symd, app):
    top = 0x7ffc00000000
    frames = [top + 16, app.after["middle"], top + 64, app.after["outer"], 0, 0, 0, 0, 0, 0]
    recording = mapped(app, is_precise=True, machine="x86_64", user_registers=0b111 << 6,
                       fields=data.USUAL | data.REGS_USER | data.STACK_USER)
    for address, pushed in (app.call["leaf"], [app.after["leaf"]]), (return_of_leaf(app), []):
        size = 8 * len(pushed + frames)
        recording.sample(address, exact=address, tail=recording.words(
            2, top, top - 8 * len(pushed), address, size, *pushed, *frames, size))
    assert read(symd, recording) == ({"app;main;outer;middle": 1, WHOLE: 1}, [], "")


def test_powerpc_has_both_the_link_register_and_its_slot(symd, tmp_path):
    source, program = tmp_path / "app.c", tmp_path / "app"
    source.write_text("""volatile int sink;
        __attribute__((noinline)) void leaf(void) { sink++; }
        __attribute__((noinline)) void framed(void) { sink++; leaf(); sink++; }
        void _start(void) { framed(); sink++; }""")
    run("clang", "--target=powerpc64le-linux-gnu", "-O1", "-fasynchronous-unwind-tables",
        "-nostdlib", "-static", "-fuse-ld=lld", "-Wl,--build-id", source, "-o", program)
    listing = run("llvm-objdump-19", "-d", "--no-show-raw-insn", program).stdout
    in_framed, in_start = (int(call, 16) + 4 for call in re.findall(r"(\w+):\s+bl ", listing))
    offset, address, size = code_segment_of(program)
    recording = Recording(machine="ppc64le")
    recording.mmap(program, address, size, offset, build_id=corpus.build_id(program))
    recording.sample(corpus.symbols(program)["leaf"][0] + 8, in_framed, in_start)
    recording.sample(in_framed + 4, in_framed, in_start)
    recording.sample(in_framed - 4, in_start, in_start)
    assert read(symd, recording).stacks == {":1;_start;framed;leaf": 1, ":1;_start;framed": 2}


def test_a_kcore_folder_has_the_kernels_symbols(symd, tmp_path):
    folder, recording = tmp_path / "run", Recording()
    (folder / "kcore_dir").mkdir(parents=True)
    (folder / "kcore_dir/kallsyms").write_text(f"{TEXT:x} T _text\n{TEXT + 16:x} T do_work\n")
    recording.kernel_mmap("[kernel.kallsyms]_text", TEXT, 0x100, TEXT)
    recording.sample(TEXT + 20, mode=data.KERNEL)
    recording.save(folder / "data")
    run("tar", "czf", "run.tgz", "run", cwd=tmp_path)
    for path in folder, folder / "data", tmp_path / "run.tgz":
        assert read(symd, path) == ({":1;do_work": 1}, [], "")


def test_mappings_as_perf_inject_writes_them(symd, app, tmp_path):
    vmlinux = Chain(tmp_path / "vmlinux", "-Wl,--defsym=_text=_init")
    recording = local_recording()
    recording.comm("app")
    recording.mmap("[kernel.kallsyms]", TEXT, 0x1000, build_id=vmlinux.id, misc=data.KERNEL)
    app.map(recording, build_id=app.id, misc=data.GUEST | data.KERNEL)
    recording.sample(data.IN_KERNEL, TEXT + vmlinux.at["other"] - vmlinux.start["_text"],
                     data.IN_USER, app.at["leaf"], *app.callers, mode=data.KERNEL)
    assert read(symd, recording, vmlinux.path) == ({WHOLE + ";other": 1}, [], "")


@pytest.fixture(scope="module")
def current(folder):
    perf = Perf(folder, CURRENT_PERF)
    pid = perf.record(folder / "perf.data", "-g", build_tasks(folder / "tasks")).split()[-1]
    os.unlink(f"/tmp/perf-{pid}.map")
    for option in "-B", "--aslr":
        perf.inject(folder, option, f"with{option}")
    return folder, pid


@pytest.mark.parametrize("option", ["-B", "--aslr"])
def test_what_a_current_perf_injects_has_the_same_names(symd, current, option):
    folder, pid = current
    parent = ["--pid", pid] * (option == "--aslr")  # which loses the addresses of a forked child

    def named_leaves(name):
        rows = rows_of(symd, folder / name, "function", *parent)
        return {name: rows[name] for name in rows if not re.search(r"\+0x|^\[unk", name)}

    original = named_leaves("perf.data")
    assert "time" in original
    assert named_leaves(f"with{option}") == original


def rows_of(symd, path, group, *options):
    result = symd.run("perf", path, "-f", "json", "--by", group, "--no-repair", *options)
    rows = Counter()
    for row in json.loads(result.stdout)["rows"]:
        rows[row["name"]] += row["self"]["weight"]
    return +rows


def report_of(perf, path, key):
    """For each event, the sum of the periods by module or function."""
    text = perf.run("report", "-f", "-i", path, "--stdio", "--no-children", "--no-group", "-g",
                    "none", "--no-branch-stack", "--itrace=e", "--sort", key, "-F",
                    f"period,{key}", "-t", "\t").stdout
    events = {}
    for event, table in re.findall(r"^# Samples: .* of events? '(.*)'\n((?:(?!# Samples).*\n)*)",
                                   text, re.M):
        events[event] = Counter()
        for period, name in re.findall(r"^ *(\d+) *\t(?:\[.\] )?(.*?) *$", table, re.M):
            events[event][name] += int(period)
    return events


def assert_same_shares(ours, theirs, what):
    assert theirs, what
    for name in ours.keys() | theirs.keys():
        shares = [100 * side.get(name, 0) / sum(side.values()) for side in (ours, theirs)]
        assert abs(shares[0] - shares[1]) <= 0.1, (what, name, shares)


def test_uneven_periods_and_precise_samples_weigh_as_in_perf_report(symd, app, tmp_path):
    chance, recording = random.Random(1), mapped(app, events=["cycles:P"], is_precise=True)
    library = Chain(tmp_path / "library", "-Dleaf=deep", "-Dother=wide")
    recording.mmap(library.path, BASE + 0x11000, 0x1000, 0x1000, build_id=library.id)
    places = [app.at[name] for name in ("leaf", "other", "middle", "outer", "main")]
    places += [library.at[name] + 0x10000 for name in ("deep", "wide")]
    for _ in range(3000):
        exact = chance.choice(places)
        recording.sample(chance.choice(places), *app.callers[chance.randrange(4):], exact=exact,
                         period=int(10 ** chance.uniform(0, 3 + places.index(exact) / 3)))
    path, perf = recording.save(tmp_path / "perf.data"), Perf(tmp_path)
    for group, key in ("module", "dso"), ("function", "sym"):
        assert_same_shares(rows_of(symd, path, group), report_of(perf, path, key)["cycles:P"], key)


def plain_modules(rows):
    """perf calls a kernel module [name], and generated code by its thread."""
    plain = Counter()
    for name, weight in rows.items():
        name = re.sub(r"^\[JIT\] tid (\d+)$", r"perf-\1.map", name)
        plain[re.sub(r"^\[(.*)\]$|\.ko$", r"\1", name).replace("-", "_")] += weight
    return plain


def test_modules_of_public_captures_weigh_as_in_perf_report(symd, tmp_path):
    if not (CAPTURES / "expected.tsv").exists():
        pytest.skip("no public captures: set SYMD_CAPTURES to a folder with expected.tsv")
    perf = Perf(tmp_path, CURRENT_PERF)
    for line in (CAPTURES / "expected.tsv").read_text().splitlines()[1:]:
        path = CAPTURES / line.split("\t")[0]
        events = report_of(perf, path, "dso")
        assert events, path
        for event, theirs in events.items():
            event = event.removesuffix(":H")  # perf adds this to a name that it makes up
            assert_same_shares(plain_modules(rows_of(symd, path, "module", "-e", event)),
                               plain_modules(theirs), (path.name, event))
