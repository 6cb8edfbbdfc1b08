"""The trial of the call-site test: real stacks, each cut and moved at random, against many builds.

What is right comes from LLVM: the answers from llvm-symbolizer, the calls from llvm-objdump.
"""
import functools
import json
import random
import re
from collections import Counter, defaultdict, namedtuple

from support import traces
from support.process import run

# `own` maps each of the program's addresses in the trace to that in its file.
Case = namedtuple("Case", "program addresses own")


@functools.cache
def return_sites(program):
    """The addresses that follow a call, by their offset in a page."""
    listing = run("llvm-objdump-19", "-d", program).stdout
    sites = defaultdict(set)
    for start, code in re.findall(r"^ *(\w+): ([\w ]+?) *\t(?:\w+\t+)?(?:callq?|blr?)\t", listing,
                                  re.M):
        end = int(start, 16) + len(code.replace(" ", "")) // 2
        sites[end & 0xfff].add(end)
    return sites


def explains(program, addresses):
    """Whether some slide puts each of them after a call."""
    sites, first = return_sites(program), min(addresses)
    return any(all(site + address - first in sites[address & 0xfff] for address in addresses)
               for site in sites[first & 0xfff])


def cases_of(program, stacks, rng):
    """Half are whole; the others have lost frames at either end, as in a log that was cut."""
    slide, end = traces.slide_of(program, stacks[0]), traces.layout_of(program)[1]
    is_static = all(0 <= address - slide <= end for address in stacks[0])
    for stack in stacks:
        base = slide and ((0x7e0000000 if is_static else 0x555555554) + rng.getrandbits(28)) << 12
        libraries = (0x7f8000000 + rng.getrandbits(26) - (stacks[0][-2] >> 12)) << 12
        if rng.random() < 0.5:
            size = rng.randint(2, min(len(stack), 14))
            stack = stack[rng.randint(0, len(stack) - size):][:size]
        own = {address - slide + base: address - slide for address in stack
               if 0 <= address - slide <= end}
        if own:
            yield Case(program, [address + (base - slide if 0 <= address - slide <= end
                                            else libraries) for address in stack], own)


def make_cases(stacks_by_program, seed=1):
    rng = random.Random(seed)
    cases = [case for program, stacks in stacks_by_program.items()
             for case in cases_of(program, stacks, rng)]
    return rng.sample(cases, len(cases))


def as_log(cases):
    return "".join(traces.as_rust(case.addresses) for case in cases)


def without_hash(name):
    return re.sub(r"17h[0-9a-f]{16}E.*|\.(llvm|isra|part)\.\d+$", "", name or "??")


def judge(cases, json_lines, programs):
    """Counts the outcomes. A trace is due if it has six frames, and one program explains it."""
    wanted = defaultdict(set)
    for case in cases:
        wanted[case.program].update(address - 1 for address in case.own.values())
    truth = {program: traces.calls_at(program, list(wanted[program])) for program in wanted}
    counts = Counter()
    for case, line in zip(cases, json_lines.splitlines(), strict=True):
        named = [frame for frame in json.loads(line)["stack"] if frame["frames"]]
        wrong_names = wrong_lines = 0
        for frame in named:
            calls = truth[case.program].get(case.own.get(int(frame["address"], 16), 0) - 1, [])
            wrong_names += [without_hash(name) for name, _ in calls[:-1]] != [
                without_hash(call["linkage_name"]) for call in frame["frames"][:-1]] or not calls \
                or without_hash(calls[-1][0]) not in aliases_of(case.program, frame["frames"][-1])
            wrong_lines += [line for _, line in calls] != [call["line"] for call in frame["frames"]]
        is_due = len(case.addresses) >= 6 and [
            program for program in programs if explains(program, case.own)] == [case.program]
        is_resolved = {int(frame["address"], 16) for frame in named} >= set(case.own)
        counts.update({"traces": 1, "frames named": len(named), "wrong names": wrong_names,
                       "wrong lines": wrong_lines, "resolved": is_resolved, "due": is_due,
                       "due and resolved": is_due and is_resolved,
                       "traces with a wrong name": wrong_names > 0})
    return counts


@functools.cache
def names_by_name(program):
    rows = [row.split() for row in run("llvm-nm-19", "--defined-only", program).stdout.splitlines()]
    at = defaultdict(set)
    for address, _, name in rows:
        at[address].add(without_hash(name))
    found = defaultdict(set)
    for address, _, name in rows:
        found[without_hash(name)] |= at[address]
    return found


def aliases_of(program, call):
    """LLVM names the outermost frame by any symbol at its start, and symd by its DWARF."""
    name = without_hash(call["linkage_name"] or call["function"])
    return names_by_name(program)[name] | {name}
