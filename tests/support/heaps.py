"""Profiles from the real jemalloc and gperftools, and what their own tools say about them."""
import os
import re
import shutil
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support import CORPUS
from support.process import run

EVENTS = ("inuse_space", "inuse_objects", "alloc_space", "alloc_objects")


def library(name):
    path = run("gcc", f"-print-file-name={name}").stdout.strip()
    if path == name:
        pytest.skip(f"{name} is not installed")
    return path


def build_churn(program, *flags):
    program.parent.mkdir(exist_ok=True)
    run("gcc", "-O2", "-g", "-pthread", "-Wl,--build-id", CORPUS / "heap/churn.c", *flags, "-o",
        program)
    return program


def jemalloc_dump(program, dump, lg_sample=0, preload=True):
    """One sample for every 2**lg_sample bytes."""
    settings = (f"prof:true,prof_final:true,prof_accum:true,lg_prof_sample:{lg_sample},"
                f"prof_prefix:{dump}")
    run(program, env={"MALLOC_CONF": settings,
                      "LD_PRELOAD": library("libjemalloc.so.2") if preload else ""})
    [written] = dump.parent.glob(dump.name + ".*.f.heap")
    return written.rename(dump)


def tcmalloc_dump(program, dump):
    run(program, env={"HEAPPROFILE": str(dump), "LD_PRELOAD": library("libtcmalloc.so.4")})
    return max(dump.parent.glob(dump.name + ".*.heap")).rename(dump)


def processor_profile(program, profile, milliseconds):
    run(program, milliseconds, env={"CPUPROFILE": str(profile), "CPUPROFILE_FREQUENCY": "1000",
                                    "LD_PRELOAD": library("libprofiler.so.0")})
    return profile


def perl_tool(name, *arguments, **variables):
    """jeprof or google-pprof. They would spend seconds on the C library's debug file."""
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    return run(name, *arguments, stdin=b"", env={"PATH": os.environ["PATH"], **variables}).stdout


def jeprof_raw(dump, names, folder):
    """`jeprof --raw` works only on a server, which gives it the dump and the names."""
    class Handler(BaseHTTPRequestHandler):
        def reply(self, body):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + body)

        def do_GET(self):
            self.reply(dump if "heap" in self.path else b"num_symbols: 1\n")

        def do_POST(self):
            asked = self.rfile.read(int(self.headers["Content-Length"])).decode().split("+")
            self.reply("".join(f"{word}\t{names[int(word, 16)]}\n" for word in asked).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            return perl_tool("jeprof", "--raw", f"http://127.0.0.1:{server.server_port}/pprof/heap",
                             JEPROF_TMPDIR=str(folder))
        finally:
            server.shutdown()


def without_libraries(dump, copy):
    """A copy whose memory map has only the program and the allocator."""
    text = dump.read_text()
    copy.write_text(re.sub(r"^.* /\S*/(libc|libstdc\+\+|ld-linux)[.-].*\n", "", text, flags=re.M))
    return copy


def folded(text, start="main|pass_through"):
    """Weights by stack, each from the first frame that matches `start`; others are left out."""
    weights = Counter()
    for line in text.splitlines():
        stack, _, weight = line.rpartition(" ")
        frames = [re.sub(r"\[inline\]$|<[0-9a-f]+>$", "", frame) for frame in stack.split(";")]
        first = [i for i, frame in enumerate(frames) if re.fullmatch(start, frame)]
        if first:
            weights[";".join(frames[first[0]:])] += int(weight)
    return weights


def total(text):
    return sum(int(line.rpartition(" ")[2]) for line in text.splitlines())
