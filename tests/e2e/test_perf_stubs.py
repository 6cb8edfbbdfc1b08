"""Stacks through code that has no unwind tables, or no section headers to find them by."""
import errno
import re

import pytest

from support import corpus
from support import perf_data as data
from support.perf_data import Recording, parse_folded
from support.process import run
from support.recording import code_segment_of

BASE, STACK, JUNK = 0x5555_0000_0000, 0x7fff_f000_0000, 7
DUMPS = data.USUAL | data.REGS_USER | data.STACK_USER
SOURCE = "int tiny(int); int loop(int n) { return tiny(n) + 1; }"


def instructions(library, *selection):
    listing = run("llvm-objdump-19", "-d", "--no-show-raw-insn", *selection, library).stdout
    return [(BASE + int(address, 16), name)
            for address, name in re.findall(r"^ *(\w+):\s+(\w+)", listing, re.M)]


class Caller:
    """A library whose `loop` calls through a stub, and a recording of it that never ran."""

    def __init__(self, folder, machine, *flags, source=SOURCE):
        self.library, self.is_x86 = folder / "caller.so", machine == "x86_64"
        run("clang", f"--target={machine}-linux-gnu", "-O2", "-fPIC", "-shared", "-nostdlib",
            "-fasynchronous-unwind-tables", "-fuse-ld=lld", "-Wl,--build-id", *flags, "-xc", "-",
            "-o", self.library, stdin=source)
        code = instructions(self.library, "--disassemble-symbols=loop")
        [self.after_call] = [code[i + 1][0] for i, (_, name) in enumerate(code)
                             if name in ("callq", "bl")]
        # x86-64 has ax, bp, sp and ip; AArch64 has x0, x30, sp and pc.
        self.recording = Recording(fields=DUMPS, machine=machine,
                                   user_registers=1 | 7 << (6 if self.is_x86 else 30))
        self.recording.comm("app")
        offset, address, size = code_segment_of(self.library)
        self.recording.mmap(self.library, BASE + address, size + 4096, offset,
                            build_id=corpus.build_id(self.library))

    def dump(self, address, pushed_words, result=0):
        """The frame of `loop` is all zeros, so it is the outermost."""
        stack = [JUNK] * pushed_words + [self.after_call] * self.is_x86 + [0] * 4
        self.recording.sample(address, tail=self.recording.words(
            2, result, JUNK if self.is_x86 else self.after_call, STACK, address,
            8 * len(stack), *stack, 8 * len(stack)))

    def stacks(self, symd, folder):
        """The same from the library as from a pack without it."""
        path = self.recording.save(folder / "perf.data")
        direct = symd.run("perf", "-f", "folded", path).stdout
        symd.run("pack", path, "-o", folder / "pack")
        self.library.unlink()
        assert symd.run("perf", "-f", "folded", folder / "pack").stdout == direct
        return parse_folded(direct)


# The words on the stack at each instruction of the PLT's header, then of its one stub.
@pytest.mark.parametrize("machine, flags, depths", [
    ("x86_64", [], [1, 2, 0, 0, 1]),
    ("x86_64", ["-fcf-protection"], [1, 2, 0, 0, 1, 0, 0]),
    ("aarch64", [], [0, 2, 2, 2, 2, 0, 0, 0, 0]),
])
def test_every_instruction_of_a_stub_leads_to_its_caller(symd, tmp_path, machine, flags, depths):
    caller = Caller(tmp_path, machine, *flags)
    code = [address for address, name in instructions(caller.library, "-j.plt", "-j.plt.sec")
            if not name.startswith("nop")]
    for address, depth in zip(code, depths, strict=True):
        caller.dump(address, depth)
    folded = caller.stacks(symd, tmp_path)
    assert all(re.fullmatch(r"app;loop;[^;]+", stack) for stack in folded), folded
    assert sum(folded.values()) == len(depths) and "app;loop;tiny@plt" in folded


@pytest.mark.parametrize("call, result, stack, is_whole", [
    ("syscall", 2**64 - errno.ENOSYS, "app;loop;spawn", True),  # still in the kernel
    ("syscall", 4711, "app;loop;spawn", True),
    ("syscall", 0, "app;spawn", True),  # the new thread
    ("xor %eax, %eax", 4711, "app;spawn", False),
])
def test_the_gap_that_glibc_leaves_in_clone(symd, tmp_path, call, result, stack, is_whole):
    code = (".type spawn, @function; spawn: .cfi_startproc; push %rbx; .cfi_def_cfa_offset 16;"
            f"mov $56, %eax; .cfi_endproc; {call}; pop %rbx; ret; .size spawn, . - spawn")
    caller = Caller(tmp_path, "x86_64", source=f'{SOURCE} __asm__("{code}");')
    caller.dump(instructions(caller.library, "--disassemble-symbols=spawn")[3][0], 1, result)
    said = symd.run("perf", caller.recording.save(tmp_path / "perf.data")).stderr
    assert caller.stacks(symd, tmp_path) == {stack: 1} and ("end early" not in said) == is_whole


def test_a_library_without_section_headers(symd, tmp_path):
    caller = Caller(tmp_path, "x86_64")
    start = instructions(caller.library, "--disassemble-symbols=loop")[0][0]
    stub = instructions(caller.library, "-j.plt")[3][0]
    run("llvm-objcopy-19", "--strip-sections", caller.library)
    caller.dump(start, 0)
    caller.dump(caller.after_call, 1)
    caller.dump(stub, 0)
    folded = caller.stacks(symd, tmp_path)
    assert folded.pop("app;loop;loop") == 2
    assert [stack.split(";")[:2] for stack in folded] == [["app", "loop"]]
