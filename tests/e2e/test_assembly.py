"""symd annotate --asm, against objdump and perf annotate."""
import json
import re
import shutil
from collections import namedtuple

import pytest

from support import CORPUS, corpus, tokio_service
from support.perf_data import Recording
from support.process import run
from support.recording import Perf, code_segment_of

Row = namedtuple("Row", "local self total address text line")
BASE = 0x5555_0000_0000


def copies_in(text):
    """The heading and the instructions of each copy."""
    copies = []
    for part in text.split("\nCopy ")[1:]:
        heading, body = part.split("  Local    Self   Total  Address  Instruction\n")
        rows, line = [], None
        for row in body.splitlines():
            if found := re.match(r" {25}(?:\S+:(\d+)|\(on no line)", row):
                line = found[1] and int(found[1])
            elif found := re.fullmatch(r" *([0-9a-f]+)  (\S.*)", row[24:]):
                shares = (float(row[at:at + 6].strip() or 0) for at in (0, 8, 16))
                rows.append(Row(*shares, int(found[1], 16), found[2], line))
        copies.append((heading, rows))
    return copies


def line_of(words):
    return (CORPUS / "perf/checked.c").read_text().partition(words)[0].count("\n") + 1


def objdump(program, function):
    text = run("llvm-objdump-19", "--no-show-raw-insn", f"--disassemble-symbols={function}",
               program).stdout
    size = corpus.symbols(program)[function][1]
    rows = [(int(at, 16), rest) for at, rest in re.findall(r"^ +([0-9a-f]+):\s+(.*)", text, re.M)]
    return {address: rest for address, rest in rows if address < rows[0][0] + size}


def sampled_at(program, path, addresses):
    offset, address, size = code_segment_of(program)
    recording = Recording()
    recording.comm("app")
    recording.mmap(program, BASE + address, size, offset, build_id=corpus.build_id(program))
    for each in addresses:
        recording.sample(BASE + each)
    return recording.save(path)


@pytest.mark.parametrize("variant", ["checked-x86", "checked-arm"])
def test_an_inlined_function_is_shown_copy_by_copy(symd, tmp_path, variant):
    program = corpus.build(variant)
    listed = objdump(program, "twice")
    recording = sampled_at(program, tmp_path / "perf.data", listed)
    [(_, whole)] = copies_in(symd("annotate", "--asm", "twice", recording))
    assert [row.address for row in whole] == list(listed)
    assert {row.local for row in whole} == {round(100 / len(listed), 2)}
    for row in whole:
        if target := re.search(r"^\w\S*\s.*0x\w+ (<\w+(\+0x\w+)?>)$", listed[row.address]):
            assert target[1] in row.text or "adr" in row.text or "rip" in row.text
    assert sum("<note>" in row.text for row in whole) == 2

    copies = copies_in(symd("annotate", "--asm", "pick", recording))
    chains = run("llvm-symbolizer-19", "-e", program, *map(hex, listed)).stdout.split("\n\n")
    for line in (line_of("pick(first)"), line_of("pick(second)")):
        [rows] = [rows for heading, rows in copies
                  if re.search(rf"inlined into twice at \S+checked.c:{line}\n", heading)]
        assert [row.address for row in rows] == [
            address for address, chain in zip(listed, chains)
            if chain.startswith("pick") and f"checked.c:{line}:" in chain]
        assert [row.line for row in rows if "[assertion: panics" in row.text] == [line_of(">= 64")]
    assert len(copies) == 2
    as_json = json.loads(symd("annotate", "--asm", "-f", "json", "pick", recording))["copies"]
    assert [[(int(row["address"], 16), row["frames"][-1]["line"],
              bool(row.get("panics_if_taken") or row.get("panics_unless_taken")))
             for row in copy["instructions"]] for copy in as_json] == [
        [(row.address, row.line, "panics" in row.text) for row in rows] for _, rows in copies]
    assert {copy["inlined_into"][0]["function"] for copy in as_json} == {"twice"}
    assert "--top 2 shows" in symd("annotate", "--asm", "--top", "1", "pick", recording)

    others = sampled_at(program, tmp_path / "note.data", objdump(program, "note"))
    assert "panics" not in symd("annotate", "--asm", "note", others)


def test_unknown_vector_instructions_do_not_garble_the_rest(symd, tmp_path):
    program = corpus.build("checked-x86")
    listed = objdump(program, "vectors")
    recording = sampled_at(program, tmp_path / "perf.data", [min(listed)])
    [(_, rows)] = copies_in(symd("annotate", "--asm", "vectors", recording))
    assert [row.address for row in rows] == list(listed) and len(rows) > 10


def test_a_pack_has_no_code_until_the_program_is_added(symd, tmp_path):
    program = shutil.copy(corpus.build("checked-arm"), tmp_path / "app")
    recording = sampled_at(program, tmp_path / "perf.data", objdump(program, "twice"))
    expected = symd("annotate", "--asm", "pick", recording)
    symd.run("pack", recording, "-o", tmp_path / "run.tar.zst")
    moved = program.rename(tmp_path / "moved")
    message = symd.run("annotate", "--asm", "pick", tmp_path / "run.tar.zst", status=1).stderr
    assert "add the program or library itself, with build-id " + corpus.build_id(moved) in message
    assert symd("annotate", "--asm", "pick", tmp_path / "run.tar.zst", moved) == expected


def test_the_bounds_check_is_found_and_shares_are_those_of_perf(symd, tmp_path, tmp_path_factory):
    recording = tokio_service.recording(tmp_path_factory)
    [(heading, rows)] = copies_in(symd.run("annotate", "--asm", "score", recording).stdout)
    assert "inlined into service::Search::handle" in heading
    assert [row.line for row in rows if "[bounds check: panics if taken]" in row.text] == [
        tokio_service.line_of("planted: bounds check")]
    assert "<core::panicking::panic_bounds_check>" in rows[-1].text

    [symbol] = [name for name in corpus.symbols(tokio_service.program())
                if re.search("Search.*handle", name)]
    [(_, rows)] = copies_in(symd.run("annotate", "--asm", symbol, recording).stdout)
    theirs = Perf(tmp_path).run("annotate", "--stdio", "--no-source", "--no-demangle", "-i",
                                recording, "-s", symbol).stdout
    expected = {int(address, 16): float(share)
                for share, address in re.findall(r"^ +([\d.]+) : +([0-9a-f]+):", theirs, re.M)}
    assert {row.address: row.local for row in rows} == pytest.approx(expected, abs=0.011)
    assert max(expected.values()) > 10
