"""Samples that repeat an earlier one are counted without a look at their chains, yet rightly."""
import json
import random
from collections import Counter

import pytest

from support import perf_data as data
from support.perf_data import Recording, parse_folded
from support.recording import parse_script

START, SIZE, IN_BPF = 0x400000, 0x1000, 0xffffffffc0000000
FIRST_TIME = Recording().now + 1000
EVERY_FIELD = data.USUAL | data.IDENTIFIER | data.ADDR | data.STREAM_ID | data.CPU
CHAINS = [(0x10,), (0x10, 0x20), (0x30, 0x20), (0x10, 0x20, 0x40)]


class Machine:
    """Writes a recording, and works out by itself what each sample should be called."""

    def __init__(self, seed, order="<"):
        self.random = random.Random(seed)
        self.recording = Recording(order=order)
        self.names, self.files, self.samples = {}, {}, []
        for pid in 1, 2, 3:
            self.execute(pid)
        self.load_kernel_code(1)

    def fresh(self, kind):
        return f"{kind}{self.random.randrange(4)}"

    def rename(self, pid, is_exec=False):
        self.names[pid] = self.fresh("task")
        self.recording.comm(self.names[pid], pid, is_exec=is_exec)

    def remap(self, pid):
        self.files[pid] = self.fresh("code")
        self.recording.mmap(f"/nowhere/{self.files[pid]}", START, SIZE, pid=pid)

    def execute(self, pid):
        self.rename(pid, is_exec=True)
        self.remap(pid)

    def fork(self, pid):
        parent = pid % 3 + 1
        self.recording.fork(pid, parent)
        self.names[pid], self.files[pid] = self.names[parent], self.files[parent]

    def load_kernel_code(self, _):
        self.kernel_code = self.fresh("bpf_prog_")
        self.recording.kernel_symbol(self.kernel_code, IN_BPF, SIZE)

    def sample(self, pid):
        chain, period = self.random.choice(CHAINS), self.random.randrange(1, 100)
        addresses = [START + offset for offset in chain]
        stack = [self.names[pid], *(f"{self.files[pid]}+{offset:#x}" for offset in chain[::-1])]
        if self.random.random() < 0.2:
            self.recording.sample(data.IN_KERNEL, IN_BPF + 8, data.IN_USER, *addresses, pid=pid,
                                  period=period, mode=data.KERNEL)
            stack.append(self.kernel_code)
        else:
            self.recording.sample(*addresses, pid=pid, period=period)
        self.samples.append((self.recording.now, ";".join(stack), period))

    def run(self, rounds, share_of_changes=0.02):
        changes = [self.rename, self.remap, self.execute, self.fork, self.load_kernel_code]
        records = self.recording.records
        for _ in range(rounds):
            first = len(records)
            for _ in range(500):
                is_change = self.random.random() < share_of_changes
                act = self.random.choice(changes) if is_change else self.sample
                act(self.random.randint(1, 3))
            records[first:] = self.random.sample(records[first:], len(records) - first)
            self.recording.end_round()


def weights(symd, recording, *arguments):
    result = symd.run("perf", "-f", "folded", "--weight", "period", "-", *arguments,
                      stdin=recording.as_file())
    return parse_folded(result.stdout.decode())


@pytest.mark.parametrize("seed", range(3))
def test_repeats_follow_every_change_of_names_and_mappings(symd, seed):
    machine = Machine(seed)
    machine.run(40)
    start, end = machine.samples[3000][0] - 500, machine.samples[9000][0] + 500
    whole, middle = Counter(), Counter()
    for time, stack, period in machine.samples:
        whole[stack] += period
        if start <= time <= end:
            middle[stack] += period
    for threads in 1, 2:
        assert weights(symd, machine.recording, f"--threads={threads}") == whole
    assert weights(symd, machine.recording, f"--time={start / 1e9:.9f},{end / 1e9:.9f}") == middle


def long_recording(order):
    """About 6 MB, with few changes, so that most repeats are counted before they are sorted."""
    machine = Machine(1, order)
    for number in range(12):
        machine.run(8, share_of_changes=0.0005)
        for _ in range(2):  # records that reach far past the end of a chunk
            machine.recording.note(60, bytes(60000))
        if number == 1:
            machine.recording.raw(82)  # a record of perf's own, which no chunk may hold
    machine.run(30, share_of_changes=0)
    return machine


@pytest.mark.parametrize("order", "<>")
def test_a_file_that_is_read_in_chunks_loses_no_sample(symd, tmp_path, order):
    machine, expected = long_recording(order), Counter()
    for _, stack, period in machine.samples:
        expected[stack] += period
    path = machine.recording.save(tmp_path / "perf.data")
    for threads in 1, 2, 6:
        result = symd.run("perf", "-f", "folded", "--weight=period", f"--threads={threads}", path)
        assert parse_folded(result.stdout) == expected
    one, two = (symd.run("perf", "-f", "json", f"--threads={threads}", path).stdout
                for threads in (1, 2))
    assert one == two
    assert json.loads(two)["duration_ns"] == machine.samples[-1][0] - FIRST_TIME


@pytest.mark.parametrize("flaw, complaint", [("cut", "is truncated"), ("wiped", "damaged near")])
def test_a_flaw_within_a_chunk_is_told_as_by_one_thread(symd, tmp_path, flaw, complaint):
    recording = long_recording("<").recording
    if flaw == "wiped":
        recording.records[40000] = bytes(len(recording.records[40000]))
    path = tmp_path / "perf.data"
    path.write_bytes(recording.as_file()[:4_000_003 if flaw == "cut" else None])
    one, two = (symd.run("perf", "-f", "folded", f"--threads={threads}", path, status=None)
                for threads in (1, 2))
    assert complaint in one.stderr
    assert (one.returncode, one.stdout, one.stderr) == (two.returncode, two.stdout, two.stderr)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("fields", [data.USUAL, EVERY_FIELD])
def test_each_repeat_keeps_its_own_moment_and_event(symd, tmp_path, fields, order):
    recording, expected = Recording(["cycles", "faults"], fields, order=order), ([], [])
    recording.comm("app")
    recording.mmap("/nowhere/code", START, SIZE)
    for number in range(1, 200):
        event = number % 3 % 2
        recording.sample(START + 0x10, START + 0x20, event=event, period=number)
        expected[event].append((f"{recording.now / 1e9:.6f}", number))
    path = recording.save(tmp_path / "perf.data")
    for name, moments in zip(recording.events, expected):
        samples = parse_script(symd.run("perf", "-f", "script", "-e", name, path).stdout)
        assert [(sample.time, sample.period) for sample in samples] == moments


def test_every_repeat_of_an_implausible_sample_is_counted_as_such(symd):
    recording = Recording()
    for _ in range(50):
        recording.sample(START, pid=1 << 30)
    messages = symd.run("perf", "-f", "folded", "-", stdin=recording.as_file()).stderr
    assert b"50 records are unlike any that the kernel writes" in messages


def test_more_patterns_than_there_is_room_for(symd):
    """Junk makes one frame, but each of these chains is 32 KiB of its own; room is 32 MiB."""
    recording = Recording(["faults", "cycles"], EVERY_FIELD)
    recording.comm("app")
    recording.mmap("/nowhere/code", START, SIZE)
    for _ in range(2):
        for offset in range(1100):
            recording.sample(START + offset, *[0x10] * 4096, period=offset + 1, event=1)
        recording.end_round()
    assert weights(symd, recording, "-e", "cycles") == {
        f"app;[unknown];code+{offset:#x}": 2 * (offset + 1) for offset in range(1100)}
