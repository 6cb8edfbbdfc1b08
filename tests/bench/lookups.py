"""Resolving addresses with `-afiC`, building the index, and whether the answers are right."""
import random
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from bench.floors import Span, floor, output_of, section, whole
from bench.measure import Command, Setting, race, show_growth
from support.chains import compare, parse_chains

PROGRAMS = ("workload", "ceph.debug", "vmlinux")
ADDRESS_COUNT = 100_000
MOST_DIFFERING = ADDRESS_COUNT // 10_000
PAUSE_SECONDS = 3  # Linux tells a host of its free pages after 2


def random_addresses(program: Path, count: int = ADDRESS_COUNT) -> list[str]:
    """Spread evenly over the bytes of the program's functions; the same on every run."""
    listing = subprocess.run(["nm", "-S", "--defined-only", program], capture_output=True,
                             text=True, check=True).stdout
    rows = (line.split() for line in listing.splitlines())
    spans = sorted({(int(row[0], 16), int(row[1], 16)) for row in rows
                    if len(row) >= 4 and row[2] in "tTwW" and int(row[1], 16)})
    generator = random.Random(1)
    chosen = generator.choices(spans, [size for _, size in spans], k=count)
    return [f"{start + generator.randrange(size):#x}\n" for start, size in chosen]


class Contest:
    """The commands that answer for one program."""

    def __init__(self, setting: Setting, program: Path) -> None:
        self.setting = setting
        self.program = program
        self.scratch = setting.scratch / program.name
        self.scratch.mkdir()
        self.indexed = self.scratch / "indexed"
        self.many, self.one = self.scratch / "many", self.scratch / "one"
        addresses = random_addresses(program)
        self.many.write_text("".join(addresses))
        self.one.write_text(addresses[0])
        self.add(self.indexed).run()
        [self.index] = self.indexed.glob("*/index")
        self.dwarf = [section(program, name) for name in (".debug_info", ".debug_line")]
        self.is_compressed = self.dwarf[0].inflated_size != 0
        if self.is_compressed:  # a name in place costs a page, but here it costs them all
            self.dwarf.append(section(program, ".debug_str"))
        self.gsym = self.scratch / "stripped.gsym"

    def add(self, cache: Path) -> Command:
        return Command("symd, storing it too", [self.setting.symd, "cache", "add", self.program],
                       env={"SYMD_CACHE": str(cache)},
                       before=lambda: shutil.rmtree(cache, ignore_errors=True))

    def ours(self, asked: Path, flags: str = "-afiC") -> list[Command]:
        words = [str(self.setting.symd), "addr2line", flags, "-e", str(self.program)]
        caches = {"empty cache": self.scratch / "empty", "indexed": self.indexed}
        commands = [Command(f"symd, {state}", words, asked, {"SYMD_CACHE": str(cache)})
                    for state, cache in caches.items()]
        return commands + [command.on_one_thread() for command in commands]

    def tool(self, path: Path, asked: Path, flags: str = "-afiC") -> Command:
        return Command(path.name, [path, flags, "-e", self.program], asked)

    def peers(self, asked: Path) -> list[Command]:
        tools = self.setting.llvm("llvm-addr2line")
        # Each of these takes many minutes over 100,000 addresses of some program.
        if asked == self.one or not self.is_compressed:
            tools.append(Path("addr2line"))
        if asked == self.one:
            tools.append(Path("eu-addr2line"))
        commands = [self.tool(tool, asked) for tool in tools]
        if not self.is_compressed:  # the crate's driver does not inflate
            crate = [self.setting.inputs / "gimli_lookup", self.program]
            commands.append(Command("addr2line crate", crate, asked))
        return commands

    def check_answers(self) -> None:
        outputs = {command.output() for command in self.ours(self.many, "-afi")}
        if len(outputs) != 1:
            sys.exit(f"bench: {self.program}: answers depend on the index or the thread count")
        ours = parse_chains(outputs.pop())
        oracles = ["llvm-addr2line-19"] + ["addr2line"] * (not self.is_compressed)
        chains = [parse_chains(self.tool(Path(name), self.many, "-afi").output())
                  for name in oracles]
        agreed, differing = compare(ours, chains[0], chains[-1])
        print(f"\n{self.program.name}: of {agreed:,} chains given by {' and '.join(oracles)}, "
              f"symd differs on {len(differing)}", flush=True)
        if len(oracles) > 1 and len(differing) > MOST_DIFFERING:
            sys.exit("bench: the answers differ")

    def race_one(self) -> None:
        cold, _, cold_single, _ = self.ours(self.one)
        peers, name = self.peers(self.one), self.program.name
        least = floor(*self.dwarf) if self.is_compressed else floor()
        race(f"{name}: one address", [cold, cold_single], peers, self.setting.rounds, [least])
        self.setting.add_row(f"{name}, one address, empty cache", cold, cold_single, peers, least)

        # So short a time wants many more runs, and no large neighbour between them.
        indexed, empty = self.ours(self.one)[1], floor()
        loading = Command("floor: symd --version", [self.setting.symd, "--version"])
        race(f"{name}: one address, beside an empty program", [indexed], [], 300, [empty, loading])
        self.setting.add_note(f"{name}, one address, indexed: {indexed.median * 1000:.2f} ms. An "
                              f"empty program takes {empty.median * 1000:.2f} ms, and `symd "
                              f"--version` {loading.median * 1000:.2f} ms")

    def race_indexing(self) -> None:
        stored = Command("symd cache add",
                         [self.setting.symd, "cache", "add", self.index.with_name("debuginfo")],
                         env={"SYMD_CACHE": str(self.indexed)}, before=self.index.unlink)
        single, storing = stored.on_one_thread(), self.add(self.scratch / "fresh")
        peers = [Command(tool.name, [tool, "--quiet", "--convert", self.program, "-o", self.gsym])
                 for tool in self.setting.llvm("llvm-gsymutil")]
        least, name = floor(*self.dwarf, whole(self.index)), self.program.name
        race(f"{name}: building the index", [stored, single, storing], peers, self.setting.rounds,
             [least])
        self.setting.add_row(f"{name}, building the index", stored, single, peers, least)
        peers[-1].run()  # the newest writes the file that is measured and read
        ours, theirs = (path.stat().st_size / 1e6 for path in (self.index, self.gsym))
        self.setting.add_note(f"{name}: the index takes {ours:.1f} MB and GSYM {theirs:.1f} MB "
                              f"({ours / theirs:.2f}×); with the copy into the cache, `cache add` "
                              f"takes {storing.median:.2f} s")

    def race_many(self) -> Span:
        cold, indexed, cold_single, indexed_single = ours = self.ours(self.many)
        peers, title = self.peers(self.many), f"{self.program.name}, {ADDRESS_COUNT:,} addresses"
        output = output_of(indexed, self.scratch / "output")
        floors = [floor(*self.dwarf, output), floor(output)]
        race(title, ours, peers, self.setting.rounds, floors)
        self.setting.add_row(f"{title}, empty cache", cold, cold_single, peers, floors[0])
        self.setting.add_row(f"{title}, indexed", indexed, indexed_single, peers, floors[1])
        return output

    def race_fresh_memory(self, output: Span) -> None:
        """In memory that a host may have taken back, and then again in the same."""
        def pause() -> None:
            time.sleep(PAUSE_SECONDS)

        again = replace(self.ours(self.many)[0], name="symd, again at once")
        fresh = replace(again, name="symd, after a pause", seconds=[], before=pause)
        least = replace(floor(*self.dwarf, output), before=pause)
        title = f"{self.program.name}, {ADDRESS_COUNT:,} addresses, empty cache"
        race(f"{title}, in fresh memory", [fresh, again], [], self.setting.rounds, [least])
        self.setting.add_note(
            f"{title}: {fresh.median:.2f} s after a pause, when the floor is {least.median:.2f} s, "
            f"and {again.median:.2f} s again at once")

    def race_gsym(self, output: Span) -> None:
        """Lookups alone: both files were built before. With no DWARF at hand, LLVM needs its."""
        readers = [tool for tool in self.setting.llvm("llvm-addr2line") if "-19" not in tool.name]
        title = f"{self.program.name}, {ADDRESS_COUNT:,} addresses, our index against GSYM"
        if not readers:
            print(f"\n{title}: left out, as it takes LLVM 22")
            return
        stripped = self.gsym.with_suffix("")
        subprocess.run(["objcopy", "--strip-debug", self.program, stripped], check=True)
        peer = Command(readers[0].name, [readers[0], "-afiC", "-e", stripped], self.many)
        [[innermost, *_]] = parse_chains(replace(peer, stdin=self.one).output())
        if innermost.file == "??":
            sys.exit(f"bench: {peer.name} does not read {self.gsym}")
        (_, indexed, _, single), least = self.ours(self.many), floor(output)
        race(title, [indexed, single], [peer], self.setting.rounds, [least])
        self.setting.add_row(title, indexed, single, [peer], least)

    def grow(self) -> None:
        million = self.scratch / "million"
        million.write_text("".join(random_addresses(self.program, 10 * ADDRESS_COUNT)))
        for usual, large in zip(self.ours(self.many)[:2], self.ours(million)):
            show_growth(self.setting, f"{self.program.name}, a million addresses", usual, large)


def run(setting: Setting) -> None:
    for program in (setting.inputs / name for name in PROGRAMS):
        if not program.exists():
            print(f"\n{program.name}: left out; --large downloads it")
            continue
        contest = Contest(setting, program)
        contest.check_answers()
        contest.race_one()
        output = contest.race_many()
        if contest.is_compressed:
            contest.race_fresh_memory(output)
        contest.race_indexing()
        contest.race_gsym(output)
        if program.name == "workload":
            contest.grow()
        shutil.rmtree(contest.scratch)
