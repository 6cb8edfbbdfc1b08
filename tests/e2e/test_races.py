"""Whatever runs on several threads does so under ThreadSanitizer, with the answers of one."""
import gzip

import pytest

from support import BUILD, corpus
from support import perf_data as data
from support.arm import Arm
from support.hidden import LEAF_SIZE, many_suspects
from support.perf_data import Recording, named_code
from support.process import Symd, run, steady_layout
from support.recording import code_segment_of, recording_all_over
from support.service import as_line, symbolize

SETTINGS = {"TSAN_OPTIONS": "halt_on_error=1"}
GZIP_PIECE = 128 << 10


@pytest.fixture
def watched(tmp_path):
    symd = Symd(BUILD / "threads/symd/cli/symd", tmp_path)
    symd.env.update(SETTINGS)

    def watched(*arguments, **options):
        result = run(*steady_layout(), symd.program, *arguments, env=symd.env, **options)
        assert "ThreadSanitizer" not in str(result.stderr)
        return result.stdout
    return watched


@pytest.fixture
def plain(tmp_path):
    (tmp_path / "plain").mkdir()
    return Symd(BUILD / "release/symd/cli/symd", tmp_path / "plain")


def test_the_build_is_watched():
    assert "__tsan_write8" in run("nm", BUILD / "threads/symd/cli/symd").stdout


def test_inflating_in_pieces():
    result = run(*steady_layout(), BUILD / "threads/tests/test_inflate", env=SETTINGS)
    assert "[  PASSED  ]" in result.stdout + result.stderr


def test_decoding_and_indexing(watched, plain, tmp_path):
    """symd itself has many units and much code, so each thread gets a part."""
    program = tmp_path / "program"
    run("objcopy", "--compress-debug-sections=zlib", BUILD / "release/symd/cli/symd", program)
    addresses = corpus.as_lines(corpus.code_addresses(program, 3000))
    expected = plain("lookup", "--threads=1", program, stdin=addresses)
    assert watched("lookup", "--threads=4", program, stdin=addresses) == expected
    watched("cache", "add", "--threads=4", program)
    assert "index" in watched("cache", "list")
    assert watched("lookup", "--threads=4", program, stdin=addresses) == expected


def test_a_server_that_stops_while_it_indexes(watched):
    """ThreadSanitizer lingers for a second at exit, in which the index is finished."""
    programs = [corpus.build(name) for name in ("gxx-dwarf5", "gcc-dwarf5", "callers")]
    requests = [symbolize(program, corpus.code_addresses(program, 2)) for program in programs]
    replies = watched("serve", "--stdio", "--threads=1",
                      stdin=b"".join(map(as_line, requests)).decode())
    assert ['"frames"' in reply for reply in replies.splitlines()] == [True] * len(programs)


def test_reading_a_recording(watched, plain, tmp_path):
    """It is large enough to be read in chunks, and other threads open its program."""
    program = corpus.build("callers")
    offset, address, size = code_segment_of(program)
    recording, build_id = Recording(), corpus.build_id(program)
    jitted, perf_map = named_code(recording, tmp_path, "first", "second")
    for pid in range(2, 8):
        recording.fork(pid, 1)
        recording.comm(f"child{pid}", pid)
        recording.mmap(program, 0x400000 + address, size, offset, pid, build_id=build_id)
        for n in range(5000):
            recording.sample(0x400000 + address + n % size, *[0x400000 + address + n % 7] * 6,
                             pid=pid)
            recording.sample(jitted[n % 2])
        recording.end_round()
    words = "perf", "-f", "folded", recording.save(tmp_path / "perf.data"), perf_map
    expected = plain.run(*words, "--threads=1").stdout
    for threads in 2, 4:  # with more than two, the queue has a thread of its own
        assert watched(*words, f"--threads={threads}") == expected


def test_reading_stack_dumps_again(watched, tmp_path):
    arm = Arm(fields=data.USUAL | data.REGS_USER | data.STACK_USER, machine="aarch64")
    for _ in range(1000):
        arm.dump_in_leaf(500)
    folded = watched("perf", "-f", "folded", "--threads=2", arm.recording.save(tmp_path / "data"))
    assert folded == "app;start;main;signed;leaf 1000\n"


def test_proving_hidden_callers(watched, tmp_path):
    hidden = many_suspects(tmp_path)
    watched("cache", "add", hidden.library)
    path = hidden.recording.save(tmp_path / "perf.data")
    folded = watched("perf", "-f", "folded", "--threads=3", path)
    assert f"app;next_to_plain;plain;leaf {LEAF_SIZE}\n" in folded


def test_naming_and_reporting(watched, plain, tmp_path):
    """Frames are stored while more are worked out, and a page's parts are made side by side."""
    recording = recording_all_over(BUILD / "release/symd/cli/symd", tmp_path / "perf.data", 5000)
    for form in "report", "folded", "flamegraph":
        words = "perf", "-f", form, recording
        assert watched(*words, "--threads=4") == plain.run(*words, "--threads=1").stdout


@pytest.mark.parametrize("form", ["firefox", "pprof"])
def test_compressing_in_pieces(watched, plain, tmp_path, form):
    recording = recording_all_over(BUILD / "release/symd/cli/symd", tmp_path / "perf.data", 20000)
    words = "perf", "-f", form, recording
    expected = plain.run(*words, "--threads=1", stdin=b"").stdout
    assert len(gzip.decompress(expected)) > 5 * GZIP_PIECE
    assert watched(*words, "--threads=3", stdin=b"") == expected
