"""What a release stored opens in the current tree, and what it exported is still there."""
import re
import shutil

import pytest

from support import BUILD, CORPUS, ROOT, corpus, releases, traces
from support import perf_data as data
from support.perf_data import Recording, named_code, parse_folded
from support.process import Symd, run
from support.recording import code_segment_of

each_release = pytest.mark.parametrize("commit", releases.commits())


@pytest.fixture
def writer(commit, tmp_path):
    (tmp_path / "writer").mkdir()
    return Symd(releases.program(commit), tmp_path / "writer")


def build(folder, *words):
    folder.mkdir()
    run("gcc", "-O2", "-g", "-Wl,--build-id", *words, "-o", "app", cwd=folder)
    return folder / "app"


@each_release
def test_a_cache_opens(symd, writer, tmp_path):
    program = build(tmp_path / "build", "-gsplit-dwarf", *(CORPUS / "c").glob("*.c"))
    build_id, probe = corpus.build_id(program), hex(corpus.symbols(program)["probe"][0])
    writer("cache", "add", program, env={"SYMD_CACHE": symd.cache})
    shutil.rmtree(program.parent)

    def chain():
        return re.findall(r"(\w+) at .*chain\.c:(\d+)", symd("lookup", build_id, probe))

    expected = [(name, str(corpus.mark("c/chain.c", name)))
                for name in ("innermost", "middle", "outer")]
    assert chain() == expected
    # This is all that is left to a release whose index has another version.
    (symd.cache / build_id / "index").unlink()
    assert chain() == expected
    symd("cache", "add", corpus.build("gcc-dwarf5"))
    assert build_id in symd("cache", "list")


@each_release
def test_its_cache_reads_a_panic(symd, writer):
    writer("cache", "add", corpus.build("orders"), env={"SYMD_CACHE": symd.cache})
    answer = symd.run("symbolize", stdin=traces.printed("orders", 0)).stdout
    line = corpus.mark("traces/orders.rs", "price")
    assert re.search(rf"orders::price\n.*orders.rs:{line}:", answer)


def recording_of_every_part(program, folder):
    """Its stacks need an index, unwind tables, a call instruction, a perf map and kallsyms."""
    text, kernel_id = 0xffffffffa3000000, "ab" * 20
    kallsyms = folder / "[kernel.kallsyms]" / kernel_id / "kallsyms"
    kallsyms.parent.mkdir(parents=True)
    kallsyms.write_text(f"{text:x} T _text\n{text + 16:x} T do_work\n{text + 32:x} T _etext\n")
    recording = Recording()
    recording.list_build_id("[kernel.kallsyms]", kernel_id, data.KERNEL)
    recording.kernel_mmap("[kernel.kallsyms]_text", text, 32, text)
    [jitted], perf_map = named_code(recording, folder, "jitted")
    recording.sample(text + 20, mode=data.KERNEL)

    base = 0x100000
    offset, address, size = code_segment_of(program)
    recording.mmap(program, base + address, size, offset, build_id=corpus.build_id(program))
    code = run("objdump", "-d", "--no-show-raw-insn", program).stdout
    after_call = int(re.search(r"(?:call|bl)\s+\w+ <realigned>\n *(\w+):", code)[1], 16)
    # spin has no frame, so the chain of frame pointers passes over realigned, which called it.
    recording.sample(base + corpus.symbols(program)["spin"][0] + 2, base + after_call, jitted)
    return recording.save(folder / "perf.data"), perf_map, kallsyms


@each_release
def test_a_pack_opens(symd, writer, tmp_path):
    program = build(tmp_path / "build", "-fno-omit-frame-pointer", CORPUS / "perf/callers.c")
    writer("pack", *recording_of_every_part(program, program.parent), "-o", tmp_path / "pack")
    shutil.rmtree(program.parent)
    stacks = parse_folded(symd("perf", "-f", "folded", tmp_path / "pack"))
    assert stacks == {"app;jitted;recurse;realigned;spin": 1, "app;do_work": 1}
    assert "callers.c:" in symd("perf", "--by", "line", tmp_path / "pack")


def exported():
    listing = run("nm", "-Dj", "--defined-only", BUILD / "release/symd/library/libsymd.so").stdout
    return sorted(name for name in listing.split() if "@" in name)


def test_the_exported_symbols_are_the_recorded_ones():
    assert exported() == (ROOT / "tests/exports.txt").read_text().split()


@each_release
def test_a_symbol_version_keeps_its_functions_and_gains_none(commit):
    # With one @, a function is kept for old programs although a later version is the default.
    then = set(releases.read(commit, "tests/exports.txt").replace("@@", "@").split())
    now = {name.replace("@@", "@") for name in exported()}
    versions = {name.split("@")[1] for name in then}
    assert then and {name for name in now if name.split("@")[1] in versions} == then
