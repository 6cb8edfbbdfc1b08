"""The llvm-symbolizer and llvm-addr2line drop-ins, against LLVM's own."""
import json
import re
import shutil

import pytest

from support import corpus, traces
from support.process import run


@pytest.fixture
def program():
    return corpus.build("clang-dwarf4")


def own_addresses(program):
    """Of functions with one name and with DWARF, where the tools have no choices to make."""
    symbols = corpus.symbols(program)
    return [symbols[name][0] + i for name in ("main", "sort_table")
            for i in range(symbols[name][1])]


@pytest.mark.parametrize("tool, flags", [
    ("symbolizer", ""), ("symbolizer", "-aps"), ("symbolizer", "--output-style=GNU -a"),
    ("symbolizer", "--no-inlines"), ("symbolizer", "--output-style=GNU --inlining=false -p"),
    ("symbolizer", "--functions=none -p"), ("symbolizer", "-f=short -demangle=false"),
    ("symbolizer", "--adjust-vma=0x20 -a"),
    ("symbolizer", "--demangle --inlines --default-arch=x86_64"),
    ("addr2line", ""), ("addr2line", "-afiCp"),
])
def test_flags_give_the_bytes_of_llvm(symd, program, tool, flags):
    shift = 0x20 * ("adjust" in flags)
    asked = corpus.as_lines(address + shift for address in own_addresses(program)[::3] + [1])
    words = [*flags.split(), f"--obj={program}"]
    assert symd(f"llvm-{tool}", *words, stdin=asked) == \
        run(f"llvm-{tool}-19", *words, stdin=asked).stdout


@pytest.mark.parametrize("count", [1, 4, 30])
def test_source_context_is_llvms(symd, program, count):
    words = [f"--print-source-context-lines={count}", "-e", program,
             corpus.symbols(program)["probe"][0]]
    assert symd("llvm-symbolizer", *words) == run("llvm-symbolizer-19", *words).stdout


def test_cxx_is_spelled_as_by_llvm(symd):
    program = corpus.build("clangxx-dwarf4")
    asked = corpus.as_lines(corpus.code_addresses(program, 1000))
    ours, gnu = (symd(tool, "-fiC", "-e", program, stdin=asked).splitlines()[::2]
                 for tool in ("llvm-addr2line", "addr2line"))
    theirs = run("llvm-addr2line-19", "-fiC", "-e", program, stdin=asked).stdout.splitlines()[::2]
    templates = {name for name in theirs if "<" in name}
    assert templates <= set(ours) and not templates <= set(gnu)


def test_every_kind_of_line(symd, program, tmp_path):
    symbols = corpus.symbols(program)
    spaced = shutil.copy(program, tmp_path / "my app")
    address, table = symbols["probe"][0], symbols["table"][0]
    asked = (f'CODE "{spaced}" {address:#x}\n{program} {address}\nDATA {program} {table + 9:#x}\n'
             f"DATA FILE:{program} 0x1\nFRAME {program} 0x1\n'{spaced}' 0{address:o}\n"
             f"{tmp_path}/absent 0x1\nDATA {tmp_path}/absent 0x1\nBUILDID:abcdef01 0x1\n")
    ours = symd.run("llvm-symbolizer", stdin=asked)
    assert ours.stdout == run("llvm-symbolizer-19", stdin=asked, env=symd.env).stdout
    assert "absent: cannot open" in ours.stderr and "abcdef01" in ours.stderr

    symd.run("cache", "add", program)
    build_id = corpus.build_id(program)
    first = ours.stdout.split("\n\n")[0] + "\n\n"
    assert symd("llvm-symbolizer", f"BUILDID:{build_id} {address}") == first
    assert symd("llvm-symbolizer", f"{program} outer+{address - symbols['outer'][0]}") == first
    assert symd("llvm-symbolizer", f"--build-id={build_id}", address) == first
    assert symd("llvm-symbolizer", "-obj", program, "--relative-address",
                address - 0x400000) == first
    assert symd(f"-e={program}", address, program=symd.link_as("llvm-symbolizer-19")) == first
    assert symd("llvm-symbolizer", address, env={"LLVM_SYMBOLIZER_OPTS": f"-e {program}"}) == first


def without_what_symd_lacks(answer):
    for frame in answer.get("Symbol", []):
        del frame["StartFileName"]
    for frame in answer.get("Symbol", [])[:-1]:
        del frame["StartAddress"]
    return answer


def test_json_and_verbose_are_llvms(symd, program):
    requests = [*map(hex, own_addresses(program)[::5]), "1", "DATA 1",
                f"DATA {corpus.symbols(program)['table'][0]}"]
    words = ["--output-style=JSON", "-e", program, *requests]
    ours, theirs = symd("llvm-symbolizer", *words), run("llvm-symbolizer-19", *words).stdout
    assert [without_what_symd_lacks(answer) for answer in json.loads(ours)] == \
        [without_what_symd_lacks(answer) for answer in json.loads(theirs)]
    words = ["--verbose", "-e", program, hex(corpus.symbols(program)["main"][0])]
    assert symd("llvm-symbolizer", *words).splitlines() == [
        line for line in run("llvm-symbolizer-19", *words).stdout.splitlines()
        if "start filename" not in line]


def test_current_pprofs_dialogue(symd, program, tmp_path):
    """It quotes no path, and waits for one line of JSON after each request."""
    spaced, symbols = shutil.copy(program, tmp_path / "my app"), corpus.symbols(program)
    with symd.start("llvm-symbolizer", "--inlining", "-demangle=false",
                    "--output-style=JSON") as child:
        def ask(kind, path, address):
            child.stdin.write(f"{kind} {path} {address:#x}\n".encode())
            answer = json.loads(child.stdout.readline())
            assert (answer["Address"], answer["ModuleName"]) == (hex(address), str(path))
            return answer

        frames = ask("CODE", spaced, symbols["probe"][0])["Symbol"]
        assert [(frame["FunctionName"], frame["Line"]) for frame in frames] == [
            (name, corpus.mark("c/chain.c", name)) for name in ("innermost", "middle", "outer")]
        assert frames[0]["StartLine"] == corpus.mark("c/chain.c", "innermost declared")
        assert frames[0]["FileName"].endswith("/chain.c") and frames[0]["Column"]
        assert not any(ask("CODE", spaced, 1)["Symbol"][0].values())
        assert ask("DATA", spaced, symbols["table"][0] + 4)["Data"] == {
            "Name": "table", "Start": hex(symbols["table"][0]), "Size": "0x100"}
        assert "cannot open" in ask("CODE", tmp_path / "absent", 1)["Error"]["Message"]
        child.stdin.close()
    assert child.returncode == 0


def test_a_line_that_is_no_request_is_echoed(symd, program):
    result = symd.run("llvm-addr2line", "-e", program, stdin=",\n1\n\n12zz\n")
    assert result.stdout == ",\n??:0\n\n12zz\n"
    assert result.stderr.count("\n") == 1 and "'12zz' is not a request" in result.stderr
    answer = symd.run("llvm-symbolizer", "--output-style=JSON", stdin='"unclosed 0x1\n').stdout
    assert "unable to parse" in json.loads(answer)["Error"]["Message"]


def test_code_of_no_line_borrows_the_last_one_when_asked(symd, program):
    asked = corpus.as_lines(own_addresses(program))
    expected, last = [], None
    for place in run("llvm-addr2line-19", "-e", program, stdin=asked).stdout.splitlines():
        has_line = not place.endswith(":0")
        last = place if has_line else last
        expected.append(place if has_line else re.sub(r"^\S+", r"\g<0> (approximate)", last))
    ours = symd("llvm-addr2line", "--skip-line-zero", "-e", program, stdin=asked)
    assert ours.splitlines() == expected and "(approximate)" in ours
    answers = symd("llvm-symbolizer", "--skip-line-zero", "--output-style=JSON", "-e", program,
                   stdin=asked).splitlines()
    assert [json.loads(answer)["Symbol"][0].get("Approximate", False) for answer in answers] == [
        "approximate" in place for place in expected]


def test_tags_and_the_flags_of_gsym(symd):
    program = corpus.build("clang-hwasan")
    table, size = corpus.symbols(program)["table"]
    plain = table % (1 << 56)
    assert plain != table
    theirs = run("llvm-symbolizer-19", "--untag-addresses", "-e", program, f"DATA {plain + 4}")
    assert theirs.stdout.startswith(f"table\n{plain} {size}\n")
    for address in plain, table:
        assert symd("llvm-symbolizer", "--untag-addresses", "--disable-gsym",
                    "--gsym-file-directory=/absent", "-e", program,
                    f"DATA {address + 4}").split()[:3] == theirs.stdout.split()[:3]
    assert symd("llvm-symbolizer", "--untag-addresses", "--no-untag-addresses", "-e", program,
                f"DATA {table}").startswith("??")


def test_markup_is_filtered_as_by_llvm(symd, tmp_path):
    program = corpus.build("maze-asan")
    build_id = corpus.build_id(program)
    (tmp_path / ".build-id" / build_id[:2]).mkdir(parents=True)
    shutil.copy(program, tmp_path / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug")
    report = traces.printed("maze-asan", "fault", 2, ASAN_OPTIONS="enable_symbolizer_markup=1")
    base, symbols = int(report.split()[1], 16), corpus.symbols(program)
    # LLVM names the frames of libc and _start by other symbols.
    log = re.sub(r".*\{bt:([89]|10):.*\n|SUMMARY.*\n", "", report) + (
        f"at {{{{{{pc:{base + symbols['left'][0]:#x}}}}}}}, "
        f"{{{{{{data:{base + symbols['sink'][0]:#x}}}}}}} {{{{{{symbol:_ZN1a1bEv}}}}}}\n"
        "{{{pc:0x1}}} {{{unknown:1}}}\n")
    words = ["--filter-markup", f"--debug-file-directory={tmp_path}"]
    ours = symd.run("llvm-symbolizer", *words, stdin=log).stdout
    assert ours == run("llvm-symbolizer-19", *words, stdin=log).stdout and "#0.1 " in ours


@pytest.mark.parametrize("flag", ["--output-style=XML", "--adjust-vma=x",
                                  "--obj=absent", "--functions=all", "--demangle=maybe"])
def test_bad_usage(symd, flag):
    assert flag.split("=")[-1] in symd.run("llvm-symbolizer", flag, status=1).stderr
