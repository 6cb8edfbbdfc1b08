"""Building the variants of corpus/variants.toml, each once, and reading facts from them."""
import fcntl
import functools
import hashlib
import os
import random
import re
import shutil
import tomllib

from support import BUILD, CORPUS
from support.process import run

TABLE = tomllib.loads((CORPUS / "variants.toml").read_text())
COMPARED = list(TABLE["compared"])
RECIPES = {name: recipe for group in TABLE.values() for name, recipe in group.items()}

# What recipes may use besides $SRC.
PRELUDE = """
CROSS="clang -O2 -g -fPIC -shared -nostdlib -fuse-ld=lld -Wl,--build-id"
pipeline() {
    export RUSTC_BOOTSTRAP=1
    set -- --edition=2021 -Copt-level=3 -Cforce-frame-pointers=yes "$@"
    rustc "$@" --crate-type=rlib --crate-name=stats $SRC/pipeline/stats/src/lib.rs &&
        rustc "$@" --crate-name=pipeline --extern=stats=libstats.rlib $SRC/pipeline/src/main.rs \
            -o program
}
ship() { llvm-strip-19 program -o stripped && llvm-objcopy-19 --only-keep-debug program{,.debug}; }
orders() { rustc --edition=2021 -O -g -Clink-arg=-Wl,--build-id "$@" -o program && ship; }
maze() { "$@" -O2 -g -Wl,--build-id $SRC/traces/maze.c -o program && ship; }
"""


@functools.cache
def inputs_digest():
    """Changes with the sources and the compilers, so that no stale build is ever used."""
    digest = hashlib.sha256(PRELUDE.encode())
    for path in sorted(CORPUS.rglob("*")):
        if path.is_file():
            digest.update(path.read_bytes())
    for compiler in ("gcc", "clang", "rustc"):
        digest.update(run(compiler, "--version").stdout.encode())
    return digest.hexdigest()


def build(name):
    """The path of a variant's program. Tests must not change it."""
    folder = BUILD / "corpus" / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(folder.parent / f"{name}.stamp", "a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)  # tests run in several processes
        stamp.seek(0)
        if stamp.read() != inputs_digest() or not (folder / "program").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            (folder / "src").symlink_to(CORPUS)  # recipes need not quote it
            run("bash", "-c", PRELUDE + RECIPES[name], cwd=folder, env={**os.environ, "SRC": "src"})
            stamp.truncate(0)
            stamp.write(inputs_digest())
    return folder / "program"


def symbols(program):
    """Name to (address, size), from LLVM's nm."""
    rows = run("llvm-nm-19", "-S", "--defined-only", program).stdout.splitlines()
    return {name: (int(address, 16), int(size, 16))
            for address, size, _, name in (row.split(" ", 3) for row in rows)}


def code_addresses(program, most=4000):
    """Every byte of every function; or a seeded sample, half of it from our own functions."""
    listing = run("llvm-nm-19", "-S", "--defined-only", program).stdout
    spans = re.findall(r"^(\w+) (\w+) [tTwW] (.*)", listing, re.M)
    sample = set()
    for wanted in ("", "pipeline|stats"):
        addresses = [int(start, 16) + i for start, size, name in spans if re.search(wanted, name)
                     for i in range(int(size, 16))]
        sample.update(random.Random(1).sample(addresses, min(most // 2, len(addresses))))
    return random.Random(2).sample(sorted(sample), len(sample))


def as_lines(addresses):
    return "".join(f"{address:#x}\n" for address in addresses)


def mark(source, name):
    """The number of the line that has the comment `mark: NAME`."""
    lines = (CORPUS / source).read_text().splitlines()
    [number] = [i + 1 for i, line in enumerate(lines) if re.search(rf"mark: {name}( \*/)?$", line)]
    return number


def build_id(program):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]


def section(program, name):
    """A section's address, file offset and size."""
    listing = run("readelf", "-SW", program).stdout
    row = re.search(rf"\] {re.escape(name)} +\S+ +(\w+) (\w+) (\w+)", listing)
    return tuple(int(number, 16) for number in row.groups())
