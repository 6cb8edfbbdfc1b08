"""Many processes on one cache, some of which die or run out of space."""
import random
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.layouts import Reference, build, entries, program
from support.process import run

WORKERS = 16
ROUNDS = 10


def test_sixteen_writers_and_readers_some_of_them_killed(symd, tmp_path):
    builds = tmp_path / "builds"
    apps = [build(builds / str(seed), f"-DSEED={seed}", *["-gsplit-dwarf"] * (seed < 2))
            for seed in range(4)]
    references = [Reference(symd, app) for app in apps]
    run("dwz", "-m", builds / "common", *apps[2:])
    archive = tmp_path / "builds.tar.gz"
    run("tar", "-czf", archive, "-C", builds, ".")
    # Links now lead nowhere, so a reader gets from the cache all that it gets.
    moved = builds.rename(tmp_path / "moved")
    began = time.monotonic()
    symd("cache", "add", archive)
    one_addition = time.monotonic() - began

    def write(choices):
        words = choices.choice([
            ["add", archive], ["add", moved], ["add", moved / "0/app"], ["add", moved / "1"],
            ["gc", "--max-size=150K"], ["remove", choices.choice(references).id]])
        with symd.start("cache", *words, stderr=subprocess.PIPE) as process:
            if choices.random() < 0.5:
                # Over many scales, since the machine's load may have changed.
                time.sleep(one_addition * 2 ** choices.uniform(-9, 2))
                process.kill()
            complaint = process.communicate()[1].decode()
        if process.returncode == -signal.SIGKILL:
            return "killed"
        assert not complaint or "is not in the cache" in complaint
        assert process.returncode == bool(complaint)
        return "wrote"

    def read(choices):
        reference = choices.choice(references)
        flags = choices.choice([[], ["--no-index"]])
        answers, complaint = reference.ask(reference.id, *flags, status=None)
        if answers == reference.chains:
            return "right"
        assert complaint, "an entry that is being removed may be missed, but never in silence"
        return "missed"

    def work(number):
        choices = random.Random(number)
        return [(read if number % 2 else write)(choices) for _ in range(ROUNDS)]

    with ThreadPoolExecutor(WORKERS) as pool:
        outcomes = []
        # On a busy machine, every writer may be done before its signal is sent.
        for first in range(0, 5 * WORKERS, WORKERS):
            if "killed" not in outcomes:
                outcomes += sum(pool.map(work, range(first, first + WORKERS)), [])
    assert {"killed", "wrote", "right"} <= set(outcomes)

    shutil.rmtree(moved)
    assert "all sound" in symd("cache", "check")
    for reference in references:
        if reference.id in entries(symd):
            reference.check(reference.id, "--no-index")
    symd("cache", "add", archive)
    assert list((symd.cache / "incoming").iterdir()) == []
    for reference in references:
        reference.check(reference.id)


def test_leftovers_are_cleared_but_not_while_their_writer_lives(symd, tmp_path):
    data = program(tmp_path / "app").read_bytes()
    with symd.start("cache", "add", "-") as process:
        process.stdin.write(data[:8000])
        deadline = time.monotonic() + 60
        while not list(symd.cache.glob("incoming/*/1")):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        symd("cache", "gc")
        assert list(symd.cache.glob("incoming/*/1"))
        process.kill()
    assert entries(symd) == {}
    symd("cache", "gc")
    assert list(symd.cache.glob("incoming/*")) == []


@pytest.fixture
def small_disk(symd, tmp_path):
    """Runs a script with the cache on a file system of its own, and then copies the cache out."""
    private = ["--user", "--map-root-user", "--mount", "bash", "-c"]
    disk = tmp_path / "disk"
    disk.mkdir()
    if run("unshare", *private, f"mount -t tmpfs none {disk}", status=None).returncode:
        pytest.skip("no small file system can be mounted here")

    def run_script(options, script):
        shutil.rmtree(symd.cache, ignore_errors=True)
        return symd.run(*private, f"""mount -t tmpfs -o {options} none $disk || exit
            {script}; status=$?; cp -a $disk/cache {symd.cache}; exit $status""",
                        program="unshare", status=None,
                        env={"disk": disk, "SYMD_CACHE": disk / "cache",
                             "PATH": f"{symd.program.parent}:{symd.env['PATH']}"})
    return run_script


def test_after_a_full_disk_an_entry_is_whole_or_absent(symd, tmp_path, small_disk):
    app = build(tmp_path / "build", "-gsplit-dwarf")
    reference = Reference(symd, app)
    archive = tmp_path / "app.tar"
    run("tar", "-cf", archive, "-C", app.parent, ".")
    shutil.rmtree(app.parent)

    statuses = set()
    for pages in range(1, 24, 2):
        result = small_disk(f"size={pages * 4}k", f"symd cache add {archive}")
        statuses.add(result.returncode)
        assert list(symd.cache.glob("incoming/*")) == []
        if result.returncode:
            assert "No space left" in result.stderr and entries(symd) == {}
        else:
            reference.check(reference.id, "--no-index")
    assert statuses == {0, 1}


def test_space_can_be_freed_on_a_disk_with_no_room_for_a_folder(symd, tmp_path, small_disk):
    apps = [program(tmp_path / f"app{seed}", seed) for seed in (1, 2, 3)]
    fill = "while mkdir $disk/$((++i)) 2>/dev/null; do :; done"
    result = small_disk("nr_inodes=40", f"""symd cache add {apps[0]} {apps[1]}; {fill}
        ! symd cache add {apps[2]} && symd cache remove app1 && {fill}
        symd cache gc --max-size 0""")
    assert result.returncode == 0 and "No space left" in result.stderr
    assert "removed" in result.stdout and "Removed 1 entry" in result.stdout
