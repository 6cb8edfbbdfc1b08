"""Each target's first inputs, made from corpus/. A function may also put files in the folder."""
import json
import lzma
import random
import re
import shutil
import zlib

from fuzz.profile_seeds import add_to_cache, core_file, heap_dump, pprof
from support import CORPUS, ROOT, corpus, layouts, traces
from support import perf_data as data
from support.arm import STACK, Arm
from support.jitdump import Jitdump
from support.process import run
from support.schedule import Schedule
from support.service import symbolize


def names(variant, prefix, unit_test):
    """A program's symbols, and those of a unit test, which cover the grammar."""
    listing = run("nm", corpus.build(variant)).stdout
    listing += (ROOT / "tests/unit" / unit_test).read_text()
    found = sorted(set(re.findall(f'[ "]{prefix}([^\\s"]+)', listing)))
    return [bytes([number % 16]) + name.encode() for number, name in enumerate(found)]


def rust_v0(_):
    return names("rust-v0", "_R", "test_demangle.c")


def rust_legacy(_):
    return names("rust-legacy", "_ZN", "test_demangle.c")


def itanium(_):
    return names("gxx-dwarf5", "_Z", "itanium_names.h")


def inflate(_):
    """Many small blocks. After zeros a draft is right at once; after repeats, it never is."""
    noise = random.Random(1).choices(range(16), k=8000)
    seeds = []
    for filler in (bytes(4000), bytes(noise[:40]) * 100):
        plain = b"".join(bytes(noise[at:at + 100]) + filler for at in range(0, len(noise), 100))
        deflater = zlib.compressobj(wbits=-15, memLevel=1)
        stream = deflater.compress(plain) + deflater.flush()
        seeds += [bytes([pieces]) + stream for pieces in (2, 3, 7)]
    return seeds


def dwarf(folder):
    objects = layouts.compile_units(folder / "units", "-gsplit-dwarf", compiler="clang++")
    run("gcc", *objects, "-o", folder / "split")
    run("llvm-dwp-19", *(path.with_suffix(".dwo") for path in objects), "-o", folder / "split.dwp")
    files = [folder / "split.dwp", objects[0], *map(corpus.build, (
        "gcc-dwarf2", "gcc-dwarf5", "gcc-dwarf64", "clang-dwarf4", "clang-dwarf5", "clang-i386",
        "clang-aarch64", "clang-powerpc-big-endian", "clang-riscv64", "clangxx-line-tables",
        "twins-folded-lld"))]
    for method in ("zlib", "zstd"):
        files.append(folder / method)
        run("objcopy", f"--compress-debug-sections={method}", corpus.build("gcc-dwarf4"), files[-1])
    files += [folder / "lto", folder / "mini"]
    run("gcc", "-O2", "-g", "-flto", *(CORPUS / "c").glob("*.c"), "-o", folder / "lto")
    (folder / "xz").write_bytes(lzma.compress(corpus.build("twins").read_bytes(), preset=0))
    run("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={folder / 'xz'}",
        corpus.build("twins"), folder / "mini")
    seeds = [path.read_bytes() for path in files]
    shutil.rmtree(folder / "units")
    return seeds


def index(folder):
    """The target writes its own seed."""
    shutil.copy(corpus.build("gcc-dwarf5"), folder / "program")
    return []


def busy_recording(folder, **options):
    recording = data.Recording(events=("cycles", "dummy"), **options)
    (main, leaf), _ = data.named_code(recording, folder, "main", "_ZN3app4leafEv")
    recording.kernel_mmap("[kernel.kallsyms]_text", 2**63, 1 << 20, 2**63)
    recording.kernel_mmap("/lib/modules/disk.ko", 2**63 + (1 << 20), 4096)
    recording.kernel_symbol("bpf_prog", 2**63 + (1 << 21), 0x100)
    recording.mmap("[vdso]", 0x9000, 0x1000)
    recording.mmap("/bin/callers", 0x501000, 0x1000, 0x1000)
    recording.list_build_id("/bin/callers", corpus.build_id(corpus.build("callers")))
    recording.fork(2, 1)
    recording.end_round()
    for pid in (1, 2):
        recording.sample(leaf, main, 0x501100, 0x9010, pid=pid)
        recording.sample(0x501200, 0x501300, 0x501080, pid=pid, event=1)
        recording.sample(data.IN_KERNEL, 2**63 + (1 << 21), 2**63 + (1 << 20), 2**63, data.DEFERRED,
                         7, pid=pid, mode=data.KERNEL)
        recording.note(22, recording.words(7, 2, data.IN_USER, main), pid=pid)
        recording.comm("other", pid, is_exec=True)
    recording.note(2, recording.words(100, 3))  # lost samples
    return recording


def waiting_recording(folder, padding):
    """The target picks its mode of waits by the size."""
    (folder / "waits").mkdir(exist_ok=True)
    schedule = Schedule(folder / "waits", ["main", "read"],
                        events=("cpu-clock", "context-switches", "offcpu-time"))
    schedule.raw(200, bytes(8 * padding))
    schedule.run("main", 0, 3)
    schedule.wait("main;read", 3, 20)
    schedule.wait(None, 1, 9, tid=2, is_preempted=True)
    schedule.wait("main", 12, None, tid=2)
    schedule.end(30, tid=1)
    schedule.inputs()
    return schedule


def perf_data(folder):
    add_to_cache(folder, "callers", "arm-eh-frame", "arm-debug-frame")
    recordings = [busy_recording(folder), busy_recording(folder, order=">"),
                  busy_recording(folder, fields=data.USUAL | data.IDENTIFIER | data.CPU)]
    for kind in (81, 83):
        recordings.append(busy_recording(folder))
        recordings[-1].compress(kind, piece=200)
    for variant in ("arm-eh-frame", "arm-debug-frame"):
        arm = Arm(variant, "/bin/arm", fields=data.USUAL | data.REGS_USER | data.STACK_USER)
        arm.dump_in_leaf()
        arm.dump(arm.framed, arm.after_framed, STACK, [0, arm.in_start])
        arm.recording.sample(arm.in_leaf, arm.after_framed, tail=bytes(16))
        recordings.append(arm.recording)
    recordings += [waiting_recording(folder, padding) for padding in range(4)]
    return [form for recording in recordings for form in (recording.as_file(), recording.as_pipe())]


def log(folder):
    add_to_cache(folder, "maze")
    program, stopped = corpus.build("maze"), traces.printed("maze", "signal", 3)
    texts = [stopped, traces.printed("maze", "bare", 3), "Stack backtrace:\n   0: <unknown>\n",
             "#0  0x0000555555555467 in ?? () from /lib/a.so\n#1  <signal handler called>\n",
             *traces.forms(program, *traces.stopped_stack(stopped)).values()]
    texts += [wrap(texts[1]) for wrap in traces.WRAPPINGS.values()]
    return [bytes([number]) + text.encode() for number, text in enumerate(texts)]


def jitdump(folder):
    for name in "timed", "untimed":
        recording = data.Recording(is_monotonic=name == "timed")
        recording.mmap("/jit-1.dump", 0x1000, 0x1000)
        for address in 0x10004, 0x10024, 0x10044:
            recording.mmap("//anon", 0x10000, 0x1000)
            recording.sample(address, 0x10020)
        recording.save(folder / f"{name}.data")
    seeds = []
    for options in {}, {"order": ">"}, {"padding": 0xdeadbeef}:
        dump = Jitdump(**options)
        first = dump.load(10**9, 0x10000, 0x20, "first", [(0x40, 1, "a.js"), (0x48, 2, "\xff")])
        dump.move(10**9 + 3500, first, 0x10000, 0x10020, 0x20)
        dump.load(10**9 + 5500, 0x10010, 0x40, "second")
        seeds += [dump.data, dump.data + b"\0"]
    return seeds


def request(folder):
    add_to_cache(folder, "gxx-dwarf5")
    program = corpus.build("gxx-dwarf5")
    build_id, addresses = corpus.build_id(program), corpus.code_addresses(program)[:3]
    start = bytes.fromhex(build_id).ljust(16, b"\0")
    debug_id = (start[3::-1] + start[5:3:-1] + start[7:5:-1] + start[8:16]).hex().upper() + "0"
    job = {"memoryMap": [["program", debug_id]], "stacks": [[[0, addresses[0]], [-1, 5]]]}
    requests = [
        symbolize(build_id, addresses, id=[1, {"a": "é"}], names="short"),
        symbolize(build_id, addresses, id=1.5, file_offsets=True, return_addresses=False),
        symbolize(program, addresses), {"op": "symbolize", "module": {"path": [47, 255]}},
        {"op": "demangle", "symbols": ["_ZN1a1bE", "_RNvC1a1b", "\n"], "names": "raw"},
        {"op": "stacks", "stacks": [list(map(hex, addresses)), [], [1]], "return_addresses": True,
         "mappings": [{"build_id": build_id, "start": "0x0", "end": "0x9000", "offset": 0}]},
        {"op": "missing"}, {"op": "stats", "id": "\u2028"}, job, {"jobs": [job, job], "version": 5}]
    routes = [f"{build_id}/{what}" for what in (
        "executable", "debuginfo", "section/.text", "source/a.c", "dwp", "id")]
    others = ["gzip;q=0.5, zstd", "symd (via 0123abcd)", "# ci\r\nsecret publish,download\n",
              f"symd sources 1 {build_id}\n2 /b.c\nb\n3 /a.c\nabcend 0\n"]
    return [text.encode() for text in [*map(json.dumps, requests), *routes, *others]]


TARGETS = {make.__name__: make for make in (
    rust_v0, rust_legacy, itanium, perf_data, request, log, inflate, dwarf, index,
    heap_dump, pprof, core_file, jitdump)}
