"""Every compared build of the corpus, against its source, GNU, LLVM, libdw and our own index."""
import functools
import re

import pytest

from support import corpus
from support.chains import compare, parse_chains
from support.lookup import functions, lines, lookup, parse_results
from support.process import run

pytestmark = pytest.mark.parametrize("variant", corpus.COMPARED)


@functools.cache
def questions(variant):
    return corpus.as_lines(corpus.code_addresses(corpus.build(variant)))


@functools.cache
def oracle_chains(variant, tool):
    return parse_chains(run(tool, "-afi", "-e", corpus.build(variant),
                            stdin=questions(variant)).stdout)


def source_of(variant):
    if variant.startswith("rust"):
        return "pipeline/src/main.rs"
    return "cxx/main.cc" if "xx" in variant else "c/chain.c"


def test_the_probe_has_the_chain_that_the_source_gives(symd, variant):
    [result] = lookup(symd, corpus.build(variant), "--names=short", "probe")
    names = ["innermost", "middle", "outer"]
    assert [name.removeprefix("pipeline::") for name in functions(result)] == names
    assert lines(result) == [corpus.mark(source_of(variant), name) for name in names]
    assert all(frame["file"].endswith(source_of(variant)) for frame in result["frames"])
    assert [frame["inlined"] for frame in result["frames"]] == [True, True, False]


def test_chains_equal_those_that_gnu_and_llvm_agree_on(symd, variant):
    ours = parse_chains(symd("addr2line", "-afi", "-e", corpus.build(variant),
                             stdin=questions(variant)))
    llvm = oracle_chains(variant, "llvm-addr2line-19")
    agreement = compare(ours, oracle_chains(variant, "addr2line"), llvm)
    assert [(ours[i], llvm[i]) for i in agreement.differing] == []
    # GNU 2.40 misreads several of these builds, so LLVM is also held to account alone.
    against_llvm = compare(ours, llvm, llvm)
    assert [(ours[i], llvm[i]) for i in against_llvm.differing if llvm[i][0].line] == []
    assert sum(len(chain) > 1 for chain in ours) >= 10


def test_libdw_agrees_at_every_row(symd, variant):
    summary = symd("verify", corpus.build(variant))
    assert int(re.fullmatch(r".*: (\d+) addresses compared, 0 differ\n", summary)[1]) >= 20


def test_the_index_and_the_thread_count_change_nothing(symd, variant):
    program = corpus.build(variant)
    edges = [address + step for start, size in list(corpus.symbols(program).values())[:600]
             for address in (start, start + size) for step in (-1, 0) if address]
    asked = questions(variant) + corpus.as_lines(edges)
    expected = symd("lookup", "--json", "--threads=1", program, stdin=asked)
    assert symd("lookup", "--json", "--threads=5", program, stdin=asked) == expected
    symd.run("cache", "add", program)
    indexed = symd.run("lookup", "--json", "--verbose", corpus.build_id(program), stdin=asked)
    assert "using this index" in indexed.stderr
    assert indexed.stdout == expected

    # A unit is walked a second time if it has an address outside its functions. These have none.
    answers = [result for result in parse_results(expected)
               if result["frames"] and result["frames"][-1]["declaration_line"]]
    for some in answers, answers[::29]:
        asked = "".join(result["address"] + "\n" for result in some)
        assert lookup(symd, program, "--no-index", stdin=asked) == some
