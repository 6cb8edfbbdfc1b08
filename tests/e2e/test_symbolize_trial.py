"""The trial whose figures are in docs/guide-panics.md; `pytest -s` shows them."""
import functools

import pytest

from support import BUILD, corpus, traces, trial
from support.process import Symd

VARIANTS = [name for name in corpus.TABLE["traced"]
            if "asan" not in name and name != "orders-static"]


@functools.cache
def cases():
    stacks = {}
    for number, name in enumerate(VARIANTS):
        words = [1000 * number, 200] if name.startswith("orders") else ["bare", 1000 * number, 100]
        stacks[corpus.build(name)] = traces.stacks_in(traces.printed(name, *words))
    return trial.make_cases(stacks)


@pytest.fixture
def outcome(tmp_path):
    def with_cache_of(files, chosen_cases):
        symd = Symd(BUILD / "release/symd/cli/symd", tmp_path)
        symd("cache", "add", *files)
        answers = symd.run("symbolize", "--json", stdin=trial.as_log(chosen_cases)).stdout
        counts = trial.judge(chosen_cases, answers, list(map(corpus.build, VARIANTS)))
        print(dict(counts))
        assert counts["wrong names"] == counts["wrong lines"] == 0
        return counts
    return with_cache_of


def test_the_trial(outcome):
    everything = cases()
    counts = outcome(map(corpus.build, VARIANTS), everything)
    assert counts["traces"] > 1300 and counts["due and resolved"] >= 0.99 * counts["due"] > 900


def test_the_trial_with_debug_files_alone(outcome):
    counts = outcome([traces.file_of(name, "program.debug") for name in VARIANTS], cases())
    assert counts["due and resolved"] > 0.5 * counts["due"]


def test_the_trial_without_the_builds_that_ran(outcome):
    patched = {corpus.build(name) for name in VARIANTS if "patched" in name}
    counts = outcome(set(map(corpus.build, VARIANTS)) - patched,
                     [case for case in cases() if case.program in patched])
    assert counts["traces"] > 400
