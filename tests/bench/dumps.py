"""What `workload` leaves behind besides recordings: a heap dump, a pprof file and a core."""
import json
import re
import sys
from pathlib import Path

from bench.measure import Command, Setting, race

GDB = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-iex", "set auto-load off"]
STATES = ("empty cache", "indexed")


def environment(setting: Setting, state: str) -> dict[str, str]:
    return {"HOME": str(setting.scratch), "SYMD_CACHE": str(setting.scratch / state)}


def ours(setting: Setting, *words: str | Path) -> list[Command]:
    return [Command(f"symd, {state}", [setting.symd, *words], env=environment(setting, state))
            for state in STATES]


def compare(setting: Setting, title: str, commands: list[Command], peers: list[Command]) -> None:
    singles = [command.on_one_thread() for command in commands]
    race(title, [*commands, *singles], peers, setting.rounds)
    for state, command, single in zip(STATES, commands, singles):
        setting.add_row(f"{title}, {state}", command, single, peers)


def require(condition: bool, fault: str) -> None:
    if not condition:
        sys.exit(f"bench: {fault}")


def modules_of(program: Path) -> list[str]:
    listing = Command("ldd", ["ldd", program]).output()
    return [str(program), *re.findall(r"/\S+/libc\.so\S+", listing)]


def heap_dump(setting: Setting, program: Path) -> None:
    options = f"prof:true,prof_final:true,prof_accum:true,prof_prefix:{setting.scratch}/heap"
    Command("workload under jemalloc", [program, "1"],
            env={"MALLOC_CONF": options, "LD_PRELOAD": "libjemalloc.so.2"}).run()
    [dump] = setting.scratch.glob("heap.*.heap")
    commands = ours(setting, "report", "--event", "alloc_space", "-f", "folded", dump)
    peer = Command("jeprof", ["jeprof", "--alloc_space", "--collapsed", program, dump])
    listings = [command.output().splitlines() for command in (commands[0], peer)]
    total, theirs = (sum(int(line.rpartition(" ")[2]) for line in lines) for lines in listings)
    # jeprof rounds each stack.
    require(abs(total - theirs) <= len(listings[1]), "symd and jeprof count different bytes")
    stacks = dump.read_text().count("\n@ ")
    compare(setting, f"A heap dump of {stacks:,} stacks, folded", commands, [peer])


def pprof_file(setting: Setting, program: Path) -> None:
    pprof, scratch = setting.inputs / "pprof", setting.scratch
    profile, bare, named = scratch / "cpu.prof", scratch / "bare.pb.gz", scratch / "named.pb.gz"
    Command("workload under gperftools", ["env", "LD_PRELOAD=libprofiler.so.0", program, "3"],
            env={"CPUPROFILE": str(profile), "CPUPROFILE_FREQUENCY": "1000"}).run()
    env = environment(setting, STATES[0])
    Command("pprof", [pprof, "-proto", "-symbolize=none", "-output", bare, program, profile],
            env=env).run()
    # gperftools notes no build-ids, so the files must be named.
    files = [word for path in modules_of(program) for word in ("-e", path)]
    commands, peers = ours(setting, "symbolize", *files, bare, "-o", named), []
    for tool in setting.llvm("llvm-symbolizer"):
        (scratch / tool.name).mkdir()
        (scratch / tool.name / "llvm-symbolizer").symlink_to(tool)
        peers.append(Command(f"pprof, {tool.name}",
                             [pprof, "-proto", "-symbolize=local", "-output", named, bare],
                             env={**env, "PPROF_TOOLS": str(scratch / tool.name)}))
    counts = []
    for command in (commands[0], peers[0]):
        command.run()
        listing = Command("pprof", [pprof, "-raw", "-symbolize=none", named], env=env).output()
        counts.append(len(re.findall(r"\.rs:[1-9]\d* s=", listing)))
    require(counts[0] >= counts[1] > 0, "symd names fewer frames than pprof")
    addresses = len(re.findall(r"^ *\d+: 0x\w+ M=", listing, re.M))
    compare(setting, f"A pprof file of {addresses:,} addresses, filled in", commands, peers)


def core(setting: Setting, program: Path) -> None:
    """It is taken as the program prints its result, while its pools of threads are still there."""
    path = setting.scratch / "core"
    Command("gcore", [*GDB, "-readnever", "-ex", "catch syscall write", "-ex",
                      "condition 1 $_thread == 1", "-ex", "run", "-ex", f"gcore {path}", "--args",
                      program, "0"]).run()
    peer = Command("gdb -batch", [*GDB, "-ex", "set print frame-arguments none", "-ex",
                                  "thread apply all bt", program, path])
    threads = [json.loads(line)
               for line in ours(setting, "symbolize", "--json", path)[0].output().splitlines()]
    require(len(threads) == peer.output().count("\nThread ")
            and not any(thread["problem"] for thread in threads), "symd lacks some of gdb's stacks")
    compare(setting, f"A core of {len(threads)} threads", ours(setting, "symbolize", path), [peer])


def run(setting: Setting) -> None:
    program = setting.inputs / "workload"
    Command("symd cache add", [setting.symd, "cache", "add", *modules_of(program)],
            env=environment(setting, "indexed")).run()
    heap_dump(setting, program)
    pprof_file(setting, program)
    core(setting, program)
