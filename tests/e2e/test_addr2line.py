"""symd addr2line against GNU's, and in the dialogues of its clients."""
import fcntl
import re
import select

import pytest

from support import corpus
from support.process import run


@pytest.fixture
def program():
    return corpus.build("gcc-dwarf4")


def gnu(*arguments, **options):
    """GNU's output, less its one known fault: the innermost discriminator, repeated on callers."""
    output = run("addr2line", *arguments, **options).stdout
    if "-i" not in arguments and "--inlines" not in arguments:
        return output
    answers = re.split(r"^(?=0x)", output, flags=re.M)
    return "".join(re.sub(r"( \(discriminator \d+\))((?s:.*))",
                          lambda m: m[1] + m[2].replace(m[1], ""), answer) for answer in answers)


def questions(program):
    return corpus.as_lines(corpus.code_addresses(program) + [0, 2**31, 2**64 - 1])


@pytest.mark.parametrize("flags", [
    "", "-f", "-a", "-p", "-s", "-fp", "-afp", "-a -i", "-a -i -f", "-a -i -p", "-a -i -fpsC",
    "-f -r -R", "-f -b elf64-x86-64",
    "--addresses --functions --inlines --pretty-print --basenames --demangle",
    "--func --demangle=none --no-recurse-limit --recurse-limit --target=elf64-little"
])
def test_every_flag_gives_the_bytes_of_gnu(symd, program, flags):
    arguments = [*flags.split(), f"--exe={program}"]
    assert symd("addr2line", *arguments,
                stdin=questions(program)) == gnu(*arguments, stdin=questions(program))


@pytest.mark.parametrize("variant", ["rust-legacy", "rust-v0", "clangxx-dwarf4"])
def test_demangled_names_are_those_of_gnu(symd, variant):
    program = corpus.build(variant)
    arguments = ["-a", "-i", "-fpC", "-e", program, hex(corpus.symbols(program)["probe"][0])]
    ours = symd("addr2line", *arguments)
    assert re.findall(r"(\S+) at ", ours)[0] in ("pipeline::innermost", "innermost(int)")
    if variant != "rust-v0":  # GNU 2.40 cannot read its DWARF 5
        assert ours == gnu(*arguments)


def test_addresses_of_a_32_bit_file_have_eight_digits(symd):
    arguments = ["-a", "-e", corpus.build("clang-i386"), "0", "ffffffffffffffff"]
    assert symd("addr2line", *
                arguments) == gnu(*arguments) == "0x00000000\n??:0\n0xffffffff\n??:0\n"


def test_code_without_dwarf_is_as_in_gnu(symd, program):
    arguments = [
        "-f", "-e", program,
        *(hex(corpus.symbols(program)[name][0]) for name in ("_start", "frame_dummy"))
    ]
    assert symd("addr2line", *
                arguments) == gnu(*arguments) == "_start\n??:?\nframe_dummy\ncrtstuff.c:?\n"


def test_a_variable_has_the_line_that_gnu_gives(symd, program):
    arguments = ["-e", program, hex(corpus.symbols(program)["table"][0])]
    assert symd("addr2line", *arguments) == gnu(*arguments) != "??:0\n"


def test_symbols_and_sections_are_as_in_gnu(symd, program):
    size = corpus.section(program, ".text")[2]
    probe = corpus.symbols(program)["probe"][0] - corpus.section(program, ".text")[0]
    for tail in (["main", "outer+0x1", "sort_table+12"], ["-j", ".text", hex(probe), hex(size)]):
        assert symd("addr2line", "-afe", program, *tail) == gnu("-afe", program, *tail)
    assert "cannot find section .nope" in symd.run("addr2line", "-j.nope", "-e", program, "0",
                                                   status=1).stderr


def test_started_as_addr2line_on_a_out(symd, program, tmp_path):
    (tmp_path / "a.out").symlink_to(program)
    for name in ("addr2line", "x86_64-linux-gnu-addr2line"):
        assert symd("-f", "main", program=symd.link_as(name),
                    cwd=tmp_path) == gnu("-f", "main", cwd=tmp_path)


def test_response_files(symd, program, tmp_path):
    (tmp_path / "my program").symlink_to(program)
    (tmp_path / "outer").write_text("-e 'my program'\r\n@inner \"main\"\n")
    (tmp_path / "inner").write_text("-\\f -a")
    assert symd("addr2line", "@outer", cwd=tmp_path) == gnu("@outer", cwd=tmp_path) != ""
    (tmp_path / "inner").write_text("@outer")
    assert "name itself" in symd.run("addr2line", "@outer", cwd=tmp_path, status=1).stderr


def test_each_line_gets_one_answer_and_a_misread_gets_a_warning(symd, program):
    main = corpus.symbols(program)["main"][0]
    asked = f"\ufeff{main:x}\r\n\n{main:#x} {main:#x}\n{main:x}zz\n{main - 16:#x}+0x10"
    result = symd.run("addr2line", "-fe", program, stdin=asked)
    assert result.stdout.split("\n")[:-1:2] == ["main", "??", "main", "??", "main"]
    assert re.findall(r"line (\d)", result.stderr) == ["3", "4"]


def exchange(child, question, ending):
    """What a client reads, without closing its end, until its sign that the answer is whole."""
    child.stdin.write(question.encode())
    answer = b""
    while not answer.endswith(ending.encode()):
        assert select.select([child.stdout], [], [], 30)[0], f"still waiting after {answer}"
        piece = child.stdout.read(4096)
        assert piece
        answer += piece
    return answer.decode()


@pytest.mark.parametrize("flags, sentinel, ending", [
    ("-i -f", ",", "??\n??:0\n"),  # perf 6.1
    ("-a -i -f", ",", "0x0000000000000000\n??\n??:0\n"),  # current perf
    ("-a -i -f", "ffffffffffffffff", "0xffffffffffffffff\n??\n??:0\n"),  # pprof
    ("-f -p -i -a", ",", "0x0000000000000000: ?? ??:0\n"),  # faddr2line
])
def test_clients_get_each_answer_before_they_ask_again(symd, program, flags, sentinel, ending):
    probe = f"{corpus.symbols(program)['probe'][0]:016x}"
    expected = run("addr2line", *flags.split(), "-e", program, probe).stdout + ending
    with symd.start("addr2line", *flags.split(), "-e", program) as child:
        assert exchange(child, f"{sentinel}\n", ending) == ending
        for _ in range(3):
            assert exchange(child, f"{probe}\n{sentinel}\n", ending) == expected
        child.stdin.close()
        assert child.wait() == 0


def test_much_output_widens_its_pipe(symd, program):
    asked = [hex(corpus.symbols(program)["probe"][0])]
    for count, least in (1, 0), (1000, 256 << 10):
        with symd.start("addr2line", "-afi", "-e", program, *asked * count) as process:
            usual = fcntl.fcntl(process.stdin, fcntl.F_GETPIPE_SZ)
            assert process.stdout.read().count(b"innermost") == count
            assert fcntl.fcntl(process.stdout, fcntl.F_GETPIPE_SZ) == max(usual, least)


def test_the_comma_is_unknown_even_where_zero_is_code(symd):
    output = symd("addr2line", "-fe", corpus.build("discarded-firmware"), stdin="0\n,\n")
    assert re.fullmatch(r"main\n.*discarded.c:\d+\n\?\?\n\?\?:0\n", output)


@pytest.mark.parametrize("arguments", [["-z"], ["-e"], ["--demangle=pascal"], ["-b", "srec"]])
def test_bad_usage_has_the_status_of_gnu(symd, arguments):
    assert "--help" in symd.run("addr2line", *arguments, status=1).stderr
