"""What makes a profile readable: origins, folding, names, patterns, and the terminal."""
import json
import os
import pty
import random
import re
import termios
from collections import Counter
from xml.etree import ElementTree

import pytest

from support.made_up import REGISTRY, RUST, MadeUp, from_other_systems
from support.perf_data import Recording, named_code, parse_folded
from support.process import run
from support.recording import parse_script, without_problems

TOKIO = f"{REGISTRY}/tokio-1.40.0/src"
PLACES = {
    "std::rt::start": f"{RUST}/std/src/rt.rs",
    "core::ops::call": f"{RUST}/core/src/ops.rs",
    "alloc::vec::push": f"{RUST}/alloc/src/vec.rs:10",
    "alloc::vec::grow": f"{RUST}/alloc/src/vec.rs:20",
    "alloc::vec::reserve": f"{RUST}/alloc/src/vec.rs:30",
    "alloc::vec::copy": f"{RUST}/alloc/src/vec.rs:40",
    "tokio::run": f"{TOKIO}/lib.rs:10",
    "tokio::enter": f"{TOKIO}/lib.rs:20",
    "tokio::task::RawTask::poll": f"{TOKIO}/task.rs",
    "app::main": "/src/app/src/main.rs:10",
    "app::parse": "/src/app/src/main.rs:20",
    "app::render": "/src/app/src/ui/../render.rs",
}
RUNTIME = "std::rt::start;tokio::run;core::ops::call;tokio::enter"
GROWING = "alloc::vec::push;alloc::vec::reserve;core::ops::call;alloc::vec::grow"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return MadeUp(tmp_path_factory.mktemp("reading") / "app", PLACES)


def report(symd, *arguments):
    return json.loads(symd.run("report", "-f", "json", *arguments).stdout)


def folded(symd, *arguments):
    stacks = parse_folded(symd.run("perf", "-f", "folded", *arguments).stdout)
    return {stack.removeprefix("app;"): count for stack, count in stacks.items()}


def test_origins_on_other_systems(symd, tmp_path):
    inputs, origins = from_other_systems(tmp_path)
    assert {row["name"]: row["origin"] for row in report(symd, *inputs)["functions"]} == origins


@pytest.mark.parametrize("program, sampled", [("other", "rg::main"), ("rg", "rg::search")])
def test_a_program_that_was_built_in_a_registry_is_own(symd, tmp_path, program, sampled):
    places = {sampled: f"{REGISTRY}/rg-14.1.0/src/main.rs", "tokio::run": f"{TOKIO}/lib.rs"}
    inputs = MadeUp(tmp_path / program, places).recording({f"{sampled};tokio::run": 1})
    assert folded(symd, "--own-code", *inputs) == {sampled: 1}


def test_plumbing_is_folded(symd, app):
    stack = f"{RUNTIME};app::main;{GROWING}"
    inputs = app.recording({stack: 9})
    assert folded(symd, *inputs) == {stack: 9}
    assert folded(symd, "--fold", *inputs) == {
        "[std, tokio: 4 frames];app::main;alloc::vec::push;[std: 2 frames];alloc::vec::grow": 9}
    for form in "tree", "flamegraph":
        assert "4 frames]" in symd("perf", "-f", form, *inputs)
        assert "frames]" not in symd("perf", "-f", form, "--no-fold", *inputs)


@pytest.mark.parametrize("end", ["", ";alloc::vec::copy"], ids=["self time", "a branch"])
def test_a_frame_that_does_more_than_pass_control_on_stays(symd, app, end):
    stacks = {f"app::main;{GROWING}": 6, f"app::main;alloc::vec::push;alloc::vec::reserve{end}": 4}
    assert folded(symd, "--fold", *app.recording(stacks)) == stacks


def test_recursion_is_folded(symd, app):
    inputs = app.recording({"app::main;" + "app::parse;app::render;" * depth + "alloc::vec::push": 1
                            for depth in range(3, 30)})
    assert folded(symd, "--fold", *inputs) == {
        "app::main;app::parse;app::render;[recursion];alloc::vec::push": 27}


def random_stacks(seed):
    dice = random.Random(seed)
    return {";".join(dice.choices(list(PLACES), k=dice.randint(1, 14))): dice.choice([1, 1, 2, 9])
            for _ in range(60)}


def sums(stacks, frames_of):
    totals = Counter()
    for stack, count in stacks.items():
        totals.update(dict.fromkeys(frames_of(stack.split(";")), count))
    return totals


@pytest.mark.parametrize("seed", range(3))
def test_no_view_changes_a_total(symd, app, seed):
    stacks = random_stacks(seed)
    inputs, whole = app.recording(stacks), sum(stacks.values())
    for options in ["--fold"], ["--by=task"], ["--fold", "--by=task"]:
        shown = folded(symd, *options, *inputs)
        for frames_of in lambda x: x[-1:], lambda x: [f for f in x if f.startswith("app::")]:
            assert sums(shown, frames_of) == sums(stacks, frames_of)
    assert sum(folded(symd, "--own-code", "--fold", "--inverted", *inputs).values()) == whole

    kept = {stack: count for stack, count in stacks.items() if "app::parse" in stack}
    assert folded(symd, "--focus=parse", *inputs) == kept
    assert folded(symd, "--ignore=^APP::pa.s", *inputs) == {
        stack: count for stack, count in stacks.items() if stack not in kept}
    assert len(parse_script(symd("perf", "-f", "script", "--focus=parse", *inputs))) == sum(
        kept.values())
    focused = report(symd, "--focus=parse", "--callers=parse", *inputs)
    assert (focused["whole"]["samples"], focused["total"]["samples"]) == (whole, sum(kept.values()))

    def check(node):
        assert node["total"]["samples"] == node["self"]["samples"] + sum(
            check(child) for child in node["children"])
        return node["total"]["samples"]
    assert sum(map(check, report(symd, "--tree", "--top=9999", *inputs)["tree"])) == whole
    leaves = report(symd, "--inverted", "--top=9999", *inputs)["tree"]
    assert {x["name"]: x["total"]["samples"] for x in leaves} == sums(stacks, lambda x: x[-1:])


def test_the_order_of_samples_shows_nowhere(symd, app):
    stacks = [f"{caller};{callee}" for caller in ("app::main", "app::render") for callee in PLACES]
    one, other = (app.recording(dict.fromkeys(order, 1)) for order in (stacks, stacks[::-1]))
    for options in [], ["--by=line"], ["--tree"], ["--callers=push"], ["--callers=main"], [
            "--format=flamegraph"]:
        assert symd("perf", *options, *one) == symd("perf", *options, *other)
    names = [row["name"] for row in report(symd, *one)["functions"]]
    assert names[2:] == sorted(names[2:]) and len(names) == len(PLACES)


def test_callers_and_callees(symd, app):
    inputs = app.recording({f"{RUNTIME};app::main;app::parse;{GROWING};alloc::vec::copy": 6,
                            f"{RUNTIME};app::render;{GROWING}": 3, "app::main": 1})
    rows = [re.split("  +", line.strip()) for line in without_problems(symd(
        "perf", "--callers=grow", *inputs)).splitlines() if line]
    assert rows == [
        ["alloc::vec::grow: 30.0% self, 90.0% total, of 10 samples of cycles"],
        ["Total", "Callers, and theirs", "Call site", "Through"],
        ["60.0%", "app::parse", "src/main.rs:20", "alloc::vec::push"],
        ["60.0%", "app::main", "src/main.rs:10"],
        ["30.0%", "app::render", "src/render.rs:2", "alloc::vec::push"],
        ["Total", "Callees", "Call site"],
        ["60.0%", "alloc::vec::copy", "std/alloc/src/vec.rs:20"]]
    direct, = report(symd, "--callers=grow", "--no-fold", *inputs)["callers"]
    assert direct["name"] == "core::ops::call"


def named(folder, counts):
    """Arguments for a recording of generated code, with a count for each name."""
    recording = Recording()
    addresses, names = named_code(recording, folder, *counts)
    for address, count in zip(addresses, counts.values()):
        for _ in range(count):
            recording.sample(address)
    return recording.save(folder / "perf.data"), names


def test_names(symd, tmp_path):
    inputs = named(tmp_path, {
        "_RINvCs6xxl1lAjzDf_1a1fhEB2_": 4, "_RINvCs6xxl1lAjzDf_1a1ftEB2_": 2,
        "_ZN1a1f17h0123456789abcdefE": 1, "__GI___libc_malloc": 5, "__memmove_avx_unaligned": 3})

    def rows(*options):
        return {row["name"]: row["self"]["samples"]
                for row in report(symd, *options, *inputs)["functions"]}
    assert rows() == {"a::f": 7, "malloc": 5, "memmove": 3}
    assert {"a::f<u8>": 4, "a::f<u16>": 2}.items() <= rows("--names=full").items()
    assert {"a::f::<u8>", "__GI___libc_malloc"} <= set(folded(symd, *inputs))
    twin = symd.run("perf", "--callers=memcpy", *inputs, env={"COLUMNS": 40})
    assert twin.stdout.startswith("memmove: 20.0% self") and "also memcpy" in twin.stderr
    assert max(map(len, twin.stdout.splitlines())) <= 40


def test_a_name_gives_way_from_its_start(symd, tmp_path):
    own = "a_name_that_is_too_long_for_any_column_of_the_table"
    inputs = named(tmp_path, {
        "outermost::middle::inner::Type<std::string::String>::method": 3,
        "<some::module::VeryLongType as some::module::VeryLongTrait>::method": 2,
        "<T as some::module::TraitWithAVeryLongName>::by": 2, f"app::{own}": 1})
    text = symd("perf", "--names=full", "--by=function", *inputs, env={"COLUMNS": 54})
    assert re.findall(r"%  ([a-zA-Z<]\S*)", text) == [
        "inner::Type::method", "TraitWithAVeryLongName::by", "VeryLongType::method", own]


def test_the_hottest_function_that_fits_is_taken(symd, tmp_path):
    recording = Recording()
    (cold, hot), names = named_code(recording, tmp_path, "copy", "hot::copy")
    recording.kernel_symbol("copy", 0xffffffffc0000000, 0x80)
    recording.sample(0xffffffffc0000010, mode=1)
    for address in cold, hot, hot:
        recording.sample(address)
    inputs = recording.save(tmp_path / "perf.data"), names
    for command in ["annotate", "copy"], ["perf", "--callers", "copy"]:
        result = symd.run(*command, *inputs)
        assert result.stdout.startswith("hot::copy: 50.0% self")
        assert "the hottest, hot::copy, and not ::copy, copy (kernel)" in result.stderr
    for typed in "copy (kernel)", "::copy":
        assert report(symd, "--callers", typed, *inputs)["function"] == typed.lstrip(":")


def test_modules_of_one_name_are_told_apart(symd):
    recording = Recording()
    for index, folder in enumerate(["/gone/a/lib", "/gone/b/lib"], 1):
        recording.mmap(f"{folder}/x.so", index << 16, 0x100)
        recording.sample((index << 16) + 16)
    rows = json.loads(symd.run("perf", "-f", "json", "--by=module", "-",
                               stdin=recording.as_file()).stdout)["rows"]
    assert [row["name"] for row in rows] == ["a/lib/x.so", "b/lib/x.so"]


def test_by_comm_and_process(symd, tmp_path):
    recording = Recording()
    (address,), names = named_code(recording, tmp_path, "main")
    recording.comm("worker", 1, tid=2)
    for tid in 1, 2:
        recording.sample(address, tid=tid)
    for pid in range(10, 40):
        recording.comm("echo", pid)
        recording.sample(address, pid=pid)
    inputs = recording.save(tmp_path / "perf.data"), names
    assert [(row["name"], row["threads"], row["total"]["samples"]) for row in report(
        symd, "--by=comm", *inputs)["rows"]] == [("echo", 30, 30), ("app", 1, 1), ("worker", 1, 1)]
    assert [(row["name"], row["total"]["samples"]) for row in report(
        symd, "--by=process", "--top=2", *inputs)["rows"]] == [("app (1)", 2), ("echo (10)", 1)]


def test_people_get_periods_and_programs_get_counts(symd, tmp_path):
    recording = Recording()
    (early, late), names = named_code(recording, tmp_path, "early", "late")
    for address, period in (early, 1), (early, 1), (early, 2), (late, 96):
        recording.sample(address, period=period)
    inputs = recording.save(tmp_path / "perf.data"), names
    assert re.search(r"96\.0% +96\.0%  late", symd("report", *inputs))
    assert symd.run("annotate", "late", *inputs).stdout.startswith("late: 96.0% self")
    assert "late\n96 events, 1 sample, 96.00%" in symd("perf", "-f", "flamegraph", *inputs)
    counted = symd.run("perf", "-f", "folded", *inputs)
    assert counted.stdout == "app;early 3\napp;late 1\n" and "--weight period" in counted.stderr
    assert symd("perf", "-f", "folded", "--weight=samples", *inputs) == counted.stdout


def test_the_timeline_as_json(symd, app):
    inputs = app.recording({"app::main;app::parse": 300, "app::main;app::render": 100})
    timeline = report(symd, "--timeline", *inputs)
    assert sum(timeline["threads"][0]["running"]) == timeline["whole"]["weight"]
    assert [(phase["function"], phase["total"]["share"]) for phase in timeline["phases"]] == [
        ("app::parse", pytest.approx(0.75, abs=0.02)),
        ("app::render", pytest.approx(0.25, abs=0.02))]
    assert symd("perf", "--timeline", *inputs) == symd("perf", "-f", "timeline", *inputs)
    chosen = report(symd, *timeline["phases"][1]["options"].split(), *inputs)
    assert chosen["functions"][0]["name"] == "app::render"


def test_script_has_no_name_that_its_readers_would_lose(symd, tmp_path):
    inputs = named(tmp_path, {"(anonymous namespace)::f": 1, "call<fn(u8) -> u8>": 1})
    assert [x.frames[0].name for x in parse_script(symd("perf", "-f", "script", *inputs))] == [
        "{anonymous namespace}::f", "call<fn(u8) \u2192 u8>"]


def test_a_flame_graph_is_bounded_and_says_what_it_lacks(symd, tmp_path):
    recording, dice = Recording(), random.Random(1)
    addresses, names = named_code(recording, tmp_path, *(f"{'long_' * 99}{i}" for i in range(999)))
    for _ in range(1500):
        recording.sample(*dice.sample(addresses, 40), addresses[0])
    graph = symd("perf", "-f", "flamegraph", recording.save(tmp_path / "perf.data"), names).encode()
    assert 100_000 < len(graph) < 5_000_000
    assert ElementTree.fromstring(graph).find(".//*[@id='frames-note']").text.startswith("Left out")


def test_each_folded_frame_of_a_graph_knows_what_it_hides(symd, app):
    inputs = app.recording({f"{RUNTIME};app::main;{leaf}": 1 for leaf in (GROWING, "app::parse")})
    page = ElementTree.fromstring(symd("perf", "-f", "flamegraph", "--inverted", *inputs).encode())
    descriptions = page.findall("*[@id='frames']//{*}desc")
    runs = [x.text.replace("\n", ";") for x in descriptions if x.text]
    assert runs == ["alloc::vec::reserve;core::ops::call", RUNTIME]
    assert [x.get("data-as") for x in descriptions] == [None, None, "1"]


@pytest.mark.parametrize("options, message", [
    (["--focus=nothing"], "--focus 'nothing' matches no function"),
    (["--focus=("], "matches no function"),
    (["--focus=main", "--ignore=main"], "no sample passes"),
    (["--callers=mai"], "these come close: app::main"),
    (["--callers=main", "-f", "folded"], "try --focus"),
    (["--inverted", "-f", "script"], "--inverted goes with"),
    (["--timeline", "-f", "folded"], "--timeline goes with"),
    (["--color=red"], "--color takes"),
])
def test_questions_without_an_answer(symd, app, options, message):
    result = symd.run("perf", *options, *app.recording({"app::main": 1}), status=None)
    assert result.returncode and message in result.stderr and not result.stdout


@pytest.mark.parametrize("rows, options, environment, is_coloured, is_paged", [
    (50, [], {}, True, False), (4, [], {"NO_COLOR": "1"}, False, True),
    (4, ["--no-pager", "--color=never"], {}, False, False)])
def test_colour_and_the_pager(symd, app, rows, options, environment, is_coloured, is_paged):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (rows, 100))
    run("sh", "-c", f'"$@" >{os.ttyname(theirs)}', "sh", symd.program, "perf", *options,
        *app.recording({"app::main": 1}),
        env={**symd.env, "TERM": "xterm", "PAGER": "sed s/^/paged:/", **environment})
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError):  # which is how a terminal ends
        while True:
            shown += os.read(ours, 65536)
    os.close(ours)
    assert b"app::main" in shown
    assert (b"\x1b[" in shown, b"paged:" in shown) == (is_coloured, is_paged)
