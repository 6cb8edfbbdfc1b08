"""Timing whole processes against each other, and printing the table."""
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Callable, Optional, Sequence, Union

# A peer this many times slower than another cannot become the fastest, so it runs only once.
HOPELESS = 2.0
# A peer that takes more seconds than this runs only three times.
SLOW = 2.0


@dataclass
class Command:
    name: str
    words: Sequence[Union[str, Path]]
    stdin: Path = Path(os.devnull)
    env: dict[str, str] = field(default_factory=dict)
    before: Optional[Callable[[], None]] = None  # runs before each run, untimed
    seconds: list[float] = field(default_factory=list)
    peak_megabytes: float = 0
    processor_seconds: float = 0

    def run(self, *prefix: str, output: int = subprocess.DEVNULL) -> tuple[float, bytes]:
        if self.before:
            self.before()
        environment = {**os.environ, "DEBUGINFOD_URLS": "", **self.env}
        with self.stdin.open() as stdin:
            start = time.perf_counter()
            result = subprocess.run([*prefix, *self.words], stdin=stdin, stdout=output,
                                    stderr=subprocess.PIPE, env=environment)
            elapsed = time.perf_counter() - start
        if result.returncode:
            sys.exit(f"bench: {self.name} failed: {result.stderr.decode(errors='replace')}")
        return elapsed, result.stdout

    def output(self) -> str:
        return self.run(output=subprocess.PIPE)[1].decode(errors="replace")

    def warm_up(self) -> float:
        """Also measures memory, through GNU time, as a child of ours would inherit our own peak."""
        with tempfile.NamedTemporaryFile("r") as report:
            elapsed = self.run("/usr/bin/time", "-f", "%M %U %S", "-o", report.name)[0]
            kilobytes, user, system = map(float, report.read().split())
        self.peak_megabytes, self.processor_seconds = kilobytes / 1024, user + system
        return elapsed

    def on_one_thread(self) -> "Command":
        return replace(self, name=f"{self.name}, one thread", seconds=[],
                       env={**self.env, "SYMD_THREADS": "1"})

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @property
    def spread(self) -> float:
        """The median distance from the median, as a share of it."""
        return statistics.median(abs(time - self.median) for time in self.seconds) / self.median


@dataclass
class Row:
    """One line of the closing table."""
    work: str
    ours: Command
    one_thread: Optional[Command]
    peer: Command
    leanest_megabytes: float
    floor: Optional[Command]


@dataclass
class Setting:
    """What every suite is given, and what it leaves for the summary."""
    symd: Path
    inputs: Path
    scratch: Path
    rounds: int
    is_large: bool
    rows: list[Row]
    notes: list[str]

    def llvm(self, tool: str) -> list[Path]:
        """Debian's version 19, and version 22 if it is there."""
        places = f"{self.inputs}/llvm-22/bin:{os.environ['PATH']}"
        found = (shutil.which(f"{tool}-{version}", path=places) for version in (19, 22))
        return [Path(path) for path in found if path]

    def perfs(self) -> dict[str, Path]:
        """By name: the installed perf, and a current one if it is there."""
        paths = [Path("perf"), *self.inputs.glob("current-perf/perf")]
        versions = (Command("perf", [path, "--version"]).output().split()[2] for path in paths)
        return {"perf " + ".".join(version.split(".")[:2]): path
                for version, path in zip(versions, paths)}

    def samply(self) -> list[Path]:
        """One program, or none."""
        return list(self.inputs.glob("samply/bin/samply"))

    def add_row(self, work: str, ours: Command, one_thread: Optional[Command],
                peers: list[Command], floor: Optional[Command] = None) -> None:
        self.rows.append(Row(work, ours, one_thread, fastest_of(peers),
                             min(peer.peak_megabytes for peer in peers), floor))

    def add_note(self, note: str) -> None:
        print(f"  {note}", flush=True)
        self.notes.append(note)


def fastest_of(commands: list[Command]) -> Command:
    return min(commands, key=lambda command: command.median)


def race(title: str, ours: list[Command], peers: list[Command], rounds: int,
         floors: Sequence[Command] = ()) -> None:
    """Runs the commands in turn, so that a busy moment hits all alike, and prints their rows."""
    print(f"\n{title}", flush=True)
    first_times = [command.warm_up() for command in peers]
    entries = [(command, rounds) for command in [*ours, *floors]]
    for command, _ in entries:
        command.warm_up()
    for command, elapsed in zip(peers, first_times):
        if elapsed > max(HOPELESS * min(first_times), 0.1):
            command.seconds.append(elapsed)
        else:
            entries.append((command, 3 if elapsed > SLOW else rounds))
    os.sync()  # or the disk might take a processor for what was written before
    for number in range(rounds):
        for command, runs in entries:
            if number * runs % rounds < runs:  # a slow peer's runs are spread over the race
                command.seconds.append(command.run()[0])

    for command in [*ours, *peers, *floors]:
        spread = f"{min(command.seconds) * 1000:.1f} to {max(command.seconds) * 1000:.1f}"
        verdict = "fastest peer" if peers and command is fastest_of(peers) else ""
        if peers and any(command is own for own in ours):
            verdict = f"{fastest_of(peers).median / command.median:.1f}x"
        print(f"  {command.name:<32}{command.median * 1000:9.1f} ms"
              f"  {spread if len(command.seconds) > 1 else 'one run':<20}"
              f"{command.peak_megabytes:6.0f} MB  {verdict}", flush=True)


def show_growth(setting: Setting, title: str, usual: Command, tenfold: Command) -> None:
    race(f"{title}, after a tenth of that", [usual, tenfold], [], setting.rounds)
    setting.add_note(f"{title}, {usual.name.removeprefix('symd, ')}: "
                     f"{tenfold.median / usual.median:.1f} times the time of a tenth as many, and "
                     f"{tenfold.peak_megabytes / usual.peak_megabytes:.1f} times the memory")
