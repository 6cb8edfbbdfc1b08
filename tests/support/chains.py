"""Reading the output of addr2line and its peers, and comparing inline chains."""
import re
from typing import NamedTuple


class Frame(NamedTuple):
    function: str
    file: str
    line: int


Chain = list[Frame]

ADDRESS = re.compile(r"0x[0-9a-f]+")
PLACE = re.compile(r"(.*):(\d+|\?)(?: \(discriminator \d+\))?")


def parse_chains(output: str) -> list[Chain]:
    """One chain per address, from the output of `addr2line -afi`."""
    chains: list[Chain] = []
    lines = iter(output.splitlines())
    for line in lines:
        if ADDRESS.fullmatch(line):
            chains.append([])
            continue
        place = PLACE.fullmatch(next(lines))
        assert place, f"no file and line after {line!r}"
        chains[-1].append(Frame(line, place[1], 0 if place[2] == "?" else int(place[2])))
    return chains


def comparable(chain: Chain) -> Chain:
    """Drops the outermost name, for which each tool picks its own among aliases and clones."""
    return chain[:-1] + [chain[-1]._replace(function="")]


class Agreement(NamedTuple):
    agreed: int  # addresses at which the two oracles say the same
    differing: list[int]  # the positions, among those, at which we say something else


def compare(ours: list[Chain], first: list[Chain], second: list[Chain]) -> Agreement:
    """No single tool is right everywhere, so only what two agree on counts."""
    assert len(ours) == len(first) == len(second)
    agreed = [i for i in range(len(ours)) if comparable(first[i]) == comparable(second[i])]
    return Agreement(len(agreed),
                     [i for i in agreed if comparable(ours[i]) != comparable(first[i])])
