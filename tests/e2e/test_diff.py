"""symd diff: exact figures on made-up recordings, and two real builds."""
import json
import random
from xml.etree import ElementTree

import pytest

from support import CORPUS, corpus
from support.perf_data import Recording
from support.process import run
from support.recording import code_segment_of, record_shares, recording_of


@pytest.fixture
def recorded(tmp_path):
    def record(name, counts, period=1000, event="cycles"):
        """Each function is called by `main`, and lies at another address in each recording."""
        recording = Recording(events=(event,))
        recording.comm(name)
        places = {function: 0x1000 * len(name) + 0x100 * index
                  for index, function in enumerate(["main", *counts])}
        for function, offset in places.items():
            recording.kernel_symbol(function, 2**63 + offset, 0x100)
        for function, count in counts.items():
            for _ in range(count):
                recording.sample(2**63 + places[function] + 8, 2**63 + places["main"] + 8,
                                 period=period, mode=1)
        return recording.save(tmp_path / name)
    return record


@pytest.fixture
def pair(recorded):
    return (recorded("base", {"slowed": 100, "steady": 500, "quickened": 350, "gone": 50}),
            recorded("branch", {"slowed": 300, "steady": 520, "quickened": 100, "new": 80}))


def compare(symd, *arguments):
    result = json.loads(symd.run("diff", "-f", "json", *arguments).stdout)
    return result["whole"], {row["name"]: row for row in result["rows"]}


def test_table(symd, pair):
    assert symd("diff", *pair) == """\
cycles: 1.00 M before, 1.00 M after, +0.0% ~
From 1,000 and 1,000 samples. ~ marks a change within sampling noise.
With one run a side, machine noise is unknown; record three a side, and use --vs.

  Before    After    Change   Share  Points   Function
   100 k    300 k    +200 k   30.0%   +20.0   slowed
       0   80.0 k   +80.0 k    8.0%    +8.0   new
   350 k    100 k    -250 k   10.0%   -25.0   quickened
  50.0 k        0   -50.0 k    0.0%    -5.0   gone
   500 k    520 k   +20.0 k   52.0%    +2.0 ~ steady
"""
    assert symd("diff", *pair, "--top=2").split()[-1] == "quickened"


def test_json(symd, pair):
    _, rows = compare(symd, *pair)
    assert rows["slowed"]["self"] == {
        "before": {"samples": 100, "events": 100_000, "share": 0.1},
        "after": {"samples": 300, "events": 300_000, "share": 0.3},
        "change": 200_000, "share_change": 0.2, "within_noise": False}
    assert rows["gone"]["self"]["change"] == -50_000
    assert rows["main"]["total"]["after"]["share"] == 1


def test_names_stay_text(symd, recorded, tmp_path):
    name = "<b>|`x`&"
    pair = recorded("base", {name: 10, "less": 300}), recorded("branch", {name: 200, "less": 100})
    symd("diff", *pair, "-o", tmp_path / "a.md")
    assert "\n| `` <b>\\|`x`& `` | 10.0 k | 200 k | +190 k |" in (tmp_path / "a.md").read_text()
    symd("diff", *pair, "-o", tmp_path / "a.svg")
    groups = ElementTree.parse(tmp_path / "a.svg").findall(".//*[@data-span]")
    assert {group[0].text.split("\n")[0]: group.get("class") for group in groups} == {
        "all": "same", "main": "same", name: "much more", "less": "much less"}


@pytest.mark.parametrize("limit, status", [("19", 3), ("19.5%", 3), ("20.5", 0), ("-1", 2),
                                           ("2,5", 2), ("nan", 2), ("", 2)])
def test_gate(symd, pair, limit, status):
    result = symd.run("diff", *pair, "--fail-above", limit, status=status)
    assert ("slowed grew by 20.0%" in result.stderr) == (status == 3)
    assert ("steady" in result.stdout) == (status != 2)


def test_gate_sees_growth_that_is_spread_out(symd, recorded):
    pair = [recorded(name, {f"f{n}": count for n in range(50)})
            for name, count in (("base", 20), ("branch", 26))]
    assert "the whole grew by 30.0%" in symd.run("diff", *pair, "--fail-above=10", status=3).stderr
    symd("diff", *reversed(pair), "--fail-above=0")


def test_gate_says_when_only_noise_lets_a_change_pass(symd, recorded):
    pair = recorded("base", {"a": 10, "b": 10}), recorded("branch", {"a": 16, "b": 8})
    assert "a grew by 30.0% of all of BEFORE, which is above 5% but within noise" in symd.run(
        "diff", *pair, "--fail-above=5").stderr


def test_shares_leave_out_the_length_of_a_run(symd, recorded):
    pair = recorded("base", {"a": 100, "b": 300}), recorded("branch", {"a": 300, "b": 900})
    symd.run("diff", *pair, "--fail-above=5", status=3)
    assert symd("diff", *pair, "--shares", "--fail-above=5").endswith(
        "   25.0%    25.0%    +0.0 ~ a\n   75.0%    75.0%    +0.0 ~ b\n")
    slowed = recorded("slowed", {"a": 600, "b": 600})
    assert "a grew by 25.0%" in symd.run("diff", pair[0], slowed, "--shares", "--fail-above=5",
                                         status=3).stderr


def test_other_checkouts_and_versions_line_up(symd, tmp_path):
    def record(side, version, **others):
        files = {"parse": f"/{side}/src/parse/mod.rs", "emit": f"/{side}/src/emit/mod.rs",
                 "find": f"/cargo/registry/regex-{version}/src/dfa.rs", **others}
        program = tmp_path / f"app-{side}"
        run("gcc", "-g", "-shared", "-xc", "-", "-o", program, stdin="".join(
            f'#line 2 "{path}"\nint {name}() {{ return 1; }}\n' for name, path in files.items()))
        return recording_of(program, tmp_path / side, {(name,): 10 for name in files})

    pair = (*record("base", "1.7.1", old="/base/src/old/mod.rs"),
            *record("branch", "1.8.0", new="/branch/src/new/mod.rs"))

    def samples(grouping):
        return {name: (row["self"]["before"]["samples"], row["self"]["after"]["samples"])
                for name, row in compare(symd, *pair, "--by", grouping)[1].items()}

    files = {"/branch/src/parse/mod.rs": (10, 10), "/branch/src/emit/mod.rs": (10, 10),
             "regex@1.8.0/src/dfa.rs": (10, 10), "/base/src/old/mod.rs": (10, 0),
             "/branch/src/new/mod.rs": (0, 10)}
    assert samples("file") == files
    assert samples("line") == {f"{name}:2": counts for name, counts in files.items()}
    assert samples("module") == {"app-branch": (40, 40)}


def test_chance_is_noise_at_any_frequency(symd, recorded):
    dice = random.Random(7)

    def draw(samples):
        drawn = dice.choices(range(200), [1 / (n + 1) for n in range(200)], k=samples)
        return {f"f{n}": drawn.count(n) for n in range(200)}

    whole, rows = compare(symd, recorded("base", draw(500), period=10_000),
                          recorded("branch", draw(5000), period=1000))
    assert whole["change"] == 0
    assert sum(not row["self"]["within_noise"] for row in rows.values()) <= 2


def test_other_events_compare_by_share(symd, recorded):
    pair = (recorded("base", {"a": 100, "b": 300}),
            recorded("branch", {"a": 200, "b": 200}, period=7, event="instructions"))
    text = symd.run("diff", *pair, "--fail-above=24", status=3).stdout
    assert "only shares compare" in text and "   25.0%    50.0%   +25.0   a\n" in text
    assert compare(symd, *pair)[1]["a"]["self"]["change"] is None


def test_several_runs_give_means(symd, recorded, tmp_path):
    base = [recorded(f"base{n}", {"slowed": 100 + n, "wild": 300 + 50 * n}) for n in (-2, 0, 2)]
    branch = [recorded(f"branch{n}", {"slowed": 200 + n, "wild": 450 + 50 * n}) for n in (-2, 0, 2)]
    runs = *base, "--vs", *branch
    result = symd.run("diff", *base, "--fail-above=5", "--vs", "--", *branch, status=3)
    assert result.stdout == """\
cycles: 400 k before, 650 k after, +62.5% ~
Means of 3 and 3 runs, from 1,200 and 1,950 samples. ~ marks a change within their spread,
by Student's t test at 5% for all rows together.

  Before    After    Change   Share  Points   Function
   100 k    200 k    +100 k   30.8%    +5.8   slowed
   300 k    450 k    +150 k   69.2%    -5.8 ~ wild
"""
    assert result.stderr == "symd: slowed grew by 25.0% of all of BEFORE, which is above 5%\n"
    assert "record more runs" in symd.run("diff", *runs, "--fail-above=30").stderr
    graph = ElementTree.fromstring(symd("diff", *runs, "-f", "flamegraph"))
    assert {group[0].text.split("\n")[0]: group.get("class")
            for group in graph.findall(".//*[@data-span]")} == {
        "all": "same", "main": "much more", "slowed": "much more", "wild": "same"}

    report = json.loads(symd("diff", *base, "--vs", branch[1], "--json"))
    assert report["runs"] == {"before": 3, "after": 1} and report["noise"] == "runs"
    assert report["whole"]["before"] == {"samples": 1200, "events": 400_000, "share": 1}
    assert "machine noise is unknown" in symd("diff", *base[:2], "--vs", branch[1])
    run("tar", "-cf", "pieces.tar", *(path.name for path in base), cwd=tmp_path)
    assert "one run a side" in symd("diff", tmp_path / "pieces.tar", "--vs", branch[1])


@pytest.mark.parametrize("runs, step, is_whole_noise, is_row_noise", [
    (3, 132, False, False), (3, 134, True, False), (3, 203, True, False), (3, 206, True, True),
    (5, 148, False, False), (5, 150, True, False)])
def test_the_thresholds_are_those_of_students_table(symd, recorded, runs, step, is_whole_noise,
                                                    is_row_noise):
    """t is 612.4 / step for three runs a side: 4.604 at 1%, and 2.999 at 4%. For five it is
    500 / step: 3.355 at 1%."""
    base, branch = ([recorded(f"{mean}-{n}", {"all": 100}, period=mean + step * (n - runs // 2))
                     for n in range(runs)] for mean in (1000, 1500))
    whole, rows = compare(symd, *base, "--vs", *branch)
    assert whole["within_noise"] == is_whole_noise
    assert rows["all"]["self"]["within_noise"] == is_row_noise


def test_a_busy_machine_seldom_trips_the_gate_and_a_doubled_function_always_does(symd, recorded):
    dice = random.Random(16)
    usual = {"steady": 450, "slowed": 250, **{f"f{n}": 10 for n in range(30)}}

    def record(name, **factors):
        speed = dice.uniform(0.88, 1.12)
        return recorded(name, {function: round(speed * factors.get(function, 1) *
                                               dice.gauss(count, count**0.5 / 2))
                               for function, count in usual.items()})

    def trips(*arguments):
        return symd.run("diff", "--fail-above=5", *arguments, status=None).returncode == 3

    same = [record(f"same{n}") for n in range(12)]
    slowed = [record(f"slowed{n}", slowed=2) for n in range(5)]
    draws = [dice.sample(same, 6) for _ in range(20)]
    assert sum(trips(*draw[:3], "--vs", *draw[3:]) for draw in draws) <= 1
    assert sum(trips(*draw[:2]) for draw in draws) > 1
    assert all(trips(*draw[:3], "--vs", *dice.sample(slowed, 3)) for draw in draws[:8])


def test_shares_of_runs_leave_out_their_lengths(symd, recorded):
    base, branch = ([recorded(f"{a}-{n}", {"a": a * n, "b": (100 - a) * n}) for n in (1, 3, 9)]
                    for a in (20, 40))
    symd.run("diff", *base, "--vs", *branch, "--fail-above=5")
    assert "a grew by 20.0%" in symd.run("diff", *base, "--vs", *branch, "--shares",
                                         "--fail-above=5", status=3).stderr


@pytest.fixture(scope="module")
def record_library(tmp_path_factory):
    """`inner` is inlined in `outer`, in a library that has a part of 100 samples."""
    def record(samples, *flags, name="libwork.so"):
        folder = tmp_path_factory.mktemp("library")
        run("gcc", "-O2", "-g", "-shared", "-Wl,--build-id", "-xc", "-", "-o", folder / name,
            stdin="static int inner(int n) { return n * 12345; }\n"
            '__attribute__((visibility("hidden"))) int outer(int n) { return inner(n); }')
        outer = corpus.symbols(folder / name)["outer"][0]
        if flags:
            run("strip", *flags, folder / name)
        recording = Recording()
        offset, address, size = code_segment_of(folder / name)
        recording.mmap(folder / name, address, size, offset)
        recording.kernel_symbol("rest", 2**63, 0x100)
        for n in range(100):
            recording.sample(outer) if n < samples else recording.sample(2**63 + 8, mode=1)
        return recording.save(folder / "perf.data")
    return record


@pytest.mark.parametrize("flag, row, caveat", [
    ("-s", "libwork.so (unresolved)", "is unresolved in BEFORE, so it is compared as a whole"),
    ("-g", "outer", "is without debug information in BEFORE, so its inlined functions count")])
def test_detail_that_one_side_lacks_is_no_change(symd, record_library, flag, row, caveat):
    pair = record_library(40, flag), record_library(40), "--trust-paths", "--fail-above=1"
    assert symd.run("diff", *pair).stdout.startswith(f"libwork.so (40% of samples) {caveat}")
    assert {name: row["self"]["change"] for name, row in compare(symd, *pair)[1].items()} == {
        row: 0, "rest": 0}
    assert "inner" in compare(symd, pair[1], *pair[1:])[1]


@pytest.mark.parametrize("samples, flags, name", [
    (90, [], "libwork.so"), (90, ["-s"], "libwork.so"), (20, [], "libother.so")])
def test_a_side_without_names_is_not_compared(symd, record_library, samples, flags, name):
    pair = record_library(samples, *flags, name=name), record_library(samples, "-s")
    pair += ("--trust-paths",)
    for options in [], ["--own-code"], ["-f", "markdown"]:
        result = symd.run("diff", *pair, *options, "--fail-above=5", status=1)
        assert result.stdout.lstrip("`").startswith("Not compared: ")
        assert "rest" not in result.stdout and "cannot judge" in result.stderr
    report = json.loads(symd.run("diff", *pair, "--json").stdout)
    assert not report["compared"] and not report["rows"] and "unresolved" in report["caveat"]
    graph = ElementTree.fromstring(symd.run("diff", *pair, "-f", "flamegraph").stdout)
    assert {group.get("class") for group in graph.findall(".//*[@data-span]")} == {"same"}
    assert "Not compared" not in symd.run("diff", *pair, "--by=thread", "--fail-above=5").stdout


def test_programs_that_are_named_serve_either_side(symd, tmp_path):
    paths = []
    for side in "base", "branch":
        program = tmp_path / f"{side}.so"
        run("gcc", "-g", "-shared", "-xc", "-", "-o", program, stdin=f"void {side}() {{}}")
        paths += recording_of(program, tmp_path / side, {(side,): 10})[0], program
    for words in [*paths[::2], *paths[1::2]], [*paths[:2], "--vs", *paths[2:]]:
        result = symd.run("diff", *words)
        assert {"base", "branch"} <= set(result.stdout.split()) and "not used" not in result.stderr


def test_bad_inputs(symd, pair, recorded, tmp_path):
    assert "BEFORE and AFTER" in symd.run("diff", pair[0], status=2).stderr
    assert f"AFTER: {tmp_path}/absent" in symd.run("diff", pair[0], tmp_path / "absent",
                                                   status=1).stderr
    for words in [*pair, "--vs"], ["--vs", *pair], [pair[0], "--vs", pair[1], "--vs", pair[1]]:
        assert "BEFORE... --vs AFTER..." in symd.run("diff", *words, status=2).stderr
    assert "--vs" in symd.run("diff", *pair, recorded("third", {"a": 1}), status=2).stderr
    other = recorded("other", {"a": 1}, event="instructions")
    assert f"{other}: has none of the samples of cycles" in symd.run(
        "diff", pair[0], other, "--vs", pair[1], status=1).stderr
    assert "is an input" in symd.run("diff", *pair, "-o", pair[1], status=1).stderr


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return [record_shares(base, name) for name in ("shares-legacy", "shares-slow-v0")]


def test_legacy_against_v0_puts_the_slowed_function_first(symd, builds):
    symbols = [run("perf", "script", "-i", path, "-F", "ip,sym", "--no-demangle",
                   "--no-inline").stdout for path in builds]
    assert "_ZN6shares6render" in symbols[0] and "_ZN6shares6render" not in symbols[1]
    for options in ([], ["--own-code"]):
        name, row = next(iter(compare(symd, *builds, *options)[1].items()))
        assert name == "shares::render" and not row["self"]["within_noise"]
    symd.run("diff", *builds, "--fail-above=10", status=3)


def test_a_traits_default_method_lines_up(symd, builds):
    """Legacy calls it Iterator::fold, and v0 Range::fold."""
    _, rows = compare(symd, *builds)
    total = rows["core::iter::traits::iterator::Iterator::fold"]["total"]
    assert total["before"]["samples"] > 100 and total["after"]["samples"] > 100
    assert "core::ops::range::Range::fold" not in rows


def test_a_function_lines_up_whether_it_is_inlined_or_not(symd, builds):
    assert ["shares::stir (inlined)" in symd.run("perf", path, "--names=short").stdout
            for path in builds] == [True, False]
    total = compare(symd, *builds)[1]["shares::stir"]["total"]
    assert total["before"]["samples"] > 100 and total["after"]["samples"] > 100


def test_a_change_of_inlining_is_told(symd, builds):
    lines = (CORPUS / "perf/shares.rs").read_text().splitlines()
    sites = [number for number, line in enumerate(lines, 1) if "= stir(" in line]
    for pair, side, words in ((builds, "before", "was inlined in shares::parse, and is now a call"),
                              (builds[::-1], "after", "was a call from shares::parse, and is now")):
        [change] = json.loads(symd.run("diff", *pair, "--own-code", "--json").stdout)["inlining"]
        assert change.pop("file").endswith("/shares.rs") and change.pop("line") in sites
        assert change == {"function": "shares::stir", "caller": "shares::parse", "inlined_in": side}
        assert f"\nshares::stir {words}" in symd.run("diff", *pair).stdout
    assert "is now" not in symd.run("diff", builds[0], builds[0]).stdout


def test_code_on_no_line_follows_its_file_to_the_other_checkout(symd, builds):
    files = [name for name in compare(symd, *builds, "--by=file")[1] if name.endswith("/shares.rs")]
    assert len(files) == 1 and "shares-slow-v0" in files[0]


def test_packs_compare_as_their_recordings_do(symd, builds, tmp_path):
    packs = [tmp_path / "base", tmp_path / "branch"]
    for recording, pack in zip(builds, packs):
        symd.run("pack", recording, "-o", pack)
    assert compare(symd, *packs, "--own-code") == compare(symd, *builds, "--own-code")
