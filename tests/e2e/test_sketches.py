"""The first batch to reach a unit reads little of it, and gets what the whole unit would give."""
import re

import pytest

from support import corpus
from support.chains import compare, parse_chains
from support.lookup import both_ways, functions, lookup
from support.process import run

INLINE = "static inline __attribute__((always_inline))"


def build(folder, source, *flags, compiler="gcc"):
    (folder / "app.c").write_text(source)
    run(compiler, "-g", "-Wl,--build-id", *flags, folder / "app.c", "-o", folder / "app")
    return folder / "app"


def every_answer(symd, program, *names):
    """For each byte of these functions; as the index has it, and GNU and LLVM where they agree."""
    places = [place for name, place in corpus.symbols(program).items()
              if name.split(".")[0] in names]
    asked = corpus.as_lines(start + i for start, size in places for i in range(size))
    ours = parse_chains(symd("addr2line", "-afie", program, stdin=asked))
    theirs = [parse_chains(run(tool, "-afie", program, stdin=asked).stdout)
              for tool in ("addr2line", "llvm-addr2line-19")]
    agreed, differing = compare(ours, *theirs)
    assert agreed > len(ours) / 2 and not differing
    return both_ways(symd, program, stdin=asked)


@pytest.mark.parametrize("asked", [["main", "inner"], ["main"], ["inner"]])
def test_a_function_within_a_function_has_its_own_calls(symd, tmp_path, asked):
    program = build(tmp_path, f"""
        volatile int sink;
        {INLINE} void before(void) {{ sink = 1; }}
        {INLINE} void within(void) {{ sink = 2; }}
        {INLINE} void after(void) {{ sink = 3; }}
        int main(int count, char **words) {{
            {{ int a = count; before(); }}
            {{ void inner(void) {{ within(); sink = count; }} inner(); }}
            {{ int b = count; after(); }}
        }}""")
    chains = {tuple(name.split(".")[0] for name in functions(result))
              for result in every_answer(symd, program, *asked)}
    assert chains == {chain for chain in [("main",), ("before", "main"), ("after", "main"),
                                          ("inner",), ("within", "inner")] if chain[-1] in asked}


def test_a_call_that_strays_takes_no_address_of_another_function(symd, tmp_path):
    """The call is made to cover all three, and `other` is described first, but lies between."""
    assembly = run("gcc", "-g", "-dA", "-ffunction-sections", "-S", "-xc", "-", "-o-", stdin=f"""
        volatile int sink;
        {INLINE} void stray(void) {{ sink = 1; }}
        int main(void) {{ void inner(void) {{ sink = 2; }} inner(); stray(); }}
        void other(void) {{ sink = 3; }}""").stdout
    order = ("inner.0", "other", "main")
    for place, name in enumerate(order):
        assembly = assembly.replace(f".text.{name}", f".text.sorted.{place}")
    widened, count = re.subn(r"\.LBB\d+(\t# DW_AT_low_pc\n\t\.quad\t)\S+", r"inner.0\g<1>0x1000",
                             assembly)
    assert count == 1
    program = tmp_path / "app"
    run("gcc", "-Wl,--build-id", "-xassembler", "-", "-o", program, stdin=widened)
    places = [corpus.symbols(program)[name][0] for name in order]
    assert places == sorted(places)
    assert list(map(functions, both_ways(symd, program, *places))) == [
        ["inner"], ["other"], ["stray", "main"]]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_calls_are_found_at_any_depth_of_blocks(symd, tmp_path, compiler):
    """Each level has a call before the next one, and another after it."""
    depth = 200
    opening = "".join(f"{{ volatile int a{i}; up({i});\n{{ volatile int b{i};\n"
                      for i in range(depth))
    program = build(tmp_path, f"""
        volatile int sink;
        {INLINE} void leaf(int n) {{ sink = n; }}
        {INLINE} void up(int n) {{ leaf(n); }}
        {INLINE} void down(int n) {{ sink = n; }}
        int main(void) {{ {opening} {"} down(1); }" * depth} }}""",
                    *["-fbracket-depth=999"] * (compiler == "clang"), compiler=compiler)
    results = every_answer(symd, program, "main")
    assert {tuple(functions(result)) for result in results} == {
        ("main",), ("up", "main"), ("leaf", "up", "main"), ("down", "main")}
    assert len({result["frames"][-1]["line"] for result in results
                if len(result["frames"]) == 3}) == depth


def test_the_root_is_found_after_abbreviations_that_end_in_a_zero(symd, tmp_path):
    """GCC writes an offset that many members share into their abbreviation, as its last value."""
    types = "".join(f"struct s{i} {{ int only{i}; }} v{i};\n" for i in range(20))
    program = build(tmp_path, types + "int main(void) {}", "-gdwarf-5")
    _, start, size = corpus.section(program, ".debug_abbrev")
    assert b"\x38\x21\0\0\0" in program.read_bytes()[start:start + size]
    assert lookup(symd, program, "main")[0]["frames"][0]["line"] == 21


def test_a_stub_costs_no_visit_to_the_units(symd, tmp_path):
    program = build(tmp_path, '#include <stdio.h>\nint main(void) { puts(""); }')
    data = bytearray(program.read_bytes())
    data[corpus.section(program, ".debug_info")[1] + 4] = 99  # the only unit's version
    program.write_bytes(data)
    assert functions(*lookup(symd, program, "puts@plt")) == ["puts@plt"]
    assert "damaged DWARF" in symd.run("lookup", program, "_start", status=1).stderr
