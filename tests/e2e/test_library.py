"""libsymd, installed and used as an outsider would."""
import csv
import io
import os
import re
import sys
from collections import defaultdict

import pytest

from support import ROOT, corpus
from support.process import run
from support.recording import Perf, build_tasks, code_segment_of, parse_script


def library(prefix, name):
    [path] = prefix.rglob(name)
    return path


def build(prefix, source, output, static=False, compiler=("cc", "-std=c11")):
    flags = run("pkg-config", f"--define-variable=prefix={prefix}", "--cflags", "--libs",
                *["--static"] * static, "symd",
                env={**os.environ, "PKG_CONFIG_PATH": str(library(prefix, "symd.pc").parent)})
    linking = "-static" if static else f"-Wl,-rpath,{library(prefix, 'libsymd.so').parent}"
    run(*compiler, "-Wall", "-Wextra", "-pedantic", "-Werror", source, *flags.stdout.split(),
        linking, "-o", output)
    return output


def test_the_libraries_export_what_the_headers_declare(prefix):
    headers = "".join(path.read_text() for path in (prefix / "include/symd").iterdir())
    code = re.sub(r"/\*.*?\*/|typedef.*?;", "", headers, flags=re.S)
    declared = sorted(re.findall(r"\b(symd_\w+)\(", code))
    assert "symd_perf_walk" in declared
    shared = run("nm", "-Dj", "--defined-only", library(prefix, "libsymd.so")).stdout.split()
    assert sorted(name.split("@@SYMD_")[0] for name in shared if "@@" in name) == declared
    assert all(name.startswith("SYMD_") for name in shared if "@@" not in name)
    assert sorted(run("nm", "-gj", "--defined-only", library(prefix, "libsymd.a")).stdout.split()) \
        == declared


def test_the_library_has_no_variables_of_its_own(prefix):
    table = run("objdump", "-t", library(prefix, "libsymd.a")).stdout
    assert re.search(r" O \.rodata", table)
    assert not re.findall(r".* O \.(?:bss|data(?!\.rel\.ro)).*", table)


def test_each_header_stands_alone_in_c_and_cxx(prefix):
    for header in (prefix / "include/symd").iterdir():
        for language in (["-xc", "-std=c99"], ["-xc++", "-std=c++11"]):
            run("gcc", *language, "-fsyntax-only", "-Wall", "-pedantic", "-Werror",
                f"-I{prefix}/include", header)


@pytest.mark.parametrize("static", [False, True])
def test_the_manuals_program(prefix, installed, tmp_path, static):
    source = tmp_path / "chain.c"
    source.write_text(re.search(r"```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)[1])
    program = corpus.build("gcc-dwarf5")
    output = installed(program, hex(corpus.symbols(program)["probe"][0]),
                       program=build(prefix, source, tmp_path / "chain", static))
    assert output.splitlines() == [f"{name} at line {corpus.mark('c/chain.c', name)}"
                                   for name in ("innermost", "middle", "outer")]


def test_the_example_converter(prefix, installed, tmp_path):
    converter = build(prefix, ROOT / "examples/perf_to_csv.c", tmp_path / "converter")
    assert "absent" in installed.run(tmp_path / "absent", program=converter, status=1).stderr
    recording = tmp_path / "perf.data"
    Perf(tmp_path).record(recording, "-g", build_tasks(tmp_path / "tasks"), "again")
    rows = list(csv.DictReader(io.StringIO(installed.run(recording, program=converter).stdout)))
    stacks = defaultdict(list)
    for row in rows:
        stacks[row["time"], int(row["tid"])].append(row["function"] or "[unknown]")
    samples = parse_script(installed.run("perf", "-f", "script", recording).stdout)
    assert [(tid, stack) for (_, tid), stack in stacks.items()] == [
        (sample.tid, [frame.name for frame in sample.frames]) for sample in samples]
    inlined = [row for row in rows if row["function"] == "count_down"]
    assert len(inlined) > 20
    assert all(row["inlined"] == "1" and row["file"].endswith("/tasks.c") for row in inlined)


def test_the_converter_that_uses_the_service(installed):
    program = corpus.build("gcc-dwarf5")
    installed.run("cache", "add", program)
    offset, address, _ = code_segment_of(program)
    probe = corpus.symbols(program)["probe"][0] - address + offset
    folded = installed(ROOT / "examples/offsets_to_folded.py", program=sys.executable,
                       stdin=f"{corpus.build_id(program)} 7 {probe:#x} {probe + 1:#x} 0x2\n",
                       env={"PATH": installed.program.parent})
    assert folded == "0x2;outer;middle;innermost;outer;middle;innermost 7\n"
