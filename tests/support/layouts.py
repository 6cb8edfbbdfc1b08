"""Building corpus/layouts, rearranging its debug information, and asking symd about it."""
import functools
import json
import re
import shutil
import struct
import tempfile
from pathlib import Path

from support import CORPUS
from support.corpus import as_lines, build_id, section
from support.process import run

SOURCES = CORPUS / "layouts"
UNITS = ("main", "audit")


def compile_units(folder, *flags, compiler="g++"):
    folder.mkdir(parents=True, exist_ok=True)
    run(compiler, "-O2", "-g", "-fno-exceptions", f"-fdebug-prefix-map={SOURCES}=/src", *flags,
        "-c", *(SOURCES / f"{unit}.cc" for unit in UNITS), cwd=folder)
    return [folder / f"{unit}.o" for unit in UNITS]


def build(folder, *flags, compiler="g++", build_id="sha1"):
    """The C++ program, as FOLDER/app. It needs no C++ library, so gcc links it."""
    objects = compile_units(folder, *flags, compiler=compiler)
    run("gcc", *objects, f"-Wl,--build-id={build_id}", "-o", folder / "app")
    for path in objects:
        path.unlink()
    return folder / "app"


@functools.cache
def _scratch():
    return tempfile.TemporaryDirectory(prefix="symd-layouts-")


@functools.cache
def _built_once(seed):
    return build(Path(_scratch().name) / str(seed), f"-DSEED={seed}")


def program(path, seed=1):
    """A copy of a plain build. Each seed has its own build-id."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(_built_once(seed), path))


def build_rust(folder, *flags):
    """The Rust program in cargo's layout, as FOLDER/app with the rest in FOLDER/deps."""
    deps = folder / "deps"
    deps.mkdir(parents=True)
    rustc = ["rustc", "--edition=2021", "-O", "-g", f"--remap-path-prefix={SOURCES}=/src", *flags]
    run(*rustc, "--crate-type=rlib", SOURCES / "tally.rs", "--out-dir", deps, cwd=folder)
    run(*rustc, "--crate-name=app", "-Cextra-filename=-1f3a", "-Clink-arg=-Wl,--build-id",
        "--extern", f"tally={deps}/libtally.rlib", SOURCES / "main.rs", "--out-dir", deps,
        cwd=folder)
    for suffix in ("", ".dwp"):
        if (deps / f"app-1f3a{suffix}").exists():
            (folder / f"app{suffix}").hardlink_to(deps / f"app-1f3a{suffix}")
    return folder / "app"


def separate(app, debug, link=False):
    """Moves the symbols and DWARF of `app` to the file `debug`."""
    debug.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", app, debug)
    run("objcopy", "--strip-all", *[f"--add-gnu-debuglink={debug}"] * link, app)
    return debug


def functions(path):
    """The address and size of each function, by its mangled name."""
    rows = (line.split() for line in run("nm", "-S", "--defined-only", path).stdout.splitlines())
    return {row[3]: (int(row[0], 16), int(row[1], 16))
            for row in rows if len(row) == 4 and row[2] in "tT"}


def code_addresses(path, pattern="main|ledger"):
    return [address for name, (start, size) in sorted(functions(path).items())
            if re.search(pattern, name) for address in range(start, start + size)]


def parse_frames(output):
    return [json.loads(line)["frames"] for line in output.splitlines()]


def chains(symd, module, addresses, *flags, **options):
    """Every field of every frame, from a lookup that must pass without a warning."""
    return parse_frames(symd("lookup", "--json", *flags, module, stdin=as_lines(addresses),
                             **options))


class Reference:
    """What a plain build answers at every address of its own code."""

    def __init__(self, symd, app, pattern="main|ledger"):
        self.symd = symd
        self.id = build_id(app)
        self.addresses = code_addresses(app, pattern)
        self.chains = chains(symd, app, self.addresses)
        assert max(map(len, self.chains)) >= 4, "the program should have deep inline chains"

    def check(self, module, *flags, **options):
        assert chains(self.symd, module, self.addresses, *flags, **options) == self.chains

    def ask(self, module, *flags, **options):
        """The chains and the warnings, where something is expected to be amiss."""
        result = self.symd.run("lookup", "--json", *flags, module,
                               stdin=as_lines(self.addresses), **options)
        return parse_frames(result.stdout), result.stderr


def has_lines(answers):
    return any(frame["line"] for chain in answers for frame in chain)


def entries(symd):
    """`symd cache list`, by build-id."""
    return {entry["build_id"]: entry for entry in json.loads(symd("cache", "list", "--json"))}


def damage_dwarf(path):
    """Overwrites the entries that follow the first unit's root."""
    _, offset, _ = section(path, ".debug_info")
    with open(path, "r+b") as file:
        file.seek(offset + 60)
        file.write(b"\xff" * 200)


def with_compressed(program, name, method, pack):
    """The program, with `pack(bytes)` of a section, a size and a stream, moved to its end."""
    _, start, size = section(program, name)
    image = bytearray(program.read_bytes())
    plain_size, stream = pack(bytes(image[start:start + size]))
    packed = struct.pack("<IIQQ", method, 0, plain_size, 1) + stream  # Elf64_Chdr
    header = image.rindex(struct.pack("<QQQ", 0, start, size)) - 8  # flags, address, offset, size
    struct.pack_into("<QQQQ", image, header, 0x800, 0, len(image), len(packed))  # SHF_COMPRESSED
    return image + packed
