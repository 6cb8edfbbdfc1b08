"""symd symbolize on what real programs print, against what they print with their names."""
import json
import re
import shutil

import pytest

from support import corpus, tokio_service, traces
from support.process import run
from support.traces import file_of, printed, rust_frames

INFERRED = (r"symd: line \d+: inferred (\S+) \(build-id (\w+)\) at base (0x\w+), "
            r"from \d+ frames(.*)\n")


def maze_line(name):
    return corpus.mark("traces/maze.c", name)


def places_in(text):
    """The function and line of each frame in maze.c, in any form."""
    return [(name, int(line)) for name, line in
            re.findall(r"(?: in |#\d+ +|\()([a-z_]+)[^\n/]* \S*maze\.c:(\d+)", text)]


@pytest.mark.parametrize("variant, arguments", [
    ("orders", [3]), ("orders", [100, 8]), ("orders", ["thread", 17]), ("orders-static", [16])])
def test_a_panic_reads_as_that_of_the_unstripped_program(symd, variant, arguments):
    program, log = corpus.build(variant), printed(variant, *arguments)
    result = symd.run("symbolize", "-e", program, stdin=log)
    ours, theirs = (rust_frames(text)
                    for text in (result.stdout, printed(variant, *arguments, name="program")))
    # Of several symbols at one place, std takes any.
    assert [frame for frame in ours if frame[2]] == [frame for frame in theirs if frame[2]]
    assert len(ours) == len(theirs) > len(rust_frames(log))
    assert re.fullmatch(INFERRED, result.stderr)[2] == corpus.build_id(program)
    words, old_words = (traces.RUST_FRAME.sub("", text).split() for text in (result.stdout, log))
    assert words == old_words


def test_a_panic_in_tokio(symd, tmp_path):
    program = tokio_service.program()
    run("strip", program, "-o", tmp_path / "stripped")
    log, named = (run(path, "many", env={"RUST_BACKTRACE": "full"}, status=101).stderr
                  for path in (tmp_path / "stripped", program))
    ours = rust_frames(symd.run("symbolize", "-e", program, stdin=log).stdout)
    assert ours == rust_frames(named) and any("tokio::runtime" in name for _, name, _ in ours)


def test_names_without_lines_are_completed(symd, tmp_path):
    program = corpus.build("orders")
    run("strip", "-g", program, "-o", tmp_path / "named")
    log = run(tmp_path / "named", 3, env={"RUST_BACKTRACE": "full"}, status=101).stderr
    whole = printed("orders", 3, name="program")
    for path in program, file_of("orders", "program.debug"):
        ours = symd.run("symbolize", "-e", path, stdin=log).stdout
        assert rust_frames(ours) == rust_frames(whole)
    lineless = re.sub(r".* at .*/library/.*\n", "", whole)
    result = symd.run("symbolize", "-e", program, stdin=whole)
    assert result.stdout == whole and "was not used" in result.stderr
    assert len(rust_frames(symd.run("symbolize", "-e", program, stdin=lineless).stdout)) == \
        len(rust_frames(whole))


@pytest.mark.parametrize("variant", ["maze", "maze-clang", "maze-no-pie", "maze-static", "maze-arm",
                                     "maze-arm-static"])
def test_glibc_and_the_frame_that_a_signal_stopped(symd, variant):
    program, log = corpus.build(variant), printed(variant, "signal", 8)
    ours = symd.run("symbolize", "-e", program, stdin=log).stdout
    assert places_in(ours) == [(name, maze_line(mark)) for name, mark in (
        ("report", "report"), ("on_fault", "on_fault"), ("arrive", "fault"), ("walk", "walk"),
        ("main", "main"))]
    bare = traces.as_rust(int(address, 16) for address in re.findall(r"\[(0x\w+)\]", log))
    result = symd.run("symbolize", "-e", program, stdin=bare)
    assert [int(line) for line in re.findall(r"maze\.c:(\d+)", result.stdout)] == [
        line for _, line in places_in(ours)]
    assert re.fullmatch(INFERRED, result.stderr)[3] == log.split()[1]


def test_gdb(symd):
    log, named = (run("gdb", "-q", "-nx", "-batch", "-ex", "run", "-ex", "bt", "-iex",
                      "set debug-file-directory /absent", "--args", file_of("maze", name), "fault",
                      5, status=None).stdout for name in ("stripped", "program"))
    if "#0" not in log:
        pytest.skip("gdb may not trace a program here")
    ours = symd.run("symbolize", "-e", corpus.build("maze"), stdin=log).stdout
    # From DWARF, gdb also shows a function that left by a tail call.
    assert places_in(ours) == [place for place in places_in(named[named.index("#0"):])
                               if place[0] != "slide"]
    assert places_in(ours)[0] == ("arrive", maze_line("fault"))
    numbers = re.findall(r"^#(\d+)", ours, re.M)
    assert numbers == [str(number) for number in range(len(numbers))]


@pytest.mark.parametrize("variant", ["maze-asan", "maze-gcc-asan"])
def test_sanitizers(symd, variant):
    program = corpus.build(variant)
    named = printed(variant, "fault", 5, name="program",
                    ASAN_SYMBOLIZER_PATH=shutil.which("llvm-symbolizer-19"))
    log = printed(variant, "fault", 5, ASAN_OPTIONS="symbolize=0")
    symd("cache", "add", program)
    assert places_in(symd.run("symbolize", stdin=log).stdout) == places_in(named) != []
    assert symd("symbolize", stdin=named).count("\n") == named.count("\n")


def test_a_sanitizers_markup_has_an_exact_first_frame(symd):
    program = corpus.build("maze-asan")
    plain, markup = (
        symd.run("symbolize", "-e", program, stdin=printed("maze-asan", "fault", 5,
                                                           ASAN_OPTIONS=options)).stdout
        for options in ("symbolize=0", "enable_symbolizer_markup=1"))
    places = re.findall(r"maze\.c:\d+:\d+", plain)
    assert re.findall(r"maze\.c:\d+:\d+", markup.split("SUMMARY")[0]) == places != []


def test_the_cache_is_searched_and_json_says_what_was_found(symd):
    symd("cache", "add", *map(corpus.build, ("orders-patched", "orders", "maze", "orders-static")))
    program, log = corpus.build("orders"), printed("orders", 0)
    [stack] = traces.stacks_in(log)
    result = symd.run("symbolize", "--json", stdin=log)
    trace = json.loads(result.stdout)
    assert (trace["form"], trace["line"], trace["problem"]) == ("rust", 5, None)
    [module] = trace["modules"]
    assert (module["build_id"], module["base"], module["inferred"]) == (
        corpus.build_id(program), hex(traces.slide_of(program, stack)), True)
    assert re.fullmatch(INFERRED, result.stderr).group(2, 3) == (module["build_id"], module["base"])
    [frame] = [frame for frame in trace["stack"] if "price" in json.dumps(frame)]
    assert [(call["function"], call["line"], call["inlined"]) for call in frame["frames"]] == [
        (f"orders::{name}", corpus.mark("traces/orders.rs", name), name == "price")
        for name in ("price", "route")]
    assert int(frame["address"], 16) - int(frame["module_address"], 16) == int(module["base"], 16)


def test_a_trace_is_left_alone_unless_it_is_sure_and_the_advice_settles_it(symd, tmp_path):
    program, log = corpus.build("maze"), printed("maze", "bare", 3)
    base, [stack] = log.split()[1], traces.stacks_in(log)

    def complaint(*flags, text=log):
        result = symd.run("symbolize", *flags, stdin=text)
        assert result.stdout == text and result.stderr.count("\n") == 1
        return result.stderr

    assert "no build in the cache fits (0 tried)" in complaint()
    assert "do not fit" in complaint("-e", corpus.build("maze-clang"))
    assert "at this base" in complaint("-e", program, "--base", hex(int(base, 16) + 16))
    symd("cache", "add", program, corpus.build("maze-renamed"))
    assert "fit equally, but give different answers; name the one" in complaint()
    assert " - left\n" in symd.run("symbolize", "-e", program, stdin=log).stdout

    short = traces.as_rust(stack[:2])
    assert "too few frames fit to be sure; give --base" in complaint("-e", program, text=short)
    assert "too few" in complaint("-e", program, text=traces.as_rust(stack[-4:]))
    maps = tmp_path / "maps"
    maps.write_text(traces.maps_of(program, int(base, 16), "/gone/program"))
    for flags in ["--base", base], ["--maps", maps]:
        answer = symd("symbolize", "-e", program, *flags, stdin=short)
        assert [name for _, name, _ in rust_frames(answer)] == ["report", "arrive", "walk"]
        assert symd("lookup", *flags, "--return-addresses", program, hex(stack[0])) == \
            symd("lookup", *flags, program, stdin=short.rsplit("   1:", 1)[0])
        assert f"maze.c:{maze_line('report')}" in symd("lookup", *flags, program, stdin=short)
    assert "symd symbolize" in symd.run("lookup", program, stdin=short, status=1).stderr


def test_a_debug_file_alone(symd):
    log, debug = printed("orders", 3), file_of("orders", "program.debug")
    whole = symd.run("symbolize", "-e", corpus.build("orders"), stdin=log).stdout
    result = symd.run("symbolize", "-e", debug, stdin=log)
    assert result.stdout == whole and "by symbols and lines alone" in result.stderr
    result = symd.run("symbolize", "-e", debug, "-e", file_of("orders", "stripped"), stdin=log)
    assert result.stdout == whole and not re.fullmatch(INFERRED, result.stderr)[4]
    other = file_of("orders-patched", "program.debug")
    assert symd.run("symbolize", "-e", other, stdin=log).stdout == log
    result = symd.run("symbolize", "-e", file_of("orders", "stripped"), stdin=log)
    assert result.stdout == log and "is stripped; name its debug file" in result.stderr


def test_what_has_no_addresses_gets_advice_that_works(symd):
    program = corpus.build("orders")
    short, long = re.split("(?=Stack backtrace)", printed("orders", "capture"))[1:]
    for log in short, *(printed("orders", 3, RUST_BACKTRACE=level) for level in "01"):
        result = symd.run("symbolize", "-e", program, stdin=log * 3)
        assert result.stdout == log * 3
        advice = "with {:#}" if log is short else "RUST_BACKTRACE=full"
        assert advice in result.stderr and result.stderr.count("\n") == 1
    assert "orders::main" in symd.run("symbolize", "-e", program, stdin=long).stdout
    named = printed("orders", 3, name="program", RUST_BACKTRACE="1")
    assert symd("symbolize", stdin=named) == named


def test_lookup_knows_which_pasted_frames_are_return_addresses(symd):
    program = corpus.build("maze")
    glibc = "".join(line for line in printed("maze", "glibc", 8).splitlines(True)
                    if line.startswith(str(program.parent))).replace("stripped", "program")
    lines = re.findall(r"maze\.c:(\d+)", symd("lookup", program, stdin=glibc))
    assert lines == [str(maze_line(name)) for name in ("report", "arrive", "walk", "main")]
    start = corpus.symbols(program)["right"][0]
    for line, is_return in [(f"#0  0x0000555555555000 n/a (program + {start:#x})", False),
                            (f"#1  0x0000555555555000 n/a (program + {start:#x})", True),
                            (f"    #1 0x555555555000  (/bin/program+{start:#x})", False),
                            (f"program+{start:#x}", False)]:
        assert ("right" not in symd("lookup", program, stdin=line)) == is_return, line


def test_files_and_bad_usage(symd, tmp_path):
    program, log, out = corpus.build("maze"), printed("maze", "bare", 3), tmp_path / "out"
    clean = symd.run("symbolize", "-e", program, stdin=log).stdout
    (tmp_path / "log.gz").write_bytes(run("gzip", stdin=log.encode()).stdout)
    result = symd.run("symbolize", "-e", corpus.build("maze-clang"), "-e", program,
                      tmp_path / "log.gz", "-o", out)
    assert out.read_text() == clean and "was not used" in result.stderr
    symd.run("symbolize", "-e", program, out, "-o", out)
    assert out.read_text() == clean
    for words, status, cause in [
            ([program], 1, "name it with -e"), (["-e", out], 1, str(out)),
            ([tmp_path], 1, "directory"), (["--maps", out], 1, "lists no mappings"),
            (["--base", "12z"], 2, "hexadecimal"), ([out, out], 2, "one input")]:
        assert cause in symd.run("symbolize", *words, status=status).stderr
    assert b"iconv" in symd.run("symbolize", stdin=log.encode("utf-16"), status=1).stderr
