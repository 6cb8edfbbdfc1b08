"""--waiting, --wall and the timeline: on made-up schedules, and on programs that really wait."""
import json
import random
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from support import corpus, tokio_service
from support.perf_data import IN_USER, RAW, USUAL, Recording, named_code, parse_folded
from support.recording import Perf, parse_script
from support.schedule import MILLISECOND, START, Schedule

POOL = "tokio::runtime::blocking::pool::Inner::run;tokio::runtime::task::raw::poll"
WORKER = POOL + ";tokio::runtime::scheduler::multi_thread::worker::Context::run_task"
PARKED = POOL + ";tokio::runtime::scheduler::multi_thread::worker::Context::park_timeout"
BLOCK_ON = "tokio::runtime::park::CachedParkThread::park"
IN_PLACE = "tokio::runtime::scheduler::multi_thread::worker::block_in_place"
KINDS = {
    "main;read": "blocked",
    "main;lock": "blocked",
    WORKER + ";handler;read": "blocking its worker",
    WORKER + ";handler;" + BLOCK_ON: "blocking its worker",
    WORKER + f";handler;{IN_PLACE};read": "blocked",
    POOL + ";handler;read": "blocked",  # spawn_blocking
    PARKED: "idle",
    "main;" + BLOCK_ON: "idle",
    "rayon_core::sleep::Sleep::sleep": "idle",
}
NAMES = sorted({name for stack in KINDS for name in stack.split(";")} | {"work", "other"})


def milliseconds(symd, *arguments):
    folded = parse_folded(symd("perf", "-f", "folded", *arguments))
    return {stack.removeprefix("app;"): time / MILLISECOND for stack, time in folded.items()}


def report(symd, *arguments):
    return json.loads(symd.run("perf", "-f", "json", *arguments).stdout)


@pytest.mark.parametrize("seed", range(3))
def test_every_millisecond_of_a_random_schedule_is_accounted_for(symd, tmp_path, seed):
    chance, spans = random.Random(seed), []
    schedule = Schedule(tmp_path, NAMES, order="<>"[seed % 2])
    for tid in 1, 2, 3:
        schedule.comm("app", tid=tid)
        now = 0
        for stack in chance.sample([*KINDS] * 3, 3 * len(KINDS)):
            ran, waited = chance.randint(1, 3), chance.randint(1, 40)
            is_preempted = chance.random() < .2
            schedule.run("main;work", now, ran, tid)
            schedule.wait(stack, now + ran, waited, tid, is_preempted)
            kind = "preempted" if is_preempted else KINDS[stack]
            spans += [(tid, "main;work", now, now + ran),
                      (tid, f"{stack};[{kind}]", now + ran, now + ran + waited)]
            now += ran + waited
    inputs = schedule.inputs()

    def expected(without=(), tids=(1, 2, 3), first=0, last=10**6):
        times = Counter()
        for tid, stack, start, end in spans:
            if tid in tids and not stack.endswith(without):
                times[stack] += max(min(end, last) - max(start, first), 0)
        return +times

    assert milliseconds(symd, "--wall", "--idle", *inputs) == expected()
    assert milliseconds(symd, "--wall", "--tid", "2", *inputs) == expected("[idle]", [2])
    assert milliseconds(symd, "--waiting", "--time", "+0.1,+0.3", *inputs) == expected(
        ("[idle]", "work"), first=100, last=300)


@pytest.fixture
def small(tmp_path):
    schedule = Schedule(tmp_path, NAMES)
    schedule.run("main;work", 0, 10)
    schedule.wait("main;read", 10, 30)
    schedule.wait("main;work", 41, 5, is_preempted=True)
    schedule.wait(WORKER + ";handler;read", 5, 20, tid=2)
    schedule.wait(PARKED, 26, None, tid=2)
    schedule.run("main;work", 100, 1)
    return schedule.inputs()


def test_headings_give_wall_and_processor_time(symd, small):
    times = "11.0 ms of processor time in 100 ms of wall time\n"
    waits = ("Waits: 20.0 ms blocking its worker, 30.0 ms blocked, 5.00 ms preempted; "
             "--idle adds 74.0 ms\n")
    assert symd("perf", "--wall", *small).startswith(
        "66.0 ms of running and waiting: " + times + waits)
    assert symd("perf", "--waiting", *small).startswith(
        "55.0 ms of waiting, beside " + times + waits)
    assert symd("perf", *small).startswith("11 samples of cpu-clock: " + times + "--waiting and")
    whole = report(symd, "--waiting", *small)
    assert (whole["duration_ns"], whole["processor_ns"]) == (100 * MILLISECOND, 11 * MILLISECOND)
    assert whole["waits_ns"] == {kind: time * MILLISECOND for kind, time in {
        "blocking-worker": 20, "blocked": 30, "preempted": 5, "idle": 74}.items()}


@pytest.mark.parametrize("option, total", [("--waiting", 55), ("--wall", 66)])
def test_every_view_and_format_has_the_same_time(symd, small, tmp_path, option, total):
    def show(*arguments):
        return symd.run("perf", option, *arguments, *small).stdout

    for view in ["--fold"], ["--inverted"], ["--by", "task"]:
        assert sum(parse_folded(show("-f", "folded", *view)).values()) == total * MILLISECOND
    for group in "function", "line", "file", "crate", "module", "thread", "comm", "process":
        rows = report(symd, option, "--by", group, *small)["rows"]
        assert sum(row["self"]["weight"] for row in rows) == total * MILLISECOND, group
    assert sum(wait.period for wait in parse_script(show("-f", "script"))) == total * MILLISECOND
    assert re.search(r"20.0 ms .*\[blocking its worker\]", show("-f", "tree", "--inverted"))
    assert re.search(r"20.0 ms .* handler", show("--callers", "read"))
    assert "[preempted]" not in show("-f", "folded", "--ignore", "preempted")
    titles = ElementTree.fromstring(show("-f", "flamegraph")).iterfind(".//{*}title")
    assert any(title.text.startswith("[blocked]\n30.0 ms") for title in titles)
    show("-o", tmp_path / "waits.pb.gz")
    assert report(symd, tmp_path / "waits.pb.gz")["whole"]["weight"] == total * MILLISECOND


def test_diff_compares_waits(symd, tmp_path):
    sides = []
    for length in 10, 30:
        (tmp_path / str(length)).mkdir()
        schedule = Schedule(tmp_path / str(length), NAMES)
        for turn in range(100):
            schedule.wait("main;read", turn * 50, length)
        sides.append(tmp_path / f"{length}.tar.zst")
        symd.run("pack", *schedule.inputs(), "-o", sides[-1])
    rows = json.loads(symd.run("diff", "--waiting", "-f", "json", *sides).stdout)["rows"]
    assert [row["total"]["change"] for row in rows if row["name"] == "read"] == [2000 * MILLISECOND]


def test_a_counter_runs_for_as_long_as_the_switches_say(symd, tmp_path):
    schedule = Schedule(tmp_path, NAMES, events=("cycles", "sched:sched_switch"))
    schedule.wait("main;read", 0, 10)
    schedule.run("main;work", 14, 1, period=12345)
    schedule.wait("main;read", 16, 10)
    schedule.run("main;other", 27, 1, period=1)
    assert milliseconds(symd, "--wall", *schedule.inputs()) == {
        "main;read;[blocked]": 20, "main;work": 4, "main;other": 3}


def test_wall_time_without_running_samples_is_said_to_be_partial(symd, tmp_path):
    schedule = Schedule(tmp_path, NAMES, events=("dummy", "sched:sched_switch"))
    schedule.wait("main;read", 0, 10)
    inputs = schedule.inputs()
    assert "their time is missing" in symd.run("perf", "--wall", *inputs).stderr
    assert milliseconds(symd, "--waiting", *inputs) == {"main;read;[blocked]": 10}


def test_a_wait_without_a_sample_borrows_no_stack_and_an_exit_is_none(symd, tmp_path):
    schedule = Schedule(tmp_path, NAMES)
    schedule.wait("main;read", 0, 10)
    schedule.run("main;work", 10, 1)
    schedule.wait(None, 11, 30)
    schedule.end(1, tid=2)
    schedule.wait("main;lock", 2, None, tid=2)
    result = symd.run("perf", "--waiting", "-f", "folded", *schedule.inputs())
    assert parse_folded(result.stdout) == {"app;main;read;[blocked]": 10 * MILLISECOND,
                                           "app;[no stack recorded];[blocked]": 30 * MILLISECOND}
    assert "75.0% of the waiting time has no stack" in result.stderr


def test_off_cpu_samples_of_old_and_current_perf(symd, tmp_path):
    old = Schedule(tmp_path, NAMES, events=("cpu-clock", "offcpu-time"))
    old.run("main;work", 0, 2)
    old.sample(*old.chain("main;read"), event=1, period=7 * MILLISECOND, time=2**64 - 2**32)
    assert milliseconds(symd, "--wall", *old.inputs()) == {"main;work": 2, "main;read;[blocked]": 7}

    new = Schedule(tmp_path, NAMES, events=("cpu-clock", "offcpu-time"), fields=USUAL | RAW)
    chain = [IN_USER, *new.chain(WORKER + ";read")]
    raw = new.pack("ii", 1, 1) + new.words(600 * MILLISECOND, len(chain), *chain) + bytes(4)
    new.sample(IN_USER, event=1, time=START, tail=new.pack("I", len(raw)) + raw)
    assert milliseconds(symd, "--waiting", *new.inputs()) == {
        WORKER + ";read;[blocking its worker]": 600}


def test_what_cannot_be_shown_is_refused_with_its_fix(symd, small, tmp_path):
    def refusal(*arguments, status=1):
        return symd.run("perf", *arguments, status=status).stderr

    plain = Recording()
    (tmp_path / "plain").mkdir()
    plain.sample(*named_code(plain, tmp_path / "plain", "main")[0])
    path = plain.save(tmp_path / "plain.data")
    for inputs in [path], [*small, path]:
        assert re.search("plain.data: does not tell when threads waited; .*symd record --wall",
                         refusal("--wall", *inputs))
    assert "--idle shows them" in refusal("--waiting", "--time", "+0.06,+0.09", *small)
    assert "no thread waited" in refusal("--waiting", "--tid", "9", *small)
    for options in ["--wall", "--waiting"], ["--wall", "-e", "a"], ["-e", "a", "--waiting"]:
        assert "only one of" in refusal(*options, *small, status=2)
    assert "--idle goes with" in refusal("--idle", *small, status=2)
    symd.run("perf", "-o", tmp_path / "sums.pb.gz", *small)
    assert "no timeline" in refusal("-f", "timeline", tmp_path / "sums.pb.gz")


def phases_in(text):
    """The options that select each phase, and its function."""
    rows = re.findall(r"^ +[A-Z] +\S+%  (--time \S+(?: --tid \d+)?) +(\S+) \(\d+%\)$", text, re.M)
    return [(options.split(), name) for options, name in rows]


def test_the_timeline_finds_phases_and_not_noise(symd, tmp_path):
    chance, schedule = random.Random(1), Schedule(tmp_path, NAMES)
    schedule.comm("app", tid=2)
    for now in range(1000):
        for tid in 1, 2:
            if tid == 1 and 600 <= now < 700:
                schedule.run("main;handler", now, 1)
            elif tid == 1 or now < 500:
                schedule.run(chance.choice(["main;work"] * 2 + ["main;other"]), now, 1, tid)
    schedule.wait(WORKER + ";read", 500, 250, tid=2)
    schedule.wait(PARKED, 750.1, None, tid=2)
    inputs = schedule.inputs()
    text = symd("perf", "-f", "timeline", *inputs, env={"COLUMNS": 104})
    assert re.search(r"^app 1 +█{80}$", text, re.M)
    assert re.search(r"^app 2 +█{40}!{20}\.{20}$", text, re.M)
    phases = phases_in(text)
    assert [name for _, name in phases] == ["work", "handler", "work"]
    chosen = {row["name"]: row["self"]["samples"]
              for row in report(symd, "--by", "function", *phases[1][0], *inputs)["rows"]}
    assert chosen["handler"] >= 95 and sum(chosen.values()) <= 115
    assert "read" in [name for _, name in phases_in(symd("perf", "-ftimeline", "--wall", *inputs))]


def test_a_stray_sample_does_not_stretch_a_phase(symd, tmp_path):
    schedule = Schedule(tmp_path, NAMES)
    for now in *range(400), 1999:
        schedule.run("main;work", now, 1)
    (options, name), *_ = phases_in(symd("perf", "-f", "timeline", *schedule.inputs()))
    assert name == "work" and 0.39 < float(options[1].split(",")[1]) < 0.45


def test_short_waits_here_and_there_are_no_phases(symd, tmp_path):
    schedule = Schedule(tmp_path, NAMES)
    for start in range(0, 2000, 200):
        schedule.run("main;work", start, 160)
        schedule.wait("main;read", start + 160, 40)
    text = symd("perf", "-f", "timeline", "--wall", *schedule.inputs())
    assert [name for _, name in phases_in(text)] == ["work"]


def test_the_timeline_of_many_threads_fits_a_narrow_terminal(symd, tmp_path):
    schedule = Schedule(tmp_path, NAMES)
    for tid in range(1, 301):
        schedule.comm("\033[2J" + "é" * 5, tid=tid)
        schedule.run("main;work", tid, 1 + tid % 3, tid)
    text = symd("perf", "-f", "timeline", "--top", "4", *schedule.inputs(), env={"COLUMNS": 70})
    assert max(map(len, text.splitlines())) <= 70 and "\033" not in text
    assert "296 other threads" in text


def record_waits(symd, folder, *command):
    Perf(folder)
    result = symd.run("record", "--wall", "--", *command, cwd=folder)
    if "no stacks" in result.stderr:
        pytest.skip("perf may not look into the kernel here")
    return result.stdout


def test_a_program_that_sleeps_and_computes_is_reported_so(symd, tmp_path):
    """The program measures its own sleep, which a busy machine draws out."""
    printed = record_waits(symd, tmp_path, corpus.build("naps"), "300", "100")
    slept = float(re.match(r"slept (\S+)\n.* of running and waiting: ", printed)[1])
    folded = symd.run("perf", "--wall", "-f", "folded", cwd=tmp_path).stdout

    def time_in(pattern):
        return sum(time for stack, time in parse_folded(folded).items()
                   if re.search(pattern, stack)) / MILLISECOND

    assert 295 <= time_in(r";nap;.*\[blocked\]$") <= slept + 1
    assert time_in(r";compute\b(?!.*\]$)") == pytest.approx(100, rel=.05)


def test_a_program_that_only_sleeps_has_no_problem(installed, tmp_path):
    """Its few samples are in the loader, and its one wait is known exactly."""
    Perf(tmp_path)
    result = installed.run("record", "--wall", "-F", "10000", corpus.build("naps"), "50", "0",
                           cwd=tmp_path)
    assert "blocked" in result.stdout
    assert "too short" not in result.stdout and "end early" not in result.stderr


def test_the_planted_problems_of_the_service_are_found(installed, tmp_path):
    def show(*arguments):
        return installed.run(*arguments, cwd=tmp_path).stdout

    printed = record_waits(installed, tmp_path, tokio_service.program(), "1000")
    for problem, call in ("blocking in async", "sleep"), ("contention", "lock"):
        line = tokio_service.line_of("planted: " + problem)
        assert re.search(rf"%  blocking its worker +src/main.rs:{line} +\S+::{call}\n", printed)
        assert re.search(rf"% +{line} .*planted: {problem}",
                         show("annotate", "--waiting", "audit" if call == "sleep" else "record"))
    waits = report(installed, "--waiting", tmp_path / "perf.data")
    [blocking] = [row["total"] for row in waits["waits"] if row["function"] == "service::audit"]
    calls = sum((n * 8 + task + n % 2) % 500 == 0 for task in range(8) for n in range(1000))
    assert calls / 2 <= blocking["samples"] <= calls  # perf may lose some on a busy machine
    assert blocking["weight"] >= blocking["samples"] * 30 * MILLISECOND
    assert waits["waits_ns"]["idle"] > 1000 * MILLISECOND  # the main thread, at the least

    [options] = [options for options, name in phases_in(show("perf", "-f", "timeline"))
                 if name == "service::compaction"]
    start, end = map(float, options[1].split(","))
    assert 1 < start < end and end > 1.6  # it sleeps for 1.5 s first
    assert re.search(r"%  service::compaction ", show("perf", "--own-code", "--by", "function",
                                                      "--top", "1", *options))

    above, check, _ = show("annotate", "--asm", "score").partition("[bounds check: panics")
    assert check and re.findall(r"^ {25}\S+:(\d+)", above, re.M)[-1] == str(
        tokio_service.line_of("planted: bounds check"))

    for option in [], ["--wall", "--idle", "--weight", "samples"]:
        stacks = parse_folded(show("perf", "-f", "folded", *option))
        whole = sum(count for stack, count in stacks.items()
                    if re.match(r"[^;]*;(_start|\w*clone3?);", stack))
        assert whole >= .97 * sum(stacks.values())
