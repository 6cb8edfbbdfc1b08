"""A file that is written to while a command has it mapped: right answers or a message."""
import os
import shutil
import subprocess

import pytest

from support.process import TIMEOUT, run

DIALOGUES = {"addr2line": ["addr2line", "-fe"], "llvm": ["llvm-symbolizer", "--obj"],
             "lookup": ["lookup"]}


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """Two programs of one size and layout, with other names; and the addresses of two functions."""
    folder = tmp_path_factory.mktemp("builds")
    for name in ("old", "new"):
        (folder / f"{name}.c").write_text(
            "".join(f"int {name}{i}(int x) {{ return x * {i}; }}\n" for i in range(300))
            + "int main(void) {}")
        run("gcc", "-g", "-Wl,--build-id", f"{name}.c", "-o", name, cwd=folder)
    at = {line.split()[-1]: line.split()[0] for line in run("nm", folder / "old").stdout.split("\n")
          if " T " in line}
    return folder, [f"0x{at[name]}\n".encode() for name in ("old0", "old299")]


def converse(symd, dialogue, program, questions, meanwhile):
    """The status, what was said after the first line, and the messages."""
    with symd.start(*DIALOGUES[dialogue], program, stderr=subprocess.PIPE) as process:
        process.stdin.write(questions[0])
        assert b"old0" in process.stdout.readline()
        meanwhile()
        output, messages = process.communicate(questions[1], timeout=TIMEOUT)
    return process.returncode, output.decode(), messages.decode()


@pytest.mark.parametrize("dialogue", DIALOGUES)
def test_a_program_changes_between_two_questions(symd, builds, tmp_path, dialogue):
    folder, questions = builds
    program = tmp_path / "app"

    def after(change):
        program.unlink(missing_ok=True)
        shutil.copy2(folder / "old", program)
        return converse(symd, dialogue, program, questions, change)

    def overwrite():
        shutil.copyfile(folder / "new", program)

    for loss in (overwrite, lambda: os.truncate(program, 0)):
        status, output, messages = after(loss)
        assert "299" not in output and ("??" in output or dialogue == "lookup")
        assert status in (0, 1) and f"{program}: was overwritten" in messages

    for harmless in (lambda: shutil.copyfile(folder / "old", program),
                     lambda: os.replace(shutil.copy(folder / "new", tmp_path), program),
                     lambda: (symd.run("cache", "add", folder / "old"), overwrite())):
        status, output, messages = after(harmless)
        assert (status, "old299" in output, messages) == (0, True, "")


def test_a_program_changes_while_a_long_batch_is_printed(symd, builds, tmp_path):
    folder, questions = builds
    program = shutil.copy2(folder / "old", tmp_path / "app")
    asked = [hex(int(questions[0], 16))] * 20_000  # the answers fill the pipe
    with symd.start("addr2line", "-fe", program, *asked, stderr=subprocess.PIPE) as process:
        assert b"old0" in process.stdout.readline()
        with program.open("r+b") as file:
            file.write((folder / "new").read_bytes())
        messages = process.communicate(timeout=TIMEOUT)[1].decode()
    assert process.returncode == 1 and f"{program}: was overwritten" in messages


def test_a_file_is_cut_short_where_no_path_shows_it(symd, builds, tmp_path):
    folder, questions = builds
    program = shutil.copy(folder / "old", tmp_path / "app")

    def cut():
        os.truncate(program.rename(tmp_path / "moved"), 0)

    status, _, messages = converse(symd, "addr2line", program, questions, cut)
    assert status == 1 and f"{tmp_path}/moved: was overwritten or cut short" in messages
