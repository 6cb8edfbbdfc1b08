"""Samples that repeat an earlier one are counted without a look at their chains, yet rightly."""
import random
from collections import Counter

import pytest

from support import perf_data as data
from support.perf_data import Recording, parse_folded
from support.recording import parse_script

START, SIZE, IN_BPF = 0x400000, 0x1000, 0xffffffffc0000000
EVERY_FIELD = data.USUAL | data.IDENTIFIER | data.ADDR | data.STREAM_ID | data.CPU
CHAINS = [(0x10,), (0x10, 0x20), (0x30, 0x20), (0x10, 0x20, 0x40)]


class Machine:
    """Writes a recording, and works out by itself what each sample should be called."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.recording = Recording()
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

    def run(self, rounds):
        changes = [self.rename, self.remap, self.execute, self.fork, self.load_kernel_code]
        records = self.recording.records
        for _ in range(rounds):
            first = len(records)
            for _ in range(500):
                act = self.random.choice(changes) if self.random.random() < 0.02 else self.sample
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
