"""Writes a help text as a man page."""
import re

from help import Block, Help


def title(page: Help) -> str:
    return f"symd-{page.command}" if page.command else "symd"


def escape(text: str) -> str:
    """So that a formatter shows, and a reader can copy, the very characters."""
    for plain, escaped in ("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("~", r"\(ti"):
        text = text.replace(plain, escaped)
    return r"\&" + text if text.startswith(".") else text


def emphasize(syntax: str) -> str:
    """What is typed as it stands is bold, and what stands for something else is italic."""
    def mark(word: str) -> str:
        font = "I" if word.isupper() and word[0] != "-" else "B"
        return rf"\f{font}{escape(word)}\fR"

    return re.sub(r"[\w+-]+", lambda word: mark(word[0]), syntax)


def body(block: Block) -> list[str]:
    if block.is_literal:
        return [".nf", *(escape(line[2:]) for line in block.lines), ".fi"]
    if not block.entries:
        return [".PP", *map(escape, block.lines)]
    return [line for entry in block.entries
            for line in (".TP", emphasize(entry.term), escape(entry.text))]


def section_of(block: Block) -> str:
    if any(entry.flags for entry in block.entries):
        return "OPTIONS"
    if any(entry.term[0].islower() for entry in block.entries):
        return "COMMANDS"
    return "EXAMPLES" if block.heading == "Example" else block.heading.upper()


def exit_statuses(top: Help, command: str) -> Block:
    """Those of symd's own help, without the ones that name another command."""
    [block] = [block for block in top.blocks if block.heading == "Exit status"]
    return Block(block.heading, [], [entry for entry in block.entries if "'symd " not in entry.text
                                     or f"'symd {command}" in entry.text])


def page(help: Help, top: Help, commands: list[Help], version: str, doc_folder: str) -> str:
    sections = {
        "NAME": [rf"{escape(title(help))} \- {escape(help.summary[0].lower() + help.summary[1:])}"],
        "SYNOPSIS": "\n.br\n".join(map(emphasize, help.usage)).split("\n"),
    }
    blocks = list(help.blocks)
    if help is not top:
        examples = next(i for i, block in enumerate(blocks) if section_of(block) == "EXAMPLES")
        blocks.insert(examples, exit_statuses(top, help.command))
    name = "DESCRIPTION"
    for block in blocks:
        name = section_of(block) or name
        lines = sections.setdefault(name, [])
        if name in ("OPTIONS", "COMMANDS") and block.heading.upper() not in ("", name):
            lines.append(f".SS {block.heading}")
        lines += body(block)

    related = [top] if help is not top else commands
    sections["SEE ALSO"] = [
        *",\n".join(f".BR {escape(title(other))} (1)" for other in related).split("\n"),
        ".PP", "The manual is in", f'.IR "{escape(doc_folder)}" .']
    # No date, so that the same sources always give the same page.
    out = [f'.TH {title(help).upper()} 1 "" "{version}" "User Commands"', ".nh", ".ad l"]
    for name, lines in sections.items():
        out += [f".SH {name}", *lines[lines[0] == ".PP":]]
    return "\n".join(out) + "\n"
