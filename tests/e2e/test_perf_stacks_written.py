"""Whole stacks from recordings that the tests write: AArch64, LBR, and damage."""
import random
import subprocess

import pytest

from support import chain, corpus
from support import perf_data as data
from support.arm import BASE, STACK, Arm
from support.hidden import LEAF_SIZE, Hidden, many_suspects
from support.perf_data import Recording, named_code, parse_folded
from support.process import TIMEOUT

CALL_STACK, HARDWARE_INDEX, COUNTERS = 1 << 11, 1 << 17, 1 << 19
DUMPS = data.USUAL | data.REGS_USER | data.STACK_USER


def read(symd, recording, *arguments):
    result = symd.run("perf", "-f", "folded", "-", *arguments, stdin=recording.as_file())
    return parse_folded(result.stdout.decode()), result.stderr.decode()


@pytest.mark.parametrize("variant", ["arm-eh-frame", "arm-debug-frame"])
@pytest.mark.parametrize("machine", ["aarch64", ""])
def test_aarch64_dumps(symd, variant, machine):
    arm = Arm(variant, fields=DUMPS, machine=machine)
    arm.dump_in_leaf()
    arm.dump(arm.in_framed, arm.in_framed, STACK, [STACK + 32, arm.after_framed, 7, 7,
                                                   0, arm.in_start])
    arm.dump(arm.framed, arm.after_framed, STACK, [0, arm.in_start])
    assert read(symd, arm.recording) == (
        {"app;start;main;signed;leaf": 1, "app;start;main;framed": 2}, "")


def test_a_dump_continues_the_kernels_chain_and_crosses_generated_code(symd, tmp_path):
    arm = Arm(fields=DUMPS, machine="aarch64")
    (generated,), names = named_code(arm.recording, tmp_path, "generated")
    arm.recording.kernel_symbol("in_kernel", 2**63, 0x100)
    arm.dump_in_leaf(chain=[2**63 + 4], mode=data.KERNEL)
    arm.recording.sample(2**63 + 4, mode=data.KERNEL, tail=arm.recording.words(0, 0))
    arm.dump(arm.in_leaf, generated, STACK, [STACK + 16, arm.after_pointer, 0, arm.in_start])
    assert read(symd, arm.recording, names) == (
        {"app;start;main;signed;leaf;in_kernel": 1, "app;in_kernel": 1,
         "app;start;main;generated;leaf": 1}, "")


@pytest.mark.parametrize("asked, words", [
    (88, "deeper than their dump, and lack outer callers; record with --call-graph dwarf,8192"),
    (32768, "could not copy a page that was not in memory; build with frame pointers")])
@pytest.mark.parametrize("cut, count, is_told", [
    (7, 14, False), (8, 14, True), (4, 100, False), (5, 100, True)])
def test_short_dumps_get_the_advice_that_helps_if_they_matter(symd, asked, words, cut, count,
                                                              is_told):
    """A larger dump does not help where the kernel filled only part of this one."""
    arm = Arm(fields=DUMPS, machine="aarch64", dump_size=asked)
    for number in range(count):
        arm.dump_in_leaf(filled=88 if number < cut else None)
    assert [words in line for line in read(symd, arm.recording)[1].splitlines()] == [True] * is_told


@pytest.mark.parametrize("others, is_told", [(0, True), (1, False), (14, False)])
def test_one_sample_without_unwind_tables_in_a_short_run_gets_no_advice(symd, others, is_told):
    """It may well be in _init, to which no compiler flag gives any."""
    arm = Arm(fields=DUMPS, machine="aarch64")
    arm.dump(arm.in_leaf + 4, arm.in_start, STACK, [0, 0])  # past the last function
    for _ in range(others):
        arm.dump_in_leaf()
    assert ("tables do not cover that code" in read(symd, arm.recording)[1]) == is_told


@pytest.mark.parametrize("change", [None, "zeroed", "cut"])
def test_dumps_are_read_again_from_a_large_file(symd, tmp_path, change):
    arm = Arm(fields=DUMPS, machine="aarch64")
    for count in range(4000):
        arm.dump_in_leaf(count % 8 if count % 500 else 8000)
    path = arm.recording.save(tmp_path / "perf.data")
    size = path.stat().st_size
    assert size > 1 << 20
    last = Recording()
    for _ in range(20000):  # more than a pipe holds, so the write ends after the first input's read
        last.comm("idle", pid=2)
    with symd.start("perf", "-f", "folded", path, "-", stderr=subprocess.PIPE) as process:
        process.stdin.write(last.as_pipe())
        if change:
            path.write_bytes(bytes(size if change == "zeroed" else 0))
        output, messages = process.communicate(timeout=TIMEOUT)
    if change:
        assert (process.returncode, output) == (1, b"") and b"perf.data: changed" in messages
    else:
        assert parse_folded(output.decode()) == {"app;start;main;signed;leaf": 4000}


def test_dumps_from_a_pipe_wait_in_a_scratch_file(symd):
    arm = Arm(fields=DUMPS, machine="aarch64")
    for _ in range(8000):
        arm.dump_in_leaf()
    command, pipe = ("perf", "-f", "folded", "-"), arm.recording.as_pipe()
    assert symd.run(*command, stdin=pipe).stdout == b"app;start;main;signed;leaf 8000\n"
    result = symd.run(*command, stdin=pipe, env={"TMPDIR": "/nowhere"}, status=1)
    assert b"set TMPDIR" in result.stderr


def test_a_dump_is_unwound_in_the_mappings_of_its_moment(symd):
    arm = Arm(fields=DUMPS, machine="aarch64")
    arm.dump_in_leaf()
    arm.recording.mmap("/other", arm.after_signed - 4, 4)
    arm.dump_in_leaf()
    arm.recording.mmap("/other", BASE, 1 << 20)
    assert read(symd, arm.recording)[0] == {"app;start;main;signed;leaf": 1,
                                            "app;other+0x4;signed;leaf": 1}


@pytest.mark.parametrize("machine, options, stack, warning", [
    ("aarch64", {"filled": 88}, "app;main;signed;leaf", "100.0% of stacks are deeper"),
    ("aarch64", {"abi": 1}, "app;leaf", "only for 64-bit x86 and Arm"),
    ("riscv64", {}, "app;leaf", "only for 64-bit x86 and Arm"),
])
def test_what_cannot_be_unwound_is_said(symd, machine, options, stack, warning):
    arm = Arm(fields=DUMPS, machine=machine)
    arm.dump_in_leaf(**options)
    folded, warnings = read(symd, arm.recording)
    assert folded == {stack: 1} and warning in warnings


def test_a_file_without_code_unwinds_but_proves_no_call(symd, tmp_path):
    built = corpus.build("arm-eh-frame")
    image = bytearray(built.read_bytes())
    _, offset, size = corpus.section(built, ".text")
    image[offset:offset + size] = bytes(size)
    (tmp_path / "cut").write_bytes(image)
    arm = Arm(program=tmp_path / "cut", fields=DUMPS)
    arm.dump_in_leaf()
    arm.recording.sample(arm.in_leaf, arm.after_framed, tail=bytes(16))
    assert read(symd, arm.recording)[0] == {"app;start;main;signed;leaf": 1, "app;main;leaf": 1}


def test_aarch64_repair(symd):
    for leaf, caller, expected in [
            ("in_leaf", "after_framed", "main;framed;leaf"),
            ("in_leaf", "after_jumper", "main;leaf"),  # it made a tail call
            ("in_leaf", "after_pointer", "main;leaf"),
            ("in_leaf", "after_signed", "main;leaf"),  # it makes no link in the chain
            ("in_framed", "after_framed", "main;framed")]:
        arm = Arm()
        arm.recording.sample(getattr(arm, leaf), getattr(arm, caller), arm.in_start)
        assert read(symd, arm.recording)[0] == {f"app;start;{expected}": 1}


@pytest.mark.parametrize("section", [".eh_frame", ".eh_frame_hdr", ".debug_frame"])
def test_damaged_tables_and_stacks_lose_no_sample(symd, tmp_path, section):
    variant = "arm-debug-frame" if section == ".debug_frame" else "arm-eh-frame"
    _, offset, size = corpus.section(corpus.build(variant), section)
    arm, dice = Arm(variant, tmp_path / "damaged", fields=DUMPS), random.Random(1)
    arm.dump_in_leaf()
    values = [value for value in vars(arm).values() if isinstance(value, int)]
    values += [0, 2**64 - 1, *range(STACK - 8, STACK + 64, 8)]
    for _ in range(199):
        arm.dump(*dice.choices(values, k=3), dice.choices(values, k=8), chain=[arm.in_leaf])
    for _ in range(12):
        image = bytearray(corpus.build(variant).read_bytes())
        for _ in range(3):
            image[offset + dice.randrange(size)] = dice.randrange(256)
        (tmp_path / "damaged").write_bytes(image)
        assert sum(read(symd, arm.recording)[0].values()) == 200


@pytest.mark.parametrize("extra", [0, HARDWARE_INDEX, HARDWARE_INDEX | COUNTERS])
@pytest.mark.parametrize("order", "<>")
def test_lbr_call_stacks(symd, tmp_path, extra, order):
    def written(branch_type):
        recording = Recording(fields=data.USUAL | data.RAW | data.BRANCH_STACK, order=order,
                              branch_type=branch_type | extra)
        (main, middle, leaf, junk), names = named_code(recording, tmp_path, "main", "middle",
                                                       "leaf", "junk")
        recording.kernel_symbol("in_kernel", 2**63, 0x100)

        def tail(*calls):
            return recording.pack("I4x", 4) + recording.words(
                len(calls), *[5] * bool(extra), *(x for call in calls for x in (*call, 0)),
                *[9] * len(calls) * bool(extra & COUNTERS))

        calls = tail((middle, leaf - 16), (main, middle - 16))
        recording.sample(leaf, junk, tail=calls)
        recording.sample(data.IN_KERNEL, 2**63, data.IN_USER, leaf, junk, mode=data.KERNEL,
                         tail=calls)
        recording.sample(2**63, mode=data.KERNEL, tail=calls)
        recording.sample(main, tail=tail())
        return read(symd, recording, names)[0]

    assert written(CALL_STACK) == {"app;main;middle;leaf": 1, "app;main;middle;leaf;in_kernel": 2,
                                   "app;main": 1}
    # The last branches taken, from `perf record -b`, are no stack.
    assert written(1 << 3) == {"app;junk;leaf": 1, "app;junk;leaf;in_kernel": 1,
                               "app;in_kernel": 1, "app;main": 1}


def test_a_tail_call_is_seen_anywhere_in_a_long_function(symd, tmp_path):
    """Its frame may then be another's, so it is not put back."""
    jumps = ["", "{{disp32}} jmp leaf", "{{disp32}} jne leaf", "jmp *%rax", "jmp next_to_{name}"]
    cases = {f"f{padding}_{kind}": (padding, jump) for kind, jump in enumerate(jumps)
             for padding in (*range(110, 180), 1000)}
    hidden = Hidden(tmp_path, cases)
    for name in cases:
        hidden.sample(name)
    assert read(symd, hidden.recording)[0] == {
        f"app;next_to_{name};{'' if jump else name + ';'}leaf": 1
        for name, (_, jump) in cases.items()}


@pytest.mark.parametrize("strays, count, is_told", [
    (15, 31, False), (16, 31, True), (1, 101, False), (2, 101, True)])
def test_stray_addresses_are_mentioned_only_if_they_matter(symd, tmp_path, strays, count, is_told):
    hidden = Hidden(tmp_path, {"plain": (1, "")}, "-g")
    for number in range(count):
        hidden.sample("plain", LEAF_SIZE + 1 if number < strays else 0)
    _, causes, said = chain.read(symd, hidden.recording)
    assert causes == ["no_symbol"] and ("no symbol covers" in said) == is_told


def test_callers_are_put_back_alike_while_an_index_names_the_rest(symd, tmp_path):
    """The nameless frame is met in the first round of naming, and its cause outlasts the second."""
    hidden = many_suspects(tmp_path)
    hidden.sample("plain", LEAF_SIZE + 1)
    readings = [chain.read(symd, hidden.recording)]
    symd("cache", "add", hidden.library)
    readings += [chain.read(symd, hidden.recording, f"--threads={count}") for count in (1, 2)]
    assert readings[0] == readings[1] == readings[2]
    stacks, causes, _ = readings[0]
    assert stacks["app;next_to_plain;plain;leaf"] == LEAF_SIZE
    assert stacks["app;next_to_jumping;leaf"] == LEAF_SIZE
    assert (len(stacks), causes) == (3, ["no_symbol"])
