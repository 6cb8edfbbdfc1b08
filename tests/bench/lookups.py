"""Resolving addresses with `-afiC`, and whether the answers are right."""
import random
import shutil
import subprocess
import sys
from pathlib import Path

from bench.measure import Command, Setting, race
from support.chains import compare, parse_chains

PROGRAMS = ("workload", "vmlinux", "ceph.debug")
ADDRESS_COUNT = 100_000


def random_addresses(program: Path) -> list[str]:
    """Spread evenly over the bytes of the program's functions; the same on every run."""
    listing = subprocess.run(["nm", "-S", "--defined-only", program], capture_output=True,
                             text=True, check=True).stdout
    rows = (line.split() for line in listing.splitlines())
    spans = sorted({(int(row[0], 16), int(row[1], 16)) for row in rows
                    if len(row) >= 4 and row[2] in "tTwW" and int(row[1], 16)})
    generator = random.Random(1)
    chosen = generator.choices(spans, [size for _, size in spans], k=ADDRESS_COUNT)
    return [f"{start + generator.randrange(size):#x}\n" for start, size in chosen]


class Contest:
    """The commands that answer for one program."""

    def __init__(self, setting: Setting, program: Path) -> None:
        self.setting = setting
        self.program = program
        self.indexed = setting.scratch / "indexed"
        self.many, self.one = setting.scratch / "many", setting.scratch / "one"
        addresses = random_addresses(program)
        self.many.write_text("".join(addresses))
        self.one.write_text(addresses[0])
        self.add(self.indexed).run()

    def add(self, cache: Path) -> Command:
        return Command("symd cache add", [self.setting.symd, "cache", "add", self.program],
                       env={"SYMD_CACHE": str(cache)},
                       before=lambda: shutil.rmtree(cache, ignore_errors=True))

    def ours(self, asked: Path, flags: str, threads: bool = True) -> list[Command]:
        words = [str(self.setting.symd), "addr2line", flags, "-e", str(self.program)]
        caches = {"empty cache": self.setting.scratch / "empty", "indexed": self.indexed}
        modes = [("", words), (", one thread", words + ["--threads=1"])][:1 + threads]
        return [Command(f"symd, {state}{mode}", line, asked, {"SYMD_CACHE": str(cache)})
                for state, cache in caches.items() for mode, line in modes]

    def tool(self, name: str, asked: Path, flags: str) -> Command:
        return Command(name, [name, flags, "-e", self.program], asked)

    def peers(self, asked: Path) -> list[Command]:
        names = ["llvm-addr2line-19"]
        # Each of these takes many minutes over 100,000 addresses of some program.
        if asked == self.one or self.program.name != "ceph.debug":
            names.append("addr2line")
        if asked == self.one:
            names.append("eu-addr2line")
        commands = [self.tool(name, asked, "-afiC") for name in names]
        if self.program.name != "ceph.debug":  # the crate's driver reads no compressed sections
            crate = [self.setting.inputs / "gimli_lookup", self.program]
            commands.append(Command("addr2line crate", crate, asked))
        return commands

    def check_answers(self) -> None:
        outputs = {command.output() for command in self.ours(self.many, "-afi")}
        if len(outputs) != 1:
            sys.exit(f"bench: {self.program}: answers depend on the index or the thread count")
        ours = parse_chains(outputs.pop())
        oracles = ["llvm-addr2line-19"] + ["addr2line"] * (self.program.name != "ceph.debug")
        chains = [parse_chains(self.tool(name, self.many, "-afi").output()) for name in oracles]
        agreed, differing = compare(ours, chains[0], chains[-1])
        print(f"\n{self.program.name}: of {agreed:,} chains given by {' and '.join(oracles)}, "
              f"symd differs on {len(differing)}", flush=True)


def run(setting: Setting) -> None:
    for program in (setting.inputs / name for name in PROGRAMS):
        if not program.exists():
            print(f"\n{program.name}: left out; --large downloads it")
            continue
        contest = Contest(setting, program)
        contest.check_answers()
        race(f"{program.name}: {ADDRESS_COUNT:,} addresses", contest.ours(contest.many, "-afiC"),
             contest.peers(contest.many), setting.rounds)
        race(f"{program.name}: one address", contest.ours(contest.one, "-afiC", threads=False),
             contest.peers(contest.one), setting.rounds)
        gsym = setting.scratch / "gsym"
        race(f"{program.name}: storing it and building its index",
             [contest.add(setting.scratch / "fresh")],
             [Command("llvm-gsymutil-19", ["llvm-gsymutil-19", "--quiet", "--convert", program,
                                           "-o", gsym])], setting.rounds)
        [index] = contest.indexed.glob("*/index")
        ours, theirs = (path.stat().st_size / 2**20 for path in (index, gsym))
        print(f"  index {ours:.1f} MB, GSYM {theirs:.1f} MB")
