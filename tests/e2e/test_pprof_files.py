"""pprof files without symbols: filled in, and read as profiles. The real pprof is the judge."""
import gzip
import os
import re

import pytest

from support import corpus, heaps
from support.pprof_file import PprofFile, bare_profile, field, fields, raw_frames
from support.process import run
from support.recording import build_pprof


@pytest.fixture(scope="module")
def pprof(tmp_path_factory):
    program = build_pprof(tmp_path_factory)
    tools = tmp_path_factory.mktemp("tools")
    (tools / "llvm-symbolizer").symlink_to(run("which", "llvm-symbolizer-19").stdout.strip())
    return lambda *arguments: run(program, *arguments, env={
        "PATH": os.environ["PATH"], "HOME": str(tools), "PPROF_TOOLS": str(tools)}).stdout


def filled(symd, path, *arguments):
    output = path.with_name("filled.pb.gz")
    symd("symbolize", *arguments, path, "-o", output)
    return output


@pytest.mark.parametrize("variant", ["rust-v0", "gcc-dwarf5"])
def test_frames_equal_those_of_pprof_with_llvm_symbolizer(symd, pprof, tmp_path, variant):
    program = corpus.build(variant)
    symd.run("cache", "add", program)
    local = bare_profile(program, path=program).save(tmp_path / "local.pb.gz")
    theirs = raw_frames(pprof("-raw", "-symbolize=local:demangle=none", local))
    output = filled(symd, bare_profile(program).save(tmp_path / "bare.pb.gz"))
    listing = pprof("-raw", "-symbolize=none", output)
    with_lines = [(a, b) for a, b in zip(raw_frames(listing), theirs, strict=True) if b[0][2]]
    assert len(with_lines) > 50 and any(len(b) > 1 for _, b in with_lines)
    for ours, llvms in with_lines:
        # LLVM names the outermost frame after its symbol, which may be an alias or have a suffix.
        assert ours[:-1] == llvms[:-1] and ours[-1][1:] == llvms[-1][1:]
        assert llvms[-1][0].partition(".")[0] in (ours[-1][0], "probe")
    assert "[FN][FL][LN][IN]" in listing


def test_every_producer_gives_the_same_frames(symd, pprof, tmp_path):
    program = corpus.build("clang-dwarf5")  # from lld, so that offsets are not addresses
    symd.run("cache", "add", program)
    files = [bare_profile(program).save(tmp_path / "usual.pb.gz"),
             bare_profile(program, "jemalloc_pprof").save(tmp_path / "crate.pb.gz"),
             bare_profile(program, "parca").save(tmp_path / "parca.pb.gz"),
             bare_profile(program, step=2**40, packed=False).save(tmp_path / "odd.pb",
                                                                  strings_first=True)]
    frames = [raw_frames(pprof("-raw", "-symbolize=none", filled(symd, path))) for path in files]
    stacks = [symd("report", path, "--format", "folded") for path in files]
    assert all(frames[0]) and frames == frames[:1] * 4
    assert "+0x" not in stacks[0] and stacks == stacks[:1] * 4
    assert symd("report", filled(symd, files[0]), "--format", "folded") == stacks[0]


def test_everything_else_keeps_its_bytes(symd, tmp_path):
    program = corpus.build("gcc-dwarf5")
    profile = bare_profile(program, count=10)
    gone = profile.mapping(0x1000, 0x2000, 0, "/lib/gone.so", "ab" * 20)
    kept = [profile.named("inner", "outer"), profile.record(4, gone, 0x1234),
            profile.record(4, 0, 9)]
    profile.sample(kept, [-5], tenant="blue", bytes=64)
    profile.add(13, profile.string("a comment"))
    profile.add(999, b"of a later version")
    path = profile.save(tmp_path / "in.pb")
    result = symd.run("symbolize", "-e", program, stdin=path.read_bytes())
    assert re.search(f"gone.so: 1 of 1 addresses .*{'ab' * 20}", result.stderr.decode())

    before, after = fields(profile.encode()), fields(gzip.decompress(result.stdout))
    changed = [(old, new) for old, new in zip(before, after) if old != new]
    assert [old[0] for old, _ in changed] == [3] + [4] * 5
    assert all(new[1].startswith(old[1]) for old, new in changed)
    assert {number for number, _ in after[len(before):]} == {5, 6}
    ids = [fields(value)[0][1] for number, value in after if number == 5]
    assert sorted(ids) == list(range(1, len(ids) + 1))


def test_a_file_at_the_path_must_be_the_build(symd, tmp_path):
    other = corpus.build("gcc-dwarf4")
    path = bare_profile(corpus.build("gcc-dwarf5"), path=other).save(tmp_path / "in.pb")
    result = symd.run("symbolize", path, "-e", other, "-o", tmp_path / "out.pb")
    assert "have no name" in result.stderr
    assert (tmp_path / "out.pb").read_bytes() == path.read_bytes()


def test_sample_types_are_events_with_units(symd, tmp_path):
    profile = PprofFile([("inuse_objects", "count"), ("inuse_space", "kilobytes"),
                         ("delay", "milliseconds")])
    profile.add(14, profile.string("inuse_space"))
    inner, outer = profile.named("grow", "push"), profile.named("main.load")
    profile.sample([profile.named("_rjem_malloc"), inner, outer], [3, 1536, 0], thread="loader")
    profile.sample([outer], [-1, -512, 2500])
    path = profile.save(tmp_path / "heap.pb.gz")

    def report(*arguments):
        return symd.run("report", path, *arguments)
    assert report("--format", "folded").stdout == "loader;main.load;push;grow 1572864\n"
    assert "1.50 MiB" in report().stdout and "1 samples are negative" in report().stderr
    assert "2.50 s" in report("--event", "delay").stdout
    assert "3 objects" in report("--event", "inuse_objects").stdout


def test_pprofs_own_conversion_of_a_heap_reads_as_the_heap(symd, pprof, tmp_path):
    program = heaps.build_churn(tmp_path / "churn")
    dump = heaps.tcmalloc_dump(program, tmp_path / "churn.heap")
    pprof("-proto", "-symbolize=none", "-output", tmp_path / "heap.pb.gz", dump)
    ours, theirs = (heaps.folded(symd.run("report", path, "--format", "folded").stdout)
                    for path in (dump, tmp_path / "heap.pb.gz"))
    assert ours == theirs and ours["main;keep_large;take"] == 4000000


@pytest.mark.parametrize("command", ["symbolize", "report"])
def test_a_damaged_file_is_refused_and_nothing_is_written(symd, tmp_path, command):
    whole = bare_profile(corpus.build("gcc-dwarf5"), count=10).encode()
    output = tmp_path / "out.pb.gz"
    for data, words in ((whole[:-3], "ends too early"), (gzip.compress(whole)[:-9], "truncated"),
                        (whole + field(4, field(1, 1)), "two records have one id"),
                        (whole + field(3, field(1, 7) + field(5, 99)), "a string is missing"),
                        (whole + field(1, field(1, 1)) * 1024, "more than 1024 entries")):
        (tmp_path / "bad").write_bytes(data)
        assert words in symd.run(command, tmp_path / "bad", "-o", output, status=1).stderr
        assert not output.exists()
