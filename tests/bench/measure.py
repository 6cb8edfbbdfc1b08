"""Timing whole processes against each other, and printing the table."""
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Optional, Sequence, Union

# A peer this many times slower than another cannot become the fastest, so it runs only once.
HOPELESS = 2.0


@dataclass
class Setting:
    """What every suite is given."""
    symd: Path
    inputs: Path
    scratch: Path
    rounds: int


@dataclass
class Command:
    name: str
    words: Sequence[Union[str, Path]]
    stdin: Path = Path(os.devnull)
    env: dict[str, str] = field(default_factory=dict)
    before: Optional[Callable[[], None]] = None  # runs before each run, untimed
    seconds: list[float] = field(default_factory=list)
    peak_megabytes: float = 0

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
            elapsed = self.run("/usr/bin/time", "-f", "%M", "-o", report.name)[0]
            self.peak_megabytes = int(report.read()) / 1024
        return elapsed

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def race(title: str, ours: list[Command], peers: list[Command], rounds: int) -> None:
    """Runs the commands in turn, so that a busy moment hits all alike, and prints their rows."""
    print(f"\n{title}", flush=True)
    first_times = [command.warm_up() for command in peers]
    contenders = list(ours)
    for command, elapsed in zip(peers, first_times):
        if elapsed > max(HOPELESS * min(first_times), 0.1):
            command.seconds.append(elapsed)
        else:
            contenders.append(command)
    for command in ours:
        command.warm_up()
    for _ in range(rounds):
        for command in contenders:
            command.seconds.append(command.run()[0])

    fastest = min(peers, key=lambda command: command.median)
    for command in ours + peers:
        spread = f"{min(command.seconds) * 1000:.1f} to {max(command.seconds) * 1000:.1f}"
        verdict = "fastest peer" if command is fastest else ""
        if any(command is own for own in ours):
            verdict = f"{fastest.median / command.median:.1f}x"
        print(f"  {command.name:<32}{command.median * 1000:9.1f} ms"
              f"  {spread if len(command.seconds) > 1 else 'one run':<20}"
              f"{command.peak_megabytes:6.0f} MB  {verdict}", flush=True)
