"""symd diff: exact figures on made-up recordings, and two real builds."""
import json
import random
from xml.etree import ElementTree

import pytest

from support.perf_data import Recording
from support.process import run
from support.recording import record_shares, recording_of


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


def test_bad_inputs(symd, pair, tmp_path):
    assert "BEFORE and AFTER" in symd.run("diff", pair[0], status=2).stderr
    assert f"AFTER: {tmp_path}/absent" in symd.run("diff", pair[0], tmp_path / "absent",
                                                   status=1).stderr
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


def test_code_on_no_line_follows_its_file_to_the_other_checkout(symd, builds):
    files = [name for name in compare(symd, *builds, "--by=file")[1] if name.endswith("/shares.rs")]
    assert len(files) == 1 and "shares-slow-v0" in files[0]


def test_packs_compare_as_their_recordings_do(symd, builds, tmp_path):
    packs = [tmp_path / "base", tmp_path / "branch"]
    for recording, pack in zip(builds, packs):
        symd.run("pack", recording, "-o", pack)
    assert compare(symd, *packs, "--own-code") == compare(symd, *builds, "--own-code")
