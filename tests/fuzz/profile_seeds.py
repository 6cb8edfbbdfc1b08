"""Heap dumps, pprof files and cores, as first inputs."""
import struct

from support import BUILD, corpus, cores, heaps
from support.pprof_file import PprofFile, bare_profile, field, message
from support.process import run


def add_to_cache(folder, *variants):
    run(BUILD / "release/symd/cli/symd", "cache", "add", *map(corpus.build, variants),
        env={"SYMD_CACHE": folder / "cache"})


def heap_dump(folder):
    program = corpus.build("churn")
    add_to_cache(folder, "churn")
    dumps = [heaps.jemalloc_dump(program, folder / "jemalloc", lg_sample=12),
             heaps.tcmalloc_dump(program, folder / "tcmalloc"),
             heaps.processor_profile(program, folder / "processor", 20)]
    named = (b"--- symbol\nbinary=app\n0x10 push--operator--\n0x1f main\n---\n--- heap\n"
             b"heap_v2/64\n  t1: 1: 8 [0: 0] worker\n@ 0x10 0x20\n  t*: 1: 8 [0: 0]\n")
    return [named, *(dump.read_bytes() for dump in dumps)]


def typed_profile():
    """Its frames are those of containers, in each of the ways that names are spelled."""
    profile = PprofFile([("inuse_space", "bytes")])

    def frame(name, file, linkage_name=""):
        function = profile.record(5, *map(profile.string, (name, linkage_name, file)))
        return profile.record(4, tail=field(4, message(function, 1)))

    source = "/rustc/1/library/alloc/src/"
    room = frame("alloc", source + "alloc.rs")
    buffer = frame("grow_one<u8, alloc::alloc::Global>", source + "raw_vec/mod.rs")
    for stack in ([buffer, frame("alloc::vec::Vec<T,A>::push<(u8, fn() -> a::B), A>",
                                 source + "vec/mod.rs"), frame("clone", source + "string.rs")],
                  [frame("<alloc::boxed::Box<f::{closure#0}>>::new", source + "boxed.rs", "_R")]):
        profile.sample([room, *stack], [64], thread="worker", tid=2)
    return profile


def pprof(folder):
    program = corpus.build("clang-dwarf5")
    add_to_cache(folder, "clang-dwarf5")
    return [typed_profile().encode(), bare_profile(program, count=6, packed=False).encode(True),
            *(bare_profile(program, style, 6).encode() for style in ("jemalloc_pprof", "parca"))]


def x86_core(program):
    """As from an emulator, it lists no files."""
    base, stack = 0x5555_0000_0000, 0x7000
    main = base + corpus.symbols(program)["main"][0]
    status = struct.pack("<12xH18xI76x128xQ16xQ64x", 11, 8, main, stack)
    notes = (cores.note(1, status) + cores.note(3, struct.pack("<24xI12x16s80s", 8, b"a", b"a b"))
             + cores.note(0x53494749, struct.pack("<3i4xQ104x", 11, 0, 1, 16))
             + cores.note(6, struct.pack("<6Q", 9, main, 31, stack + 8, 33, base)))
    memory = {stack: struct.pack("<Q56s", main + 9, b"/app"), base: program.read_bytes()[:4096],
              base + 4096: bytes(4096)}
    return cores.core_file(notes, memory, machine=62)


def core_file(folder):
    add_to_cache(folder, "gcc-dwarf5", "arm-eh-frame")
    return [cores.arm_core(True), cores.arm_core(False), x86_core(corpus.build("gcc-dwarf5"))]
