"""A few addresses need only their own sequences of a line program, and get the same lines."""
import random
import re

import pytest

from support import corpus
from support.lookup import lines, lookup
from support.process import run

COUNT = 400
END = "\t.byte\t0\t# end sequence\n\t.uleb128 0x1\n\t.byte\t0x1\n"


def write_source(folder):
    """Function N has line N + 1 to itself. Each tenth is the twin of the one 5 before it."""
    source = folder / "many.c"
    source.write_text("".join(
        f"int f{n}(volatile int *p) {{ *p += {n - 5 * (n % 10 == 9)}; return *p ? p[1] : p[2]; }}\n"
        for n in range(COUNT)))
    return source


def link(folder, *flags):
    run("gcc", "-shared", "-fuse-ld=lld", "-Wl,--build-id", *flags, "many.o", "-o", "many.so",
        cwd=folder)
    return folder / "many.so"


def with_sequences_edited(folder, edit, *flags):
    """`edit` gets the number of a function and the assembly of its sequence, without the end."""
    assembly = run("gcc", "-O1", "-g", "-dA", "-fPIC", "-ffunction-sections", "-S", "-o", "-",
                   "-gno-as-loc-support", "-gno-variable-location-views",
                   write_source(folder)).stdout
    first, *sequences, rest = assembly.split(END)
    assert len(sequences) >= COUNT - 1
    edited = [edit(int(re.search(r"line (\d+)\n", text)[1]) - 1, text) for text in sequences]
    assert edited != sequences
    run("gcc", "-c", "-xassembler", "-o", "many.o", "-", stdin=END.join([first, *edited, rest]),
        cwd=folder)
    return link(folder, *flags)


@pytest.mark.parametrize("compiler", ["gcc -gdwarf-5", "clang -gdwarf-4", "clang-19 -gdwarf-5"])
def test_few_addresses_get_what_the_index_gives(symd, tmp_path, compiler):
    run(*compiler.split(), "-O1", "-g", "-fPIC", "-ffunction-sections", "-c",
        write_source(tmp_path), cwd=tmp_path)
    library = link(tmp_path, "-Wl,--icf=all", "-Wl,-Bsymbolic")
    symbols, chooser = corpus.symbols(library), random.Random(1)
    assert symbols["f9"] == symbols["f4"]
    places = [symbols[f"f{n}"] for n in range(COUNT)]
    # One past its size is in the next function, or in padding that has no line.
    batches = [[start + chooser.randint(0, size) for start, size in chooser.sample(places, count)]
               for count in (1, 1, 2, 3, 5, 8, 13, 21)]
    batches += [[symbols[name][0] + 1] for name in ("f0", "f4", f"f{COUNT - 2}")]
    sketched = [lookup(symd, library, *batch) for batch in batches]
    assert [lines(result) for result, in sketched[-3:]] == [[1], [5], [COUNT - 1]]
    symd("cache", "add", library)
    assert [lookup(symd, library, *batch) for batch in batches] == sketched


def test_only_the_sequences_that_are_asked_about_are_run(symd, tmp_path):
    def add_row_in_unlisted_file(number, text):
        return text + ".byte 4, 99, 1\n" * (number == 200)
    library = with_sequences_edited(tmp_path, add_row_in_unlisted_file)
    assert [lines(result) for result in lookup(symd, library, "f199", "f201")] == [[200], [202]]
    assert "does not list" in symd.run("lookup", library, "f200", status=1).stderr


@pytest.mark.parametrize("odd", [104, 109])
def test_a_twin_whose_sequence_starts_oddly_is_not_overlooked(symd, tmp_path, odd):
    """Of folded functions the first is shown, and must not get the lines of the other."""
    def start_with_instruction_set(number, text):
        return ".byte 12, 0\n" * (number == odd) + text
    library = with_sequences_edited(tmp_path, start_with_instruction_set, "-Wl,--icf=all",
                                    "-Wl,-Bsymbolic")
    result, = lookup(symd, library, corpus.symbols(library)["f109"][0] + 1)
    assert (result["frames"][0]["function"], lines(result)) == ("f104", [105])


def with_sequence_moved(folder, moved, behind, joint, *flags):
    held = []

    def move(number, text):
        if number == moved:
            held.append(text)
            return ""
        return text + joint + held[0] if number == behind else text
    return with_sequences_edited(folder, move, *flags)


def test_twins_whose_sequences_are_in_another_order(symd, tmp_path):
    library = with_sequence_moved(tmp_path, 104, 109, END, "-Wl,--icf=all", "-Wl,-Bsymbolic")
    result, = lookup(symd, library, corpus.symbols(library)["f109"][0] + 1)
    assert (result["frames"][0]["function"], lines(result)) == ("f104", [105])


def test_an_address_in_a_sequence_that_starts_after_it(symd, tmp_path):
    """As BOLT wrote them. Back at line 1, that of f201 goes on with f200."""
    library = with_sequence_moved(tmp_path, 200, 201, ".byte 3\n.sleb128 -201\n")
    assert lines(*lookup(symd, library, "f200")) == [201]
