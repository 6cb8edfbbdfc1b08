"""Backtraces from the programs of corpus/traces, and the frames in a text."""
import bisect
import functools
import json
import os
import re
import shutil

import pytest

from support import corpus
from support.process import run, steady_layout

RUST_FRAME = re.compile(r"(\d+): +(0x[0-9a-f]+) - (.*?)\r?\n(?:.*  at (\S+))?")


def file_of(variant, name):
    """`program`, `stripped` or `program.debug`."""
    if "arm" in variant and not all(map(shutil.which, ("aarch64-linux-gnu-gcc", "qemu-aarch64"))):
        pytest.skip("needs gcc-aarch64-linux-gnu and qemu-user")
    return corpus.build(variant).with_name(name)


@functools.cache
def printed(variant, *arguments, name="stripped", **env):
    """All that one of a variant's files prints."""
    launcher = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"] if "arm" in variant else []
    launcher += steady_layout() if "asan" in variant else []
    result = run("prlimit", "--core=0", *launcher, file_of(variant, name), *arguments, status=None,
                 env={"PATH": os.environ["PATH"], "RUST_BACKTRACE": "full", **env})
    return result.stdout + result.stderr


def rust_frames(text):
    """Each frame's number, name and place, without the hashes that only std prints."""
    return [(int(number), re.sub(r"::h[0-9a-f]{16}$|\[[0-9a-f]{8,16}\]", "", name), place)
            for number, _, name, place in RUST_FRAME.findall(text)]


def stacks_in(text):
    """The addresses of each trace in Rust's form."""
    return [[int(frame[1], 16) for frame in RUST_FRAME.findall(trace) if frame[1] != "0x0"]
            for trace in text.split("stack backtrace:")[1:]]


def as_rust(addresses):
    return "stack backtrace:\n" + "".join(
        f"{number:4}: {address:#18x} - <unknown>\n" for number, address in enumerate(addresses))


@functools.cache
def layout_of(program):
    """Its entry point, and where its code ends."""
    listing = run("llvm-readelf-19", "-lW", program).stdout
    start, size = re.search(r"LOAD +\S+ (\S+) \S+ \S+ (\S+) R E", listing).groups()
    return int(re.search(r"Entry point (\w+)", listing)[1], 16), int(start, 16) + int(size, 16)


def slide_of(program, stack):
    """From a whole stack of the main thread, which ends just after the entry point."""
    return (stack[-1] - layout_of(program)[0]) & ~0xfff


def calls_at(program, addresses):
    """By llvm-symbolizer: each address's (linkage name, line) pairs, innermost first."""
    answers = run("llvm-symbolizer-19", "--no-demangle", "-e", program,
                  stdin=corpus.as_lines(addresses)).stdout.split("\n\n")
    return {address: [(name, int(line)) for name, line in re.findall(r"(.*)\n.*:(\d+):\d+", answer)]
            for address, answer in zip(addresses, answers)}


def maps_of(program, base, path):
    """/proc/PID/maps as it would be with a position-independent program loaded from `path`."""
    listing, text = run("readelf", "-lW", program).stdout, ""
    for *numbers, flags in re.findall(r"LOAD +(\S+) (\S+) \S+ (\S+) \S+ (...)", listing):
        offset, address, size = (int(number, 16) for number in numbers)
        text += (f"{base + address & ~0xfff:x}-{base + address + size + 0xfff & ~0xfff:x} "
                 f"r-{'x' if 'E' in flags else '-'}p {offset & ~0xfff:08x} fe:00 7 {path}\n")
    return text


def each_line(before, after=""):
    return lambda text: "".join(f"{before}{line}{after}\n" for line in text.splitlines())


WRAPPINGS = {
    "journald": each_line("Dec 25 10:00:01 web-1 app[812]: "),
    "kubernetes": each_line("2026-12-25T10:00:01.123456789Z stderr F "),
    "compose": each_line("\033[36mweb-1  |\033[0m "),
    "docker build": each_line("#12 4.021 "),
    "quoted in a mail": each_line("> "),
    "crlf": each_line("", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "rsyslog": lambda text: "Dec 25 10:00:01 web-1 app: " + text.replace("\n", "#012") + "\n",
    "json": lambda text: json.dumps({"level": "ERROR", "fields": {"trace": text}, "n": 1}) + "\n",
    "go's json": lambda text: json.dumps([text]).replace("<", "\\u003c") + "\n",
    "json in json": lambda text: json.dumps({"log": json.dumps({"trace": text}) + "\n"}) + "\n",
    "logfmt": lambda text: f"level=error trace={json.dumps(text)} status=500\n",
}


def forms(program, base, stack):
    """Each form's way to print a stack, whose first address is exact. Seastar has none such."""
    build_id, offsets = corpus.build_id(program), [address - base for address in stack]
    calls = offsets[:1] + [offset - 1 for offset in offsets[1:]]
    spans = sorted((start, name) for name, (start, _) in corpus.symbols(program).items())

    def in_kernel(offset):
        after = bisect.bisect_left(spans, (offset, ""))
        (start, name), (end, _) = spans[after - 1:after + 1]
        return f"{name}+{offset - start:#x}/{end - start:#x}"

    return {
        "systemd-coredump": "Process 812 (app) of user 0 dumped core.\n\n"
        f"Module app with build-id {build_id}\nStack trace of thread 812:\n" + "".join(
            f"#{number:<2} {address:#018x} n/a (app + {address - base:#x})\n"
            for number, address in enumerate(stack)),
        "systemd-coredump, without ids": "".join(
            f"#{number:<2} {address:#018x} n/a (program + {address - base:#x})\n"
            for number, address in enumerate(stack)),
        "kernel": f"[   12.345678] RIP: 0010:{in_kernel(offsets[0])}\n[   12.345679] Call Trace:\n"
        + "".join(f"[   12.345680]  {in_kernel(offset)}\n" for offset in offsets[1:]),
        "sanitizer, for threads": "".join(
            f"    #{number} <null> <null> (app+{call:#x}) (BuildId: {build_id})\n"
            for number, call in enumerate(calls)),
        "bpftrace": "@[\n" + "".join(f"    {address:x}\n" for address in stack) + "]: 12\n",
        "bpftrace, by build-id": "@[\n" + "".join(
            f"    {build_id} {offset:#x}\n" for offset in offsets) + "]: 12\n",
        "seastar": f"Reactor stalled for 66 ms. Backtrace: {' '.join(map(hex, calls[1:]))}\n",
        "seastar, listed": "Backtrace:\n" + "".join(f"  {call:#x}\n" for call in calls[1:]),
        "esp-idf": "Backtrace: " + " ".join(f"{call:#010x}:0x3ffb1f60" for call in calls) + "\n",
        "folded": f"app;{';'.join(map(hex, stack[::-1]))} 12\n",
        "markup": f"{{{{{{module:0:app:elf:{build_id}}}}}}}\n"
        f"{{{{{{mmap:{base:#x}:0x9000:load:0:rx:0}}}}}}\n" + "".join(
            f"{{{{{{bt:{number}:{address:#x}:{'ra' if number else 'pc'}}}}}}}\n"
            for number, address in enumerate(stack)),
    }


def stopped_stack(text):
    """The base, and the program's frames from the fault to main, in what `maze signal` prints."""
    addresses = re.findall(r"stripped.*\[(0x\w+)\]", text)[2:-1]
    return int(text.split()[1], 16), [int(address, 16) for address in addresses]
