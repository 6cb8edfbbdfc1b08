"""Finding what is planted in corpus/service, a tokio program, with symd alone."""
import json
import re

import pytest

from support import tokio_service
from support.perf_data import parse_folded
from support.tokio_service import line_of


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return tokio_service.recording(tmp_path_factory, "dwarf")


def report(symd, *arguments):
    return json.loads(symd.run("report", "-f", "json", *arguments).stdout)


def walk(nodes, above=()):
    for node in nodes:
        yield above, node
        yield from walk(node["children"], (*above, node["name"]))


def test_the_first_screen_is_about_the_program(symd, recording):
    text = symd.run("report", "--top=8", recording, env={"COLUMNS": 100}).stdout
    assert max(map(len, text.splitlines())) <= 100
    functions, lines = text.split("\n\n")[2:4]
    assert "service::request" in functions and "service::sorted" in functions
    assert "tokio" not in functions and f" src/main.rs:{line_of('v.sort()')} " in lines

    starts = [len(above) for above, node in walk(report(symd, "--tree", recording)["tree"])
              if node["origin"] == "own" and node["total"]["share"] > 0.05
              and not any("service::" in name for name in above)]
    assert starts and max(starts) < 6


def test_a_function_has_one_name(symd, recording):
    names = [row["name"] for row in report(symd, "--by=function", recording)["rows"]]
    assert {"malloc", "service::sorted", "core::ptr::copy_nonoverlapping"} <= set(names)
    assert [name for name in names if re.search(r"^T::|^__GI_|copy_nonoverlapping.", name)] == []
    instances = {row["name"] for row in report(symd, "--by=function", "--names=full",
                                               recording)["rows"]}
    assert "core::ptr::copy_nonoverlapping<u8>" in instances
    assert [name for name in instances if re.search("::<(?!impl )", name)] == []


@pytest.mark.parametrize("function, caller, words", [
    ("realloc", "service::Render::handle", "planted: allocation-heavy"),
    ("malloc", "service::Config::clone", "struct Config"),
    ("memcpy", "service::Config::clone", "struct Config")])
def test_callers_lead_to_the_planted_lines(symd, recording, function, caller, words):
    callers = report(symd, "--callers", function, recording)["callers"]
    found = [x for x in callers if (x["name"], x["line"]) == (caller, line_of(words))]
    assert found and found[0]["file"] == "src/main.rs"


def test_tasks(symd, recording):
    tasks = report(symd, "--by=task", recording)
    rows = {row["name"]: row["total"]["samples"] for row in tasks["rows"]}
    assert sum(rows.values()) == tasks["whole"]["samples"]
    clients, = (x for x in rows if re.fullmatch(r"service::main::.*::\{async_block#\d}", x))
    assert rows[clients] + rows["service::compaction"] > 0.5 * sum(rows.values())

    tree = report(symd, "--by=task", "--tree", "--top=9999", recording)["tree"]
    awaits = {(*above, node["name"]): node["line"] for above, node in walk(tree)}
    assert awaits[clients, "service::request"] == line_of("t += request(")
    assert awaits[clients, "service::request", "service::load_config"] == line_of(
        "load_config(&s).await")

    def leaves(*options):
        stacks = parse_folded(symd.run("perf", "-f", "folded", *options, recording).stdout)
        return sum(count for stack, count in stacks.items() if "service::sorted" in stack), sum(
            stacks.values())
    assert leaves("--by=task", "--fold") == leaves()


def test_a_process_has_its_command_line(symd, recording):
    row = report(symd, "--by=process", recording)["rows"][0]
    assert re.fullmatch(r"service \(\d+\)", row["name"]) and row["command"].endswith("service 400")
