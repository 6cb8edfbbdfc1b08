"""What a job must cost at the least, as commands to run beside it. See floor.c."""
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from bench.measure import Command
from support import BUILD

ZLIB_HEADER_SIZE = 24  # of a compressed section in a 64-bit file


class Span(NamedTuple):
    path: Path
    offset: int
    size: int
    inflated_size: int = 0


def whole(path: Path) -> Span:
    return Span(path, 0, path.stat().st_size)


def section(program: Path, name: str) -> Span:
    listing = subprocess.run(["readelf", "-SWt", program], capture_output=True, text=True).stdout
    row = re.search(rf"\] {re.escape(name)}\n +\S+ +\w+ (\w+) (\w+).*\n.*\n(?: +ZLIB, (\w+))?",
                    listing)
    assert row, f"{program} has no {name}"
    offset, size = int(row[1], 16), int(row[2], 16)
    if row[3]:
        return Span(program, offset + ZLIB_HEADER_SIZE, size - ZLIB_HEADER_SIZE, int(row[3], 16))
    return Span(program, offset, size)


def output_of(command: Command, path: Path) -> Span:
    with path.open("wb") as file:
        command.run(output=file.fileno())
    return whole(path)


def floor(*spans: Span) -> Command:
    if not spans:
        return Command("floor: an empty program", ["/bin/true"])
    megabytes = sum(span.inflated_size or span.size for span in spans) / 2**20
    inflates = any(span.inflated_size for span in spans)
    return Command(f"floor: {megabytes:.0f} MB{', with inflating' if inflates else ''}",
                   [BUILD / "release/tests/floor", *(str(word) for span in spans for word in span)])
