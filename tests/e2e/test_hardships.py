"""Every command with awkward paths, too little memory, a full disk, a closed pipe, no library."""
import json
import os
import random
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import BUILD, corpus
from support import perf_data as data
from support.arm import Arm
from support.everyday import lay_out
from support.process import TIMEOUT, Symd
from support.service import as_line, symbolize, wait_until

AWKWARD = os.fsdecode(b"a b:c \xff\xe9 \xe6\x97\xa5")


class Bench:
    """Runs the everyday uses, each from the same state of the cache and of its output file."""

    def __init__(self, symd, folder, stem="app"):
        self.symd, self.folder = symd, folder
        self.uses = lay_out(folder, stem)
        self.cache, self.scratch = folder / f"{stem} cache", folder / f"{stem} scratch"
        self.scratch.mkdir()
        self.filled = folder / "filled"
        symd("cache", "add", "--cache-dir", self.filled, folder / stem)

    def run(self, use, env=None, stdout=subprocess.PIPE, **options):
        """The status, all of the output, and the messages."""
        shutil.rmtree(self.cache, ignore_errors=True)
        if use.needs_entry:
            shutil.copytree(self.filled, self.cache)
        if use.output:
            use.output.write_bytes(b"old")
        env = {**self.symd.env, "SYMD_CACHE": self.cache, "TMPDIR": self.scratch, **(env or {})}
        result = subprocess.run([self.symd.program, *use.arguments], input=os.fsencode(use.stdin),
                                stdout=stdout, stderr=subprocess.PIPE, env=env, timeout=TIMEOUT,
                                **options)
        assert not [*self.folder.glob(".symd-*"), *self.scratch.iterdir()], "files were left"
        output = (result.stdout or b"") + (use.output.read_bytes() if use.output else b"")
        without_clock = re.sub(rb"\d{4}-\d\d-\d\d \d\d:\d\d", b"", output)
        return result.returncode, without_clock, os.fsdecode(result.stderr)


@pytest.fixture
def bench(symd, tmp_path):
    return Bench(symd, tmp_path / "files")


@pytest.fixture
def release_bench(tmp_path):
    return Bench(Symd(BUILD / "release/symd/cli/symd", tmp_path), tmp_path / "files")


def test_no_command_is_left_out(release_bench):
    listed = re.findall(r"^  ([a-z]\S+)  +[A-Z]", release_bench.symd("help"), re.M)
    assert {use.arguments[0] for use in release_bench.uses.values()} == set(listed) - {
        "publish", "record"}  # which need a server, and permission to record


def test_awkward_paths(symd, tmp_path):
    awkward = Bench(symd, tmp_path / AWKWARD, AWKWARD)
    for name, use in awkward.uses.items():
        status, output, messages = awkward.run(use)
        assert (status, "symd:" in messages) == (0, False), (name, messages)
        assert re.search(use.shows, output), name


def test_a_full_device_as_the_output(bench):
    with open("/dev/full", "wb") as full:
        for name, use in bench.uses.items():
            if not use.output:
                status, _, messages = bench.run(use, stdout=full)
                assert (status, messages.count("No space left")) == (1, 1), (name, messages)


@pytest.mark.parametrize("room", [0, 1000, 12000])
def test_a_disk_that_fills(release_bench, room):
    """A limit on the size of files fails a write as a full disk does, and needs no privilege."""
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    bench, failures = release_bench, 0
    for name, use in bench.uses.items():
        expected = bench.run(use)
        status, output, messages = bench.run(use, preexec_fn=limit)
        if status == 0:
            assert output == expected[1], (name, messages)
            continue
        failures += 1
        assert status == 1 and "File too large" in messages, (name, messages)
        if use.output and use.arguments[0] != "rustfilt":  # which writes as it reads
            assert use.output.read_bytes() == b"old"
        bench.symd("cache", "check", "--cache-dir", bench.cache)
    assert failures


@pytest.mark.parametrize("ignores_signal", [False, True])
def test_a_closed_pipe(release_bench, ignores_signal):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        for name, use in release_bench.uses.items():
            if not use.output:
                # Python ignores SIGPIPE, as do systemd and many another parent.
                status, _, messages = release_bench.run(use, stdout=pipe,
                                                        restore_signals=not ignores_signal)
                assert status in (1, -signal.SIGPIPE), (name, messages)
                # A reader such as head deserves no complaint, but a server's client should stay.
                assert ("symd:" in messages) == (name == "serve"), (name, messages)


def test_any_allocation_may_fail(release_bench):
    """A seeded choice of them; every one with SYMD_TEST_THOROUGHLY=1."""
    env = {"LD_PRELOAD": BUILD / "release/tests/libscarce_memory.so", "SYMD_THREADS": "1"}
    for name, use in release_bench.uses.items():
        _, expected, messages = release_bench.run(use, env)
        numbers = range(1, int(messages.split()[-1]) + 1)
        # A server goes on after a failure, so it has the most ways to go wrong.
        if name != "serve" and not os.environ.get("SYMD_TEST_THOROUGHLY"):
            numbers = random.Random(name).sample(numbers, min(len(numbers), 6))
        refusals = 0
        for number in numbers:
            status, output, messages = release_bench.run(use, {**env, "FAIL_AT": str(number)})
            if (status, output) == (0, expected):
                continue
            refusals += 1
            if name == "serve" and status == 0:
                assert json.loads(output)["error"]["code"] == "out_of_memory", number
            else:
                assert status == 1 and "memory" in messages, (name, number, messages)
        assert refusals, name


def is_asleep(process):
    states = (path.read_text().rsplit(")", 1)[1].split()[0]
              for path in Path(f"/proc/{process.pid}/task").glob("*/stat"))
    return set(states) == {"S"}


@pytest.mark.skipif(os.nice(0) == 19, reason="the indexer cannot lower its priority any further")
def test_any_allocation_of_a_servers_indexer_may_fail(tmp_path):
    """The server goes on, and stores the whole index or none."""
    program, cache = corpus.build("callers"), tmp_path / "cache"
    symd = Symd(BUILD / "release/symd/cli/symd", tmp_path)
    symd.env.update(SYMD_CACHE=cache, SYMD_THREADS="1", IN_BACKGROUND="1",
                    LD_PRELOAD=BUILD / "release/tests/libscarce_memory.so")
    request = as_line(symbolize(program, corpus.code_addresses(program, 20)))

    def serve(doomed):
        shutil.rmtree(cache, ignore_errors=True)
        symd.env["FAIL_AT"] = str(doomed)
        with symd.start("serve", "--stdio", stderr=subprocess.PIPE) as server:
            server.stdin.write(request)
            first = server.stdout.readline()
            if doomed:
                assert server.stderr.readline() == b"failed\n"
            wait_until(lambda: (doomed or [*cache.glob("*/index")]) and is_asleep(server), 0.001)
            second, messages = server.communicate(request, timeout=TIMEOUT)
        assert (server.returncode, second) == (0, first), (doomed, messages)
        return [path.read_bytes() for path in cache.glob("*/index")], messages

    whole, messages = serve(0)
    outcomes = [serve(doomed)[0] for doomed in range(1, int(messages.split()[-1]) + 1)]
    assert [] in outcomes
    assert [at + 1 for at, stored in enumerate(outcomes) if stored not in ([], whole)] == []


@pytest.mark.parametrize("library, needed_by", [
    ("libdw.so.1", "verify"), ("libzstd.so.1", "pack to a file"),
    ("libdeflate.so.0", "serve"), ("liblzma.so.5", "serve")])
def test_a_broken_library_stops_only_what_needs_it(release_bench, tmp_path, library, needed_by):
    (tmp_path / library).touch()
    refusals = {}
    for name, use in release_bench.uses.items():
        status, output, messages = release_bench.run(use, {"LD_LIBRARY_PATH": tmp_path})
        if status == 0:
            assert re.search(use.shows, output), name
            continue
        refusals[name] = messages
        assert status == 1 and library in messages, (name, messages)
        assert not use.output or use.output.read_bytes() == b"old"
    assert f"install the package that has {library}" in refusals[needed_by]
    assert not {"lookup", "lookup by index", "addr2line", "demangle"} & set(refusals)


def test_a_file_that_cannot_be_mapped_does_not_pass_for_a_missing_one(tmp_path):
    size = 256 << 20
    program = shutil.copy(corpus.build("arm-eh-frame"), tmp_path)
    os.truncate(program, size)
    arm = Arm(program=program, fields=data.USUAL | data.REGS_USER | data.STACK_USER)
    arm.dump_in_leaf()
    recording = arm.recording.save(tmp_path / "perf.data")
    symd = Symd(BUILD / "release/symd/cli/symd", tmp_path)
    outcomes = set()
    for cap in range(size // 2, 6 * size, size):
        result = symd.run("perf", "-f", "folded", "--threads=1", recording, status=None,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)))
        outcomes.add((result.returncode, result.stdout, "memory" in result.stderr))
    assert outcomes == {(1, "", True), (0, "app;start;main;signed;leaf 1\n", False)}
