"""symd symbolize on text. No other tool finds a trace's base, so its peer is told that."""
import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

from bench.floors import floor, whole
from bench.measure import Command, Setting, race

BUILD_COUNT = 200
LOG_SIZE = 200 << 20


def panic_of(program: Path, folder: Path) -> Path:
    """Any program that prints panics when its output is full."""
    subprocess.run(["strip", program, "-o", folder / "stripped"], check=True)
    with open("/dev/full", "w") as full, (folder / "panic.txt").open("w") as log:
        subprocess.run([folder / "stripped", "0"], stdout=full, stderr=log,
                       env={"RUST_BACKTRACE": "full"})
    return folder / "panic.txt"


def other_builds(count: int) -> list[Path]:
    """The system's largest programs and libraries under 16 MB."""
    def has_build_id(path: Path) -> bool:
        with path.open("rb") as file:
            start = file.read(4096)
        return start.startswith(b"\x7fELF") and b"\3\0\0\0GNU\0" in start

    paths = {path.stat().st_ino: path
             for path in [*Path("/usr/bin").iterdir(), *Path("/usr/lib").glob("*/*.so*")]
             if path.is_file() and not path.is_symlink() and os.access(path, os.R_OK)
             and path.stat().st_size < 16 << 20 and has_build_id(path)}
    return sorted(paths.values(), key=lambda path: -path.stat().st_size)[:count]


def write_plain_log(path: Path) -> None:
    rng = random.Random(1)
    messages = [
        "INFO GET /api/v1/orders/{0} status=200 took={1}ms trace_id={0:032x}",
        '{{"level":"WARN","message":"slow query","rows":{1},"span":{{"id":"0x{0:x}"}}}}',
        "DEBUG freed a buffer of {1} bytes at 0x{0:012x}, ptr=0x{0:x}",
        "ERROR upstream timed out after {1} attempts (temporary failure in name resolution)"]
    block = "".join(f"Dec 25 10:{number // 60 % 60:02}:{number % 60:02} web-1 app[812]: "
                    + rng.choice(messages).format(rng.getrandbits(47), rng.randrange(5000)) + "\n"
                    for number in range(10000))
    path.write_text(block * (LOG_SIZE // len(block)))


def run(setting: Setting) -> None:
    program, scratch = setting.inputs / "workload", setting.scratch
    panic = panic_of(program, scratch)
    env = {"SYMD_CACHE": str(scratch / "cache")}
    Command("symd cache add", [setting.symd, "cache", "add", program], env=env).run()

    def symbolize(name: str, *words: str | Path, cache: dict[str, str] = env) -> Command:
        return Command(name, [setting.symd, "symbolize", *words], env=cache)

    named = symbolize("symd symbolize -e, indexed", "-e", program, panic)
    cold = symbolize("symd symbolize -e, empty cache", "-e", program, panic,
                     cache={"SYMD_CACHE": str(scratch / "empty")})
    trace = json.loads(symbolize("symd symbolize", "--json", "-e", program, panic).output())
    calls = [hex(int(frame["module_address"], 16) - 1) for frame in trace["stack"]
             if frame["module_address"]]
    peers = [Command(tool.name, [tool, "-e", program, *calls])
             for tool in setting.llvm("llvm-symbolizer")]
    lines = [re.findall(r"\.rs:([1-9]\d*):\d+\n", command.output())
             for command in (named, peers[0])]
    if not lines[0] or lines[0] != lines[1]:
        sys.exit("bench: the answers differ")
    race(f"A panic of the stripped workload, {len(calls)} frames", [named, cold], peers,
         setting.rounds)
    setting.add_row("A stripped panic, indexed; the peer is given its base", named, None, peers)

    others = other_builds(BUILD_COUNT - 1)
    Command("symd cache add", [setting.symd, "cache", "add", *others], env=env).run()
    search = symbolize("symd symbolize", panic)
    if search.output() != named.output():
        sys.exit("bench: the search found another build")
    race("The same, among other builds", [search, search.on_one_thread()], [], setting.rounds)
    setting.add_note(f"Finding a panic's build among {len(others) + 1} in the cache, of "
                     f"{sum(path.stat().st_size for path in others) >> 20} MB, takes "
                     f"{search.median * 1000:.0f} ms")

    log = scratch / "plain.log"
    write_plain_log(log)
    copy = symbolize("symd symbolize", log)
    race("A log without traces", [copy], [], setting.rounds, [floor(whole(log))])
    megabytes = log.stat().st_size / 1e6
    setting.add_note(f"A log without traces passes at {megabytes / copy.median:,.0f} MB/s")
