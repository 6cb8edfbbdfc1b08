"""Cores from the kernel and from gdb, cores that we write, and gdb's reading of them."""
import json
import resource
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from support import CORPUS, corpus
from support.arm import BASE, STACK, Arm
from support.process import run
from support.recording import code_segment_of

GDB = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-iex", "set auto-load off"]

# Tail calls are gdb's inference from DWARF, and are on no stack.
LIST_FRAMES = """python
import json
stacks = {}
for thread in gdb.selected_inferior().threads():
    thread.switch()
    frame, frames = gdb.newest_frame(), stacks.setdefault(thread.ptid[1], [])
    while frame:
        if frame.type() != gdb.TAILCALL_FRAME:
            frames.append((frame.pc(), frame.name(), frame.find_sal().line))
        frame = frame.older()
print("STACKS", json.dumps(stacks))
"""


def build_faults(program, *flags):
    program.parent.mkdir(exist_ok=True)
    run("gcc", "-O2", "-g", "-pthread", "-Wl,--build-id", *flags, CORPUS / "crash/faults.c", "-o",
        program)
    return program


def kernel_core(core, *command):
    """Only where the kernel writes cores into the process's own folder."""
    pattern = Path("/proc/sys/kernel/core_pattern").read_text()
    limit = resource.getrlimit(resource.RLIMIT_CORE)[1]
    if pattern.startswith("|") or "/" in pattern or pattern.startswith("@") or limit == 0:
        pytest.skip(f"the kernel writes no core files here: core_pattern is {pattern.strip()}")
    folder = core.with_name(core.name + ".folder")
    folder.mkdir()
    subprocess.run(command, cwd=folder, timeout=60, capture_output=True,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (limit, limit)))
    [written] = folder.iterdir()
    return written.rename(core)


def emulated_core(core, program, *arguments):
    """qemu writes the AArch64 program's core itself, and then dies of the same signal."""
    if not shutil.which("qemu-aarch64"):
        pytest.skip("qemu-user is not installed")
    folder = core.with_name(core.name + ".folder")
    folder.mkdir()
    (folder / "core").mkdir()  # in the way of qemu's own, which is large
    run("prlimit", "--core=unlimited", "qemu-aarch64", "-s", "65536", program, *arguments,
        cwd=folder, status=None)
    [written] = folder.glob("qemu_*.core")
    return written.rename(core)


def gdb_core(core, *command):
    result = run(*GDB, "-iex", "set debug-file-directory /nowhere", "-ex", "run", "-ex",
                 f"gcore {core}", "--args", *command, status=None)
    if not core.exists():
        pytest.skip("gdb may not trace a process here: " + result.stderr)
    return core


def gdb_stacks(program, core):
    """By thread id, (address, function, line) for each frame. Libraries are left without lines."""
    listing = run(*GDB, "-iex", "set debug-file-directory /nowhere", "-ex",
                  "set backtrace past-main", "-ex", LIST_FRAMES, program, core).stdout
    stacks = json.loads(listing.partition("STACKS")[2])
    return {int(tid): [tuple(frame) for frame in frames] for tid, frames in stacks.items()}


def note(kind, content):
    header = struct.pack("<III8s", 5, len(content), kind, b"CORE")
    return header + content + bytes(-len(content) % 4)


def arm_thread(tid, signal, pc, sp, link=0, frame_pointer=0):
    status = struct.pack("<12xH18xI76x", signal, tid)
    return note(1, status + struct.pack("<232x4Q16x", frame_pointer, link, sp, pc))


def file_list(*mappings):
    """Each is (start, end, offset, path)."""
    return note(0x46494c45, struct.pack("<2Q", len(mappings), 1)
                + b"".join(struct.pack("<3Q", *mapping[:3]) for mapping in mappings)
                + b"".join(str(mapping[3]).encode() + b"\0" for mapping in mappings))


def core_file(notes, memory, machine=183):
    """`memory` has bytes by address."""
    offset = 64 + 56 * (1 + len(memory))
    headers = b""
    for kind, address, content in [(4, 0, notes), *((1, *part) for part in memory.items())]:
        headers += struct.pack("<II6Q", kind, 6, offset, address, 0, len(content), len(content), 1)
        offset += len(content)
    return (struct.pack("<7s9xHHI3QI6H", b"\x7fELF\2\1\1", 4, machine, 1, 0, 64, 0, 0, 64, 56,
                        1 + len(memory), 0, 0, 0) + headers + notes + b"".join(memory.values()))


def arm_core(lists_files):
    """One thread is under a signed return address, and another has called a null pointer."""
    arm, program = Arm(), corpus.build("arm-eh-frame")
    offset, address, size = code_segment_of(program)
    notes = (arm_thread(8, 11, arm.in_leaf, STACK, arm.in_signed, STACK + 80)
             + arm_thread(7, 11, 0, STACK + 32, arm.after_pointer, STACK + 80))
    if lists_files:
        notes += file_list((BASE, BASE + 4096, 0, "/bin/arm (deleted)"),
                           (BASE + address, BASE + address + size, offset, "/bin/arm (deleted)"))
    stack = struct.pack("<12Q", arm.after_signed | 0x2b << 48, *[7] * 9, 0, arm.in_start)
    return core_file(notes, {BASE: program.read_bytes()[:4096], STACK: stack})
