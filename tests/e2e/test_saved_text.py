"""Text however it was saved gives the clean result, or a message that names the cause."""
import json

import pytest

from support import corpus
from support.process import run
from support.service import symbolize

WIDE = [(encoding, mark) for encoding in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
        for mark in ("", "\ufeff")]
NARROW = [lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text,
          lambda text: text.rstrip("\n")]
NAMES = "_ZN3app4mainE\tвызов\u00a0_RNvC3app4step。\n_Z1fv\n"


@pytest.mark.parametrize("command", [["lookup"], ["addr2line", "-fe"], ["llvm-symbolizer", "-e"]],
                         ids=lambda command: command[0])
def test_addresses(symd, command):
    program = corpus.build("gcc-dwarf5")
    text = corpus.as_lines(corpus.code_addresses(program)[:20])
    clean = symd(*command, program, stdin=text.encode())
    savings = [save(text).encode() for save in NARROW]
    savings += [text.upper().encode(), text.replace("\n", "\r").encode(),
                text.replace("\n", "\u00a0\t\n ").rstrip(" ").encode()]
    for saved in savings + [(mark + text).encode(encoding) for encoding, mark in WIDE[1::2]]:
        assert symd(*command, program, stdin=saved) == clean, saved
    full_width = symd.run(*command, program, stdin="０ｘ１１４０\n", status=None)
    assert "０ｘ１１４０" in full_width.stderr and "chain.c" not in full_width.stdout


@pytest.mark.parametrize("command", ["demangle", "c++filt", "rustfilt"])
def test_names_keep_what_is_around_them(symd, command):
    clean = symd(command, stdin=NAMES)
    assert "_" not in clean
    for save in *NARROW, lambda text: text.replace("\n", "\r"):
        assert symd(command, stdin=save(NAMES).encode()) == save(clean).encode()
    assert symd(command, stdin=NAMES.encode("koi8-r", "ignore")) == clean.encode("koi8-r", "ignore")


@pytest.mark.parametrize("encoding, mark", WIDE)
def test_names_in_a_wide_encoding_get_advice_that_works(symd, encoding, mark):
    saved = (mark + NAMES).encode(encoding)
    result = symd.run("demangle", stdin=saved, status=1)
    assert result.stdout == saved
    advice = result.stderr.decode().split("convert it first: ")[1].split()
    assert run(*advice, stdin=saved).stdout == NAMES.encode()


def test_requests(symd):
    program = corpus.build("gcc-dwarf5")
    request = symbolize(program, corpus.code_addresses(program)[:20], id="é")
    text = (json.dumps(request, ensure_ascii=False) + "\n") * 2
    clean = symd("serve", "--stdio", stdin=text.encode())
    shouted = {**request, "addresses": [address.upper() for address in request["addresses"]]}
    for saved in [*(save(text) for save in NARROW), text.replace("\n", "\n\n \t\r\n"),
                  (json.dumps(shouted, ensure_ascii=False) + "\n") * 2]:
        assert symd("serve", "--stdio", stdin=saved.encode()) == clean, saved
    for saved, cause in [(text.encode("utf-16"), "not UTF-16"), (text.encode("cp1252"), "UTF-8"),
                         (text.replace("\n", "\r").encode(), "ends with a line feed"),
                         (json.dumps(request, indent=1).encode(), "on one line")]:
        replies = symd("serve", "--stdio", stdin=saved).splitlines()
        assert cause in json.loads(replies[0])["error"]["message"]


@pytest.mark.parametrize("damage", [b"\x00\xd8\n\0", b"\x00\xdc\n\0", b"\x00\xd8", b"0"])
def test_a_broken_wide_character_does_not_shorten_an_address(symd, damage):
    program = corpus.build("gcc-dwarf5")
    address = hex(corpus.symbols(program)["probe"][0])
    result = symd.run("lookup", program, stdin=address.encode("utf-16") + damage, status=1)
    assert not result.stdout and f"{address}\ufffd" in result.stderr.decode()
