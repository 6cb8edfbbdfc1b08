"""Reads a --help text, which is the one source of its man page and its completions.

Blank lines divide a text into blocks. The first holds the usage lines. Each other is a paragraph,
or an indented list under an optional "Heading:". The lists of examples and requests are kept as
they are. Any other has entries, "TERM  Text", whose text may go on in lines indented further.

An option's term is "-x, --long VALUE". If its text lists words as "a, b (remark) or c", those are
offered as its values.
"""
import re
from dataclasses import dataclass, field

LITERAL_HEADINGS = ("Example", "Examples", "Requests")
FILE_VALUES = ("FILE", "PATH", "INPUT", "OUTPUT")
OPTION = re.compile(r"(?P<flags>-[\w-]+(?:, -[\w-]+)*)"
                    r"(?:\[=(?P<optional>[A-Z]+)\]| (?P<value>[A-Z\[][A-Z\[\]:,=]*)(?![a-z]))?")
OTHER_TERM = re.compile(r"\S+( \S+)*(?=  )")
DEEPEST_TERM = len("  -x, ")


@dataclass
class Entry:
    term: str
    text: str
    flags: list[str] = field(default_factory=list)  # empty unless it is an option
    value: str = ""
    is_value_optional: bool = False

    @property
    def choices(self) -> list[str]:
        listed = re.search(r"[\w-]+(, [\w-]+)* or [\w-]+", re.sub(r" \(.*?\)", "", self.text))
        if not listed or not self.value or self.value in FILE_VALUES:
            return []
        return re.split(", | or ", listed[0])


@dataclass
class Block:
    heading: str
    lines: list[str]
    entries: list[Entry] = field(default_factory=list)

    @property
    def is_literal(self) -> bool:
        return self.heading in LITERAL_HEADINGS


@dataclass
class Help:
    command: str  # empty for symd itself
    summary: str
    usage: list[str]
    blocks: list[Block]

    @property
    def entries(self) -> list[Entry]:
        return [entry for block in self.blocks for entry in block.entries]

    @property
    def subcommands(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.term[0].islower()]

    @property
    def options(self) -> list[Entry]:
        """Those that have an entry, those that only the usage lines show, and --help."""
        options = [entry for entry in self.entries if entry.flags]
        for match in OPTION.finditer(" ".join(re.findall(r"[ \[](--\w.*)", "\n".join(self.usage)))):
            options.append(parse_entry(match[0].rstrip("]")))
        options.append(parse_entry("-h, --help  Show the help"))
        seen: set[str] = set()
        unique = []
        for option in options:
            if seen.isdisjoint(option.flags):
                unique.append(option)
            seen.update(option.flags)
        return unique


def parse_entry(line: str) -> Entry:
    if option := OPTION.match(line):
        return Entry(option[0], line[option.end():].strip(), option["flags"].split(", "),
                     option["value"] or option["optional"] or "", bool(option["optional"]))
    if term := OTHER_TERM.match(line):
        return Entry(term[0], line[term.end():].strip())
    raise ValueError(f"help text: no two spaces follow a term in {line!r}")


def parse_block(text: str) -> Block:
    lines = text.split("\n")
    is_headed = lines[0].endswith(":") and not lines[0].startswith(" ")
    block = Block(lines.pop(0)[:-1] if is_headed else "", lines)
    if block.is_literal or not lines[0].startswith(" "):
        return block
    for line in lines:
        if len(line) - len(line.lstrip()) > DEEPEST_TERM:
            block.entries[-1].text = f"{block.entries[-1].text} {line.strip()}".strip()
        else:
            block.entries.append(parse_entry(line.strip()))
    return block


def parse(command: str, summary: str, text: str) -> Help:
    usage, *blocks = text.rstrip("\n").split("\n\n")
    if not usage.startswith("Usage: "):
        raise ValueError(f"the help of 'symd {command}' does not start with its usage")
    return Help(command, summary, [line[len("Usage: "):] for line in usage.split("\n")],
                [parse_block(block) for block in blocks])
