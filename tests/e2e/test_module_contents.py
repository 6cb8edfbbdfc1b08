"""symd/module.h and symd/version.h, through the installed library."""
import re
from collections import defaultdict

import pytest
from test_library import build

from support import CORPUS, corpus
from support.process import run


@pytest.fixture(scope="module")
def client(prefix, tmp_path_factory):
    return build(prefix, CORPUS / "clients/contents.c", tmp_path_factory.mktemp("client") / "c")


def contents(installed, client, program):
    """The rest of each line that the client prints, by its first word."""
    rows = defaultdict(list)
    for line in installed("-c", '"$0" <"$1"', client, program, program="sh").splitlines():
        kind, rest = line.split(" ", 1)
        rows[kind].append(rest)
    return rows


@pytest.mark.parametrize("variant", ["gxx-dwarf5", "clang-thumb"])
def test_segments_and_functions_are_those_of_llvm(installed, client, variant):
    program = corpus.build(variant)
    rows = contents(installed, client, program)
    loads = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ (...)",
                       run("llvm-readelf-19", "-lW", program).stdout)
    assert rows["segment"] == [f"{int(offset, 16)} {int(address, 16)} {int(size, 16)} "
                               f"{int('E' in flags)}"
                               for offset, address, size, flags in loads if int(size, 16)]
    functions = [row.split(" ", 4) for row in rows["function"]]
    ours = {(int(address), int(size), name) for address, size, _, name, _ in functions}
    listing = run("llvm-nm-19", "-S", "--defined-only", program).stdout
    theirs = {(int(address, 16), int(size, 16), name)
              for address, size, name in re.findall(r"^(\w+) (\w+) [tTW] (.*)", listing, re.M)}
    assert {row for row in theirs if row[1]} == {
        row for row in ours if (row[0], 0, row[2]) not in theirs and "@plt" not in row[2]}
    assert "outer" in [row[4] for row in functions]
    starts = [int(row[0]) for row in functions if row[2] == "0"]
    assert starts == sorted(set(starts))

    installed.run("cache", "add", program)
    indexed = contents(installed, client, program)
    assert any("using this index" in notice for notice in indexed.pop("notice"))
    del rows["notice"]
    assert indexed == rows


def test_options_of_other_sizes(installed, client):
    program = corpus.build("gcc-dwarf5")
    exact, longer, unknown, short = contents(installed, client, program)["where"]
    assert exact == longer == str(corpus.symbols(program)["outer"][0])
    assert unknown.startswith("8 ") and "does not know" in unknown
    assert short.startswith("8 ") and "sizeof" in short


def test_the_version_has_one_source(installed, client):
    [versions] = contents(installed, client, corpus.build("gcc-dwarf5"))["version"]
    assert versions.split() == 2 * installed("--version").split()[1:]


def test_a_pipe_is_refused(installed, client):
    assert "not a regular file" in installed.run(program=client, status=1).stderr
