"""Traces as logs really hold them, and the forms whose producers a test cannot run."""
import json
import random
import re

import pytest

from support import corpus, traces
from support.process import run
from support.traces import WRAPPINGS, each_line, printed


@pytest.fixture
def rewrite(symd):
    def with_maze(text, *flags):
        return symd.run("symbolize", "-e", corpus.build("maze"), *flags,
                        stdin=text.encode(errors="surrogateescape")).stdout.decode(
                            errors="surrogateescape")
    return with_maze


def docker(text):
    return "".join(json.dumps({"log": line, "stream": "stderr"}) + "\n"
                   for line in text.splitlines(True))


def from_docker(text):
    return "".join(json.loads(line)["log"] for line in text.splitlines())


@pytest.mark.parametrize("mode", ["bare", "glibc"])
def test_the_answer_is_wrapped_as_the_trace_was(rewrite, mode):
    log = re.sub(r"^/lib.*\n", "", printed("maze", mode, 3), flags=re.M)
    clean = rewrite(log)
    assert "/maze.c:" in clean
    for name, wrap in WRAPPINGS.items():
        assert rewrite(wrap(log)) == wrap(clean), name
    assert from_docker(rewrite(docker(log))) == clean
    coloured = rewrite(re.sub(r"0x[0-9a-f]{12}", "\033[2m\\g<0>\033[0m", log))
    assert re.sub("\033\\[\\dm", "", coloured) == clean
    pasted = rewrite(log.replace("  ", "\u00a0 ").replace(" - ", " \u2013 "))
    assert pasted.replace("\u00a0", " ").replace("\u2013", "-") == clean
    assert rewrite(log.rstrip("\n")) == clean.rstrip("\n")


def test_names_stay_text_in_a_json_string(symd, tmp_path):
    program = tmp_path / "program"
    run("objcopy", "-g", "--redefine-sym", 'left=l"e\\f\033t', corpus.build("maze"), program)
    log = WRAPPINGS["json"](printed("maze", "bare", 3))
    answer = json.loads(symd.run("symbolize", "-e", program, stdin=log).stdout)
    assert ' - l"e\\f?t\n' in answer["fields"]["trace"]


def test_all_other_bytes_pass_through(rewrite):
    rng = random.Random(1)
    words = ["0x", "55d0c0a01139", "#3 ", " - ", "[", "]", "(", "+", ")", '"', "\\", "\\n", "#012",
             "\n", "\n", "\r", "\0", "\udcff", "\033[", "{{{", "}}}", "Backtrace:", " ", ";", "7"]
    noise = ["start\n" + "".join(rng.choices(words, k=20000)) + "\n" * 200 for _ in range(2)]
    noise[1] += "x" * (5 << 20) + "\n"
    log = printed("maze", "bare", 3)
    assert rewrite(log.join(noise) + log) == rewrite(log).join(noise) + rewrite(log)


def test_numbers_in_a_log_are_no_trace(symd):
    symd("cache", "add", corpus.build("maze"))
    lines = ["GET /\t200\t{}", '{{"hash":"0x{:x}"}}', "freed [0x{:x}] twice", "id: 0x{:x} in 3 ms"]
    log = "".join(line.format(20261225 + 7 * step) + "\n" for line in lines for step in range(20))
    assert (symd("symbolize", stdin=log), symd("symbolize", "--json", stdin=log)) == (log, "")


@pytest.mark.parametrize("prefixes", [("app[1]: ", "app[2]: "), ("", "")])
def test_interleaved_traces(rewrite, prefixes):
    first, second = (each_line(prefix)(traces.as_rust(stack)) for prefix, stack in
                     zip(prefixes, traces.stacks_in(printed("maze", "bare", 3, 2))))
    expected = [json.loads(rewrite(text, "--json"))["stack"] for text in (first, second)]
    lines = sorted([*enumerate(first.splitlines(True)), *enumerate(second.splitlines(True))],
                   key=lambda pair: pair[0])
    mixed = "other words\n".join(line for _, line in lines)
    assert [json.loads(line)["stack"] for line in rewrite(mixed, "--json").splitlines()] == expected
    assert sorted(rewrite(mixed).replace("other words\n", "").splitlines()) == \
        sorted((rewrite(first) + rewrite(second)).splitlines())


def test_a_trace_that_has_ended_takes_no_frame_of_the_next(rewrite):
    [stack] = traces.stacks_in(printed("maze", "bare", 3))
    stacks = [stack[:2], stack[-3:]]
    answers = rewrite("".join(map(traces.as_rust, stacks)), "--json").splitlines()
    assert [[int(frame["address"], 16) for frame in json.loads(answer)["stack"]]
            for answer in answers] == stacks


def test_no_trace_of_a_long_log_is_cut_in_two(rewrite):
    log = traces.as_rust(traces.stacks_in(printed("maze", "bare", 7))[0]) + "    at main.c:1\n"
    padded = each_line("x" * 500)(log)
    answers = rewrite(padded * 200, "--json").splitlines()
    assert len(padded) * 200 > 2 << 20
    assert [len(json.loads(answer)["stack"]) for answer in answers] == [log.count(" - ")] * 200


def test_a_live_pipe(symd, rewrite):
    log = printed("maze", "bare", 3)
    with symd.start("symbolize", "-e", corpus.build("maze")) as child:
        for text in "hello\n", log, "goodbye\n":
            child.stdin.write(text.encode())
            for line in rewrite(text).encode().splitlines(True):
                assert child.stdout.readline() == line
        child.stdin.close()
    assert child.returncode == 0


def test_every_form_knows_its_return_addresses(rewrite):
    program = corpus.build("maze")
    base, stack = traces.stopped_stack(printed("maze", "signal", 5))
    asked = [address - base - (number > 0) for number, address in enumerate(stack)]
    truth = traces.calls_at(program, asked)
    assert truth[asked[0]][0] == ("arrive", corpus.mark("traces/maze.c", "fault"))
    for name, text in traces.forms(program, base, stack).items():
        expected = [call for address in asked["seastar" in name:] for call in truth[address]]
        trace = json.loads(rewrite(text, "--json"))
        assert trace["form"] == name.split(",")[0]
        assert [(call["function"], call["line"]) for frame in trace["stack"]
                for call in frame["frames"]] == expected, name
        assert json.loads(rewrite(each_line("", " \r")(text), "--json")) == trace, name
        answer = rewrite(text)
        if name == "folded":
            assert answer == f"app;{';'.join(name for name, _ in expected[::-1])} 12\n"
        else:
            assert [(name, int(line)) for name, line in re.findall(
                r"\b(arrive|walk|left|right|climb|main|search|compare)\b.*maze\.c:(\d+)",
                answer)] == expected, name


def test_a_frame_under_one_that_bpftrace_named_is_a_return_address(rewrite):
    [stack] = traces.stacks_in(printed("maze", "bare", 3))
    log = each_line("web-1: ")("    write+17\n" + "".join(f"    {at:#x}\n" for at in stack))
    named, first, *_ = json.loads(rewrite(log, "--json"))["stack"]
    assert first["return_address"] and first["frames"] and not named["frames"]


def test_a_kernel_with_other_sizes_is_refused(symd):
    text = " walk+0x5d/0x7777\n right+0x9/0x20\n"
    result = symd.run("symbolize", "-e", corpus.build("maze"), stdin=text)
    assert result.stdout == text and "these names and sizes" in result.stderr
