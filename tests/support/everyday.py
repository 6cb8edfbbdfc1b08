"""One ordinary use of every command, on small files, for tests that make the setting hard."""
import json
import os
import re
import shutil
from collections import namedtuple

from support import CORPUS, corpus
from support.perf_data import Recording
from support.process import run
from support.recording import code_segment_of

# `shows` is a pattern in its output, and `output` a file that it writes. With `needs_entry`, the
# program must be in the cache beforehand.
Use = namedtuple("Use", "arguments shows stdin output needs_entry", defaults=("", None, False))

SYMBOLS = "_ZN3app4mainE and _RNvC3app4step\n"


def recording_of(program, path):
    """A few samples in corpus/perf/callers.c, as if it had run from `path`."""
    offset, address, size = code_segment_of(program)
    symbols = {name: start + 0x100000 for name, (start, _) in corpus.symbols(program).items()}
    recording = Recording()
    recording.comm("app")
    recording.mmap(path, 0x100000 + address, size, offset, build_id=corpus.build_id(program))
    for number in range(60):
        recording.sample(symbols["true_caller"] + number % 20, symbols["main"] + 9)
    return recording


def lay_out(folder, stem="app"):
    """Makes the files, all named after `stem`, and returns the uses by name."""
    built = corpus.build("callers")
    folder.mkdir(exist_ok=True)
    app = shutil.copy(built, folder / stem)
    data, archive, names, out, sources = (
        folder / (stem + ending) for ending in (".data", ".tar.gz", ".txt", ".out", ".src"))
    recording_of(built, app).save(data)
    run("tar", "--force-local", "-czf", archive, "-C", folder, f"./{stem}", f"./{stem}.data")
    names.write_text(SYMBOLS)
    sources.symlink_to(CORPUS)
    address = hex(corpus.symbols(built)["true_caller"][0])
    in_main = int(re.search(r"<main>:(?:\n.+)*?\n.*call.*\n *(\w+)",
                            run("objdump", "-d", built).stdout)[1], 16)
    request = {"op": "symbolize", "module": {"path": list(os.fsencode(app))},
               "addresses": [address]}
    source_map = f"--source-map={built.parent}/src={sources}"
    line, name, build_id = rb"callers\.c", b"app::main", corpus.build_id(built)
    gzip, zstd = b"^\x1f\x8b", b"\\(\xb5/\xfd"
    return {
        "lookup": Use(["lookup", "--json", app], line, f"{address}\nmain\n"),
        "lookup by index": Use(["lookup", build_id, address], line, needs_entry=True),
        "addr2line": Use(["addr2line", "-fiC", "-e", app, address], line),
        "llvm-symbolizer": Use(["llvm-symbolizer"], line, f'CODE "{app}" {address}\n'),
        "llvm-addr2line": Use(["llvm-addr2line", "-e", app, address], line),
        "where": Use(["where", app, "true_caller"], line),
        "symbolize": Use(["symbolize", "-e", app], line, f"Backtrace:\n  {in_main:#x}\n"),
        "verify": Use(["verify", app], b" 0 differ"),
        # An index made in the background would race with the end of the input.
        "serve": Use(["serve", "--stdio", "--no-index"], line, json.dumps(request) + "\n"),
        "demangle": Use(["demangle"], name, SYMBOLS),
        "c++filt": Use(["c++filt", f"@{names}"], name),
        "rustfilt": Use(["rustfilt", "-i", names], name),
        "rustfilt to a file": Use(["rustfilt", "-i", names, "-o", out], name, output=out),
        "perf": Use(["perf", data], line),
        "report": Use(["report", "--tree", "--focus=main", "-f", "json", data], b"true_caller"),
        "perf script": Use(["perf", "-f", "script", data], b"true_caller"),
        "perf of an archive": Use(["perf", "-f", "folded", archive], b"true_caller"),
        "perf to a file": Use(["perf", "-f", "flamegraph", "-o", out, data], line, output=out),
        "perf_to_profile": Use(["perf_to_profile", "-f", "-i", data, "-o", out], gzip, output=out),
        "annotate": Use(["annotate", source_map, "true_caller", data], rb"true_caller\("),
        "diff": Use(["diff", "-f", "json", data, data], b"true_caller"),
        "doctor": Use(["doctor", app], b"No problems"),
        "pack": Use(["pack", data, "-o", "-"], zstd),
        "pack to a file": Use(["pack", data, "-o", out], zstd, output=out),
        "cache add": Use(["cache", "add", archive], b"added"),
        "cache list": Use(["cache", "list"], build_id.encode(), needs_entry=True),
        "cache find": Use(["cache", "find", app], b"/debuginfo", needs_entry=True),
        "cache check": Use(["cache", "check"], b"1 entry checked, all sound", needs_entry=True),
        "cache remove": Use(["cache", "remove", app], b"[Rr]emoved", needs_entry=True),
        "cache gc": Use(["cache", "gc", "--max-size", "0"], b"Removed 1 ", needs_entry=True),
        "exec": Use(["exec", "--folder"], b"drop-ins"),
        "help": Use(["help"], b"Usage"),
    }
