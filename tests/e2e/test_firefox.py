"""--format firefox, read by a reader of our own and by Mozilla's."""
import gzip
import json
import os
import time
from collections import Counter

import pytest

from support import BUILD, tokio_service
from support.perf_data import parse_folded
from support.process import TIMEOUT, run
from support.schedule import MILLISECOND, START, Schedule

PROFILER = BUILD / "profiler-cli"


class Profile:
    def __init__(self, symd, *arguments):
        result = symd.run("perf", "-f", "firefox", *arguments, stdin=b"")
        self.whole, self.said = json.loads(gzip.decompress(result.stdout)), result.stderr.decode()
        self.shared, self.threads = self.whole["shared"], self.whole["threads"]
        self.strings = self.shared["stringArray"]
        tables = [table for owner in (self.shared, *self.threads) for table in owner.values()
                  if isinstance(table, dict)]
        assert all(len(column) == table["length"] for table in tables for column in table.values()
                   if isinstance(column, list))

    def row(self, table, index):
        return {key: column[index] for key, column in self.shared[table].items() if key != "length"}

    def frames(self, node):
        """Outermost first, each with its name, file and category spelled out."""
        stack = self.row("stackTable", node)
        frame = self.row("frameTable", stack["frame"])
        function = self.row("funcTable", frame["func"])
        source = function["source"]
        file = source is not None and self.strings[self.row("sources", source)["filename"]]
        frame.update(name=self.strings[function["name"]], file=file,
                     category=self.whole["meta"]["categories"][frame["category"]]["name"])
        step = stack["prefixOffset"]
        return (self.frames(node - step) if step else []) + [frame]

    def weights(self):
        """By the row of the stack."""
        sums = Counter()
        for samples in (thread["samples"] for thread in self.threads):
            for node, weight in zip(samples["stack"], samples["weight"] or [1] * samples["length"]):
                sums[node] += weight
        return sums

    def sources(self):
        table = self.shared["sources"]
        return {self.strings[name]: text for name, text in zip(table["filename"], table["content"])}


def test_stacks_lines_and_categories_are_those_of_the_other_formats(symd, tmp_path_factory):
    recording = tokio_service.recording(tmp_path_factory)
    profile, stacks = Profile(symd, "--names=raw", "--weight=samples", recording), Counter()
    for node, count in profile.weights().items():
        stacks[";".join(frame["name"].replace(";", ",") for frame in profile.frames(node))] += count
    expected = Counter()
    for stack, count in parse_folded(
            symd.run("perf", "-f", "folded", "--names", "raw", recording).stdout).items():
        expected[stack.partition(";")[2]] += count
    assert stacks == expected

    profile, categories, lines = Profile(symd, recording), {}, {}
    for node, count in profile.weights().items():
        frames = profile.frames(node)
        for outer, inner in zip(frames, frames[1:]):
            categories[inner["name"].split("::")[0]] = inner["category"]
            if inner["inlineDepth"]:
                assert inner["inlineDepth"] == outer["inlineDepth"] + 1
                assert (inner["address"], inner["lib"]) == (outer["address"], outer["lib"])
            if inner["name"] == "service::score":
                lines[inner["line"]] = (inner["file"], outer["name"], inner["inlineDepth"])
    assert [categories[crate] for crate in ("service", "tokio", "core")] == [
        "Own code", "Dependencies", "Standard library"]
    main = str(tokio_service.program().parents[2] / "src/main.rs")
    assert lines[tokio_service.line_of("planted: bounds check")] == (
        main, "service::Search::handle", 1)
    assert profile.whole["meta"]["symbolicated"] and not any(profile.sources().values())


def test_source_is_embedded_only_on_request(symd, tmp_path, tmp_path_factory):
    recording = tokio_service.recording(tmp_path_factory)
    folder = tokio_service.program().parents[2]
    main = folder / "src/main.rs"
    profile = Profile(symd, "--embed-source", recording)
    assert profile.sources()[str(main)] == main.read_text()
    assert f"the text of {sum(map(bool, profile.sources().values()))} of its" in profile.said

    (tmp_path / "src").mkdir()
    (tmp_path / "src/main.rs").write_bytes(b'\xef\xbb\xbf"\\\xff\r\n</script>')
    moved = Profile(symd, "--embed-source", "--source-map", f"{folder}={tmp_path}", recording)
    assert moved.sources()[str(main)] == '"\\\ufffd\r\n</script>'
    assert "goes with" in symd.run("perf", "--embed-source", recording, status=2).stderr


def test_waits_are_markers_and_with_wall_also_samples(symd, tmp_path):
    odd = 'read "\\ </script>'
    schedule = Schedule(tmp_path, ["main", "work", odd])
    schedule.comm("helper", tid=2)
    schedule.wait(None, -50, 40, tid=2, is_preempted=True)
    schedule.run("main;work", 0, 10)
    schedule.wait("main;" + odd, 10, 30)
    schedule.run("main;work", 40, 2, tid=2)
    schedule.end(45, tid=2)
    inputs = schedule.inputs()

    profile = Profile(symd, *inputs)
    threads = {thread["name"]: thread for thread in profile.threads}
    assert [(name, thread["pid"], thread["tid"], thread["isMainThread"], thread["unregisterTime"])
            for name, thread in sorted(threads.items())] == [
        ("app", "1", 1, True, None), ("helper", "1", 2, False, 95)]
    assert threads["app"]["samples"]["timeDeltas"] == [50] + [1] * 9
    assert [(profile.strings[markers["name"][0]], *markers["startTime"], *markers["endTime"],
             profile.frames(markers["data"][0]["cause"]["stack"])[-1]["name"])
            for markers in (threads["app"]["markers"], threads["helper"]["markers"])] == [
        ("Blocked", 60, 90, odd), ("Preempted", 0, 40, "[no stack recorded]")]
    assert sum(profile.weights().values()) == 12

    wall = Profile(symd, "--wall", *inputs)
    assert {thread["samples"]["weightType"] for thread in wall.threads} == {"tracing-ms"}
    assert {tuple(frame["name"] for frame in wall.frames(node)): round(weight, 1)
            for node, weight in wall.weights().items()} == {
        ("main", "work"): 12, ("main", odd, "Blocked"): 30,
        ("[no stack recorded]", "Preempted"): 40}


@pytest.mark.parametrize("event", ["sched:sched_switch", "offcpu-time"])
def test_waits_are_found_in_a_pipe_that_names_their_event_late(symd, tmp_path, event):
    schedule = Schedule(tmp_path, ["main", "work", "read"], events=("cpu-clock", event))
    schedule.run("main;work", 0, 10)
    if event == "offcpu-time":
        schedule.sample(*schedule.chain("main;read"), event=1, period=30 * MILLISECOND,
                        time=START + 40 * MILLISECOND)
    else:
        schedule.wait("main;read", 10, 30)
    inputs = schedule.inputs()
    inputs[0].write_bytes(schedule.as_pipe())
    profile = Profile(symd, *inputs)
    markers = profile.threads[0]["markers"]
    assert markers["startTime"] + markers["endTime"] == [10, 40]
    assert profile.frames(markers["data"][0]["cause"]["stack"])[-1]["name"] == "read"


@pytest.mark.parametrize("count, weights", [(3, [3, 5]), (1, [.333, 1.667])])
def test_uneven_periods_weigh_by_the_commonest_or_else_the_mean(symd, tmp_path, count, weights):
    schedule = Schedule(tmp_path, ["light", "heavy"], events=["cycles"])
    schedule.run("light", 0, count, period=MILLISECOND)
    schedule.run("heavy", 3, 1, period=5 * MILLISECOND)
    assert list(Profile(symd, *schedule.inputs()).weights().values()) == weights


@pytest.fixture
def profiler(tmp_path_factory):
    """Runs Mozilla's profiler-cli, and so its daemon, where there is no network."""
    script = PROFILER / "lib/node_modules/@firefox-devtools/profiler-cli/dist/profiler-cli.js"
    if not script.exists():
        pytest.skip("./dev test installs profiler-cli only where there is micromamba")
    if run("unshare", "-rn", "true", status=None).returncode:
        pytest.skip("no network namespace can be made")
    env = {"PATH": os.environ["PATH"], "PROFILER_CLI_NO_SYMBOLICATE": "1",
           "PROFILER_CLI_SESSION_DIR": str(tmp_path_factory.mktemp("pq"))}

    def ask(*words, status=0):
        return run("unshare", "-rn", PROFILER / "bin/node", script, *words, env=env, status=status)

    yield ask
    ask("stop", "--all", status=None)


def test_mozillas_profiler_shows_the_same(installed, profiler, tmp_path, tmp_path_factory):
    recording, path = tokio_service.recording(tmp_path_factory), tmp_path / "profile.json.gz"
    installed.run("perf", "--embed-source", "--weight=samples", "-o", path, recording)
    profiler("load", path, "--symbol-server", "http://127.0.0.1:1", status=None)
    deadline = time.monotonic() + TIMEOUT  # load gives its daemon only half a second to start
    while (state := profiler("thread", "list", status=None)).returncode:
        assert time.monotonic() < deadline, state.stderr
        time.sleep(.5)
    threads = len(json.loads(gzip.decompress(path.read_bytes()))["threads"])
    profiler("thread", "select", ",".join(f"t-{index}" for index in range(threads)))

    functions = json.loads(profiler("thread", "functions", "--json").stdout)["functions"]
    ours, theirs = Counter(), Counter()
    for function in functions:
        theirs[function["name"]] += function["selfSamples"]
    for row in json.loads(installed.run("perf", "-f", "json", recording).stdout)["functions"]:
        ours[row["name"]] += row["self"]["samples"]
    assert +theirs == ours and len(ours) > 20

    # Without a search, its tree may have no room for the function.
    tree = json.loads(profiler("thread", "samples-bottom-up", "--json", "--search", "::score",
                               "--max-lines", "2000").stdout)["invertedCallTree"]
    [score] = [node for node in tree["children"] if node["name"] == "service::score"]
    assert (score["inlineStatus"], score["children"][0]["name"]) == (
        "inlined", "service::Search::handle")
    listing = profiler("function", "annotate", score["functionHandle"], "--mode", "src").stdout
    [line] = [line.split() for line in listing.splitlines() if "planted: bounds check" in line]
    number = tokio_service.line_of("planted: bounds check")
    rows = json.loads(installed.run("perf", "-f", "json", "--by", "line", recording).stdout)["rows"]
    [row] = [row for row in rows if row["name"] == f"src/main.rs:{number}"]
    assert line[:3] == [str(number), str(row["self"]["samples"]), str(row["total"]["samples"])]
