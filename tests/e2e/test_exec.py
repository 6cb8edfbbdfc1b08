"""symd exec, with the real programs that start a symbolizer."""
import gzip
import os
import re
import shutil
from pathlib import Path

import pytest

from support import CORPUS, corpus
from support.process import run, steady_layout
from support.recording import Perf, build_pprof, build_tasks

TOOLS = ["addr2line", "c++filt", "llvm-addr2line", "llvm-symbolizer", "perf_to_profile"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("exec")


@pytest.fixture(scope="module")
def tasks(folder):
    # perf 6.1 hands addr2line file offsets, which are the addresses only in such a program.
    return build_tasks(folder / "tasks", "-pie", "-fPIE")


@pytest.fixture(scope="module")
def recording(folder, tasks):
    """Of the branch of the program that does nothing but count down."""
    Perf(folder).record(folder / "perf.data", "--call-graph", "dwarf,1024", tasks, "again")
    return folder / "perf.data"


def through_symd(symd, *command, **options):
    """The dynamic loader's log shows that a drop-in did the work, and no tool of GNU or LLVM."""
    spy = symd.home / "spy"
    result = symd.run("exec", "--", *command, env={"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": spy},
                      **options)
    started = "".join(log.read_text() for log in symd.home.glob("spy.*"))
    loaded = re.findall(r"file=(\S+) .* needed by \S*(?:addr2line|symbolizer|_to_profile)", started)
    assert "libelf.so.1" in loaded and not re.search("libbfd|libLLVM|libdw", " ".join(loaded))
    return result


def heap_profile(folder, program, past_probe=0):
    """The text form, which has addresses and no names."""
    address = corpus.symbols(program)["probe"][0] + past_probe
    (folder / "heap").write_text(
        f"heap profile: 1: 8 [1: 8] @ heapprofile\n1: 8 [1: 8] @ {address:#x}\n\n"
        f"MAPPED_LIBRARIES:\n00401000-00402000 r-xp 00001000 00:00 0 {program}\n")
    return folder / "heap"


def test_the_environment(symd):
    links = Path(symd("exec", "--folder").strip())
    assert sorted(os.listdir(links)) == TOOLS
    assert all((links / name).samefile(symd.program) for name in TOOLS)
    output = symd("exec", "env", "-0", env={"TSAN_OPTIONS": "verbosity=0"})
    variables = dict(line.split("=", 1) for line in output.split("\0")[:-1])
    assert variables["PATH"] == f"{links}:{symd.env['PATH']}"
    assert variables["ASAN_SYMBOLIZER_PATH"] == f"{links}/llvm-symbolizer"
    assert variables["TSAN_OPTIONS"].endswith('/llvm-symbolizer":verbosity=0')
    assert symd("exec", "--", "c++filt", "_RINvCs6xxl1lAjzDf_1a1tC3f16EB2_").endswith("<f16>\n")


def test_statuses(symd):
    symd.run("exec", "--", "sh", "-c", "exit 7", status=7)
    symd.run("exec", status=2)
    assert "cannot run absent" in run(symd.program, "exec", "absent", status=127).stderr


def test_perf_srcline(symd, recording):
    command = ["perf", "script", "-i", recording, "-G", "-F", "+srcline"]
    lines = re.findall(r"^  (tasks\.c:\d+)", through_symd(symd, *command).stdout, re.M)
    assert len(lines) > 20
    assert lines == re.findall(r"^  (tasks\.c:\d+)", run(*command, env=symd.env).stdout, re.M)


def test_perf_keeps_its_settings_and_is_told_to_start_addr2line(symd):
    (symd.home / ".perfconfig").write_text("[report]\n\tchildren = false")
    # From a grandchild that has closed its descriptors, as a script's would.
    script = "import subprocess; subprocess.run(['perf', 'config', '--list'])"
    listed = symd("exec", "/usr/bin/python3", "-c", script).split()
    assert {"report.children=false", "addr2line.style=addr2line"} <= set(listed)


@pytest.mark.parametrize("tool", ["jeprof", "google-pprof"])
def test_the_perl_pprofs(symd, tmp_path, tool):
    if not shutil.which(tool):
        pytest.skip("needs libjemalloc-dev and google-perftools")
    program = corpus.build("clang-dwarf4")
    output = through_symd(symd, tool, "--text", "--lines", program,
                          heap_profile(tmp_path, program)).stdout
    assert re.search(rf"innermost .*chain\.c:{corpus.mark('c/chain.c', 'innermost')}\b", output)


def test_perf_inline(symd, recording):
    output = through_symd(symd, "perf", "script", "-i", recording, "--inline").stdout
    assert len(re.findall(r" count_down\S* \(inlined\)\n.* after_exec\b", output)) > 20


@pytest.mark.parametrize("mode", ["", "addr2line"])
def test_an_address_sanitizer_report(symd, tmp_path, mode):
    run("clang", "-O1", "-g", "-fsanitize=address", CORPUS / "clients/overflow.c", "-o",
        tmp_path / "overflow")
    chosen = [f"ASAN_SYMBOLIZER_PATH={symd('exec', '--folder').strip()}/{mode}"] * bool(mode)
    report = through_symd(symd, "env", "UBSAN_OPTIONS=", "ASAN_OPTIONS=exitcode=3", *chosen,
                          *steady_layout(), tmp_path / "overflow", status=3).stderr
    has_columns = re.search(r"overflow\.c:\d+:\d+", report) is not None
    assert has_columns == (mode != "addr2line")
    assert re.findall(r"#\d 0x\w+ in (\w+) \S+/overflow\.c:(\d+)", report)[:3] == [
        (name, str(corpus.mark("clients/overflow.c", name))) for name in ("poke", "fill", "main")]


def test_pprof_symbolizes_a_profile(symd, tmp_path, tmp_path_factory):
    program = corpus.build("clang-dwarf4")
    output = through_symd(symd, build_pprof(tmp_path_factory), "-symbolize=local", "-traces",
                          "-lines", program, heap_profile(tmp_path, program, 1)).stdout
    assert re.findall(r"(\w+) \S+/chain\.c:(\d+)", output) == [
        (name, str(corpus.mark("c/chain.c", name))) for name in ("innermost", "middle", "outer")]


def test_pprof_opens_a_recording(symd, recording, tmp_path_factory):
    output = through_symd(symd, build_pprof(tmp_path_factory), "-top", recording).stdout
    assert re.search(r"cum%\n.* count_down \(inline\)\n", output)


def test_perf_to_profile_overwrites_only_when_told(symd, recording, tmp_path):
    out = tmp_path / "out"
    out.write_text("precious")
    words = ["perf_to_profile", "-i", recording, "-o", out]
    assert "add -f" in symd.run(*words, status=1).stderr and out.read_text() == "precious"
    symd.run(*words, "-f")
    assert b"count_down" in gzip.decompress(out.read_bytes())
    symd.run("perf_to_profile", "-i", recording, status=2)


@pytest.mark.parametrize("flags, dialogue", [
    ("-a -i -f -e", [  # current perf, which probes with a comma
        (",\n", "0x0000000000000000\n??\n??:0\n"),
        ("{0:016x}\n,\n", "0x{0:016x}\ninnermost\n{1}\nmiddle\n{2}\nouter\n{3}\n"
                          "0x0000000000000000\n??\n??:0\n")]),
    ("--functions --pretty-print --inlines --addresses --exe", [  # Linux's faddr2line
        ("{0:#x}\n,\n", "0x{0:016x}: innermost at {1}\n (inlined by) middle at {2}\n"
                        " (inlined by) outer at {3}\n0x0000000000000000: ?? ??:0\n")] * 2),
])
def test_replayed_dialogues(symd, flags, dialogue):
    program = corpus.build("gcc-dwarf5")
    facts = [corpus.symbols(program)["probe"][0],
             *(f"{program.parent}/src/c/chain.c:{corpus.mark('c/chain.c', name)}"
               for name in ("innermost", "middle", "outer"))]
    with symd.start("exec", "addr2line", *flags.split(), program) as child:
        for question, answer in dialogue:
            child.stdin.write(question.format(*facts).encode())
            heard = b"".join(child.stdout.readline() for _ in range(answer.count("\n")))
            assert heard.decode() == answer.format(*facts)
