"""The limits of docs/limits.md: each is refused clearly, in little memory and processor time."""
import contextlib
import gzip
import json
import lzma
import resource
import shutil
import struct
import tarfile
import zlib

import pytest

from support import BUILD, corpus, pack
from support import perf_data as data
from support.perf_data import Recording
from support.process import Symd, run
from support.service import fetch, serving

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30


class Capped(Symd):
    """The release build, since a sanitizer cannot start under a cap on address space."""

    def run(self, *arguments, memory=400 * MIB, **options):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
            resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

        return super().run(*arguments, preexec_fn=cap, env={"SYMD_THREADS": 1}, **options)

    def refusal(self, *arguments, **options):
        return self.run(*arguments, status=1, **options).stderr


@pytest.fixture
def symd(tmp_path):
    return Capped(BUILD / "release/symd/cli/symd", tmp_path)


def sparse_file(path, size, start=b""):
    with open(path, "wb") as file:
        file.write(start)
        file.truncate(size)
    return path


def base_62(number):
    digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
    return (base_62(number // 62) if number >= 62 else "") + digits[number % 62]


def doubling_rust_name(levels):
    """Each tuple holds the one before it twice."""
    name, last = "INvC1a1fTuuE", 8
    for _ in range(levels):
        name, last = name + "T" + f"B{base_62(last - 1)}_" * 2 + "E", len(name)
    return f"_R{name}E"


def doubling_cxx_name(levels):
    return "_Z1f1AIiE" + "".join(f"S_IS{n}_S{n}_E" for n in "0123456789ABCDEFGHIJKLMNOP"[:levels])


@pytest.mark.parametrize("make, within, past", [
    (lambda size: f"_Z{size - 9}" + "a" * (size - 9), 2 * MIB, 2 * MIB + 1),
    (lambda depth: "_RINvC1a1f" + "R" * depth + "uE", 1000, 1025),
    (lambda depth: "_Z1f" + "P" * depth + "i", 1000, 8193),
    (doubling_rust_name, 12, 60),
    (doubling_cxx_name, 12, 26),
], ids=["length", "rust-depth", "cxx-depth", "rust-growth", "cxx-growth"])
def test_names(symd, make, within, past):
    assert not symd("demangle", stdin=make(within)).startswith("_")
    assert symd("demangle", stdin=make(past)) == make(past)


@pytest.mark.parametrize("command", [["lookup"], ["addr2line", "-e"], ["llvm-symbolizer", "-e"]])
def test_a_line(symd, command):
    program = corpus.build("gcc-dwarf5")
    longest = "probe".ljust(MIB) + "\n"
    result = symd.run(*command, program, stdin=longest + " " + longest, status=1)
    assert "chain.c" in result.stdout and "line 2 is longer than the limit" in result.stderr


def test_files_of_arguments(symd, tmp_path):
    assert "limit of 64 MiB" in symd.refusal("c++filt", "@/dev/zero")
    (tmp_path / "loop").write_text("@loop")
    assert "more than 2000 @files" in symd.refusal("c++filt", "@loop", cwd=tmp_path)


def assembled(folder, abbreviations="", entries="", more=""):
    """A library with the function `f`. Abbreviation 2 is a function with children."""
    run("gcc", "-shared", "-nostdlib", "-Wl,--build-id", "-xassembler", "-", "-o", folder / "lib",
        stdin=f"""
        .text; .globl f; .type f, @function
        .file 1 "a.c"; .loc 1 1
        f: .Lf: nop; ret; .size f, 2
        .section .debug_abbrev
        .byte 1, 0x11, 1, 0x11, 0x01, 0x12, 0x0b, 0x10, 0x17, 0, 0  # unit: low, high, lines
        .byte 2, 0x2e, 1, 0x03, 0x08, 0x11, 0x01, 0x12, 0x0b, 0, 0  # function: name, low, high
        {abbreviations}
        .byte 0
        .section .debug_info
        .Lunit: .long .Lend - .Lunit - 4; .short 4; .long 0; .byte 8
        .byte 1; .quad .Lf; .byte 2; .long 0
        {entries}
        .byte 0
        .Lend:
        {more}
        """)
    return folder / "lib"


FUNCTION = '.byte 2; .asciz "described"; .quad .Lf; .byte 2\n'


def test_attributes(symd, tmp_path):
    def with_flags(count):
        return assembled(tmp_path, ".byte 3, 0x34, 0" + ", 0x3f, 0x19" * count + ", 0, 0",
                         FUNCTION + ".byte 3, 0")

    assert "0x" in symd("lookup", with_flags(255), "f")
    assert "limit of 255 attributes" in symd.refusal("lookup", with_flags(256), "f")


def test_references(symd, tmp_path):
    def with_links(count):
        link = ".long . + 4 - .Lunit\n"
        return assembled(
            tmp_path, """.byte 3, 0x2e, 0, 0x11, 0x01, 0x12, 0x0b, 0x31, 0x13, 0, 0
                         .byte 4, 0x2e, 0, 0x31, 0x13, 0, 0  # only an abstract_origin
                         .byte 5, 0x2e, 0, 0x6e, 0x08, 0, 0  # only a linkage_name""",
            f".byte 3; .quad .Lf; .byte 2; {link}" + f".byte 4; {link}" * (count - 1) +
            '.byte 5; .asciz "far_away"')

    assert "far_away" in symd("lookup", with_links(16), "f")
    assert "limit of 16 references" in symd.refusal("lookup", with_links(17), "f")


def test_depth_of_inlined_calls(symd, tmp_path):
    depth = 50_000
    library = assembled(
        tmp_path, ".byte 3, 0x1d, 1, 0x03, 0x08, 0x11, 0x01, 0x12, 0x0b, 0, 0",
        f'{FUNCTION} .rept {depth}; .byte 3; .asciz "in"; .quad .Lf; .byte 2; .endr\n'
        f".zero {depth + 1}")
    decoded = symd("lookup", "--json", library, "f")
    assert len(json.loads(decoded)["frames"]) == depth + 1
    assert "limit of 2000 levels" in symd.refusal("verify", library)
    symd("cache", "add", library)
    assert symd("lookup", "--json", library, "f") == decoded


def test_code_in_an_index(symd, tmp_path):
    library = assembled(tmp_path, more=f'.section .vast, "ax", @nobits; .zero {5 * GIB}')
    assert "4 GiB of code" in symd.refusal("cache", "add", library)
    assert "  f" in symd("lookup", library, "f")


def test_build_ids(symd, tmp_path):
    for size, status in (2, 0), (63, 0), (1, 1), (64, 1):
        run("gcc", "-shared", "-nostdlib", f"-Wl,--build-id=0x{'ab' * size}", "-xassembler", "-",
            "-o", tmp_path / "lib")
        result = symd.run("cache", "add", tmp_path / "lib", status=status)
        assert "no build-id" in result.stderr if status else "ab" * size in result.stdout


def test_an_inflated_section(symd, tmp_path):
    """The header claims a size that its stream is long enough to have."""
    header = tmp_path / "header"
    sparse_file(header, MIB, struct.pack("<IIQQ", 2, 0, 16 * GIB + 1, 1))
    library = assembled(tmp_path, entries=FUNCTION, more=f'.section .debug_str; .incbin "{header}"')
    image = bytearray(library.read_bytes())
    _, offset, size = corpus.section(library, ".debug_str")
    flags = image.rindex(struct.pack("<QQ", offset, size)) - 16
    image[flags + 1] |= 0x08  # SHF_COMPRESSED
    library.write_bytes(image)
    assert "limit of 16 GiB" in symd.refusal("lookup", library, "f")


def test_mini_debug_info(symd, tmp_path):
    """An xz stream ends with an index, which gives its size. This one says 1 GiB and a byte."""
    def sealed(part):
        return part + struct.pack("<I", zlib.crc32(part))

    index = sealed(b"\0\1\x20\x81\x80\x80\x80\x04")
    footer = sealed(struct.pack("<I", len(index) // 4 - 1) + b"\0\4")
    (tmp_path / "xz").write_bytes(lzma.compress(b"")[:12] + bytes(32) + index + footer[6:] +
                                  footer[:6] + b"YZ")
    program = shutil.copy(corpus.build("twins"), tmp_path)
    run("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={tmp_path / 'xz'}", program)
    assert "limit of 1 GiB" in symd.refusal("lookup", program, "0x1040")


def test_archives(symd, tmp_path):
    def refusal(contents, *options):
        (tmp_path / "archive").write_bytes(contents)
        return symd.refusal("cache", "add", *options, tmp_path / "archive")

    vast = tarfile.TarInfo("vast")
    vast.size = 32 * GIB + 1
    assert "limit of 32 GiB" in refusal(vast.tobuf(tarfile.GNU_FORMAT) + bytes(KIB))
    members = gzip.compress(tarfile.TarInfo("empty").tobuf() * 2100) * 10_000
    assert "limit of 1.0 MiB" in refusal(members, "--max-unpacked=1M")
    layers = corpus.build("twins").read_bytes()
    for _ in range(12):
        layers = gzip.compress(layers)
    assert b"added" in symd("cache", "add", "-", stdin=layers)
    assert "more than 12 layers" in refusal(gzip.compress(layers))


def test_a_manifest(symd, tmp_path):
    vast = pack.save(tmp_path / "pack", {"manifest": b"symd pack 1\n".ljust(65 * MIB)})
    assert "64 MiB, the limit" in symd.refusal("perf", vast)


@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
def test_events(symd, tmp_path, form):
    def with_events(count):
        recording = Recording(["cycles"] * count, attribute_size=64)
        recording._features = dict  # a pipe's record has no room for so many names
        recording.sample(0x10, event=count - 1)
        (tmp_path / "perf.data").write_bytes(form(recording))
        return tmp_path / "perf.data"

    assert json.loads(symd.run("perf", "--stats", with_events(16384)).stdout)["complete"]
    assert "limit of 16384 events" in symd.refusal("perf", with_events(16385))


def test_a_section_of_a_recordings_header(symd, tmp_path):
    recording = Recording()
    recording.sample(0x10)
    image = bytearray(recording.as_file())
    struct.pack_into("<Q", image, recording.data_start + len(recording.records[0]) + 8, 65 * MIB)
    path = sparse_file(tmp_path / "perf.data", 66 * MIB, image)
    assert "limit of 64 MiB" in symd.refusal("perf", path)


def test_a_list_of_symbols(symd, tmp_path):
    recording = Recording()
    _, names = data.named_code(recording, tmp_path, "main")
    sparse_file(names, GIB + MIB, names.read_bytes())
    assert "1 GiB, the limit" in symd.refusal("perf", recording.save(tmp_path / "perf.data"), names)


def test_records_out_of_order(symd):
    recording = Recording()
    for _ in range(33 * 32):
        recording.note(55, bytes(32 * KIB))
    recording.sample(0x10)
    recording.comm("late", time=5)
    assert b"1 records were too far out" in symd.run("perf", stdin=recording.as_pipe()).stderr


def test_requests(symd):
    def demangle(count):
        return json.dumps({"op": "demangle", "symbols": [""] * count})

    def nested(depth):
        return '{"op":"stats","id":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"

    for within, past, words in [
            (demangle(1).ljust(4 * MIB), demangle(1).ljust(4 * MIB + 1), "4 MiB"),
            (demangle(100_000), demangle(100_001), "100000 symbols"),
            (nested(2048), nested(2049), "depth")]:
        refused, answered = symd("serve", "--stdio", stdin=f"{past}\n{within}\n").splitlines()
        assert words in json.loads(refused)["error"]["message"] and '"error":' not in answered


def test_modules_of_a_mozilla_request(symd):
    with serving([symd.program, "serve"], symd.env) as server:
        for count, status in (4096, 200), (4097, 413):
            job = {"memoryMap": [["a", "0"]] * count, "stacks": []}
            response, _ = fetch(server.port, "/symbolicate/v5", json.dumps(job).encode())
            assert response.status == status


def test_clients(symd):
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if most_files < 2100:
        pytest.skip("a process may not have 2,100 files open here")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with serving([symd.program, "serve"], symd.env) as server, contextlib.ExitStack() as stack:
        *_, last, extra = [stack.enter_context(server.connect()) for _ in range(2049)]
        assert extra.reply()["error"]["code"] == "limit"
        assert last.ask({"op": "stats"})["stats"]["clients"] == 2048


def test_the_path_of_a_socket(symd, tmp_path):
    assert "107" in symd.refusal("serve", "--socket", "s" * 108, cwd=tmp_path)
