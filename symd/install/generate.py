"""generate.py SYMD DOC_FOLDER MAN_FOLDER BASH_FILE ZSH_FILE: writes what follows from --help."""
import shutil
import subprocess
import sys
from pathlib import Path

import completion
import man
from help import Help, parse


def main(program: str, doc_folder: str, man_folder: str, bash_file: str, zsh_file: str) -> None:
    def ask(*arguments: str) -> str:
        return subprocess.check_output([Path(program).absolute(), *arguments], text=True)

    top = parse("", "offline, Rust-aware symbolizer and demangler", ask("--help"))
    commands: list[Help] = [parse(entry.term, entry.text, ask(entry.term, "--help"))
                            for entry in top.subcommands if entry.term != "help"]
    version = ask("--version").strip()

    shutil.rmtree(man_folder, ignore_errors=True)
    Path(man_folder).mkdir()
    for page in top, *commands:
        text = man.page(page, top, commands, version, doc_folder)
        Path(man_folder, man.title(page) + ".1").write_text(text)
    Path(bash_file).write_text(completion.bash(top, commands))
    Path(zsh_file).write_text(completion.zsh(top, commands))


if __name__ == "__main__":
    main(*sys.argv[1:])
