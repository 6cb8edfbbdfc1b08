"""Writes recordings of an AArch64 program that never ran."""
from support import corpus
from support import perf_data as data
from support.perf_data import Recording
from support.process import run
from support.recording import code_segment_of

BASE, STACK = 0xaaaa_0000_0000, 0xffff_f000_0000
ARM_REGISTERS = 2**33 - 1


class Arm:
    """A recording of corpus/perf/arm.S. Its labels are attributes, with their addresses."""

    def __init__(self, variant="arm-eh-frame", program=None, **options):
        built = corpus.build(variant)
        self.recording = Recording(user_registers=ARM_REGISTERS, **options)
        self.recording.comm("app")
        offset, address, size = code_segment_of(built)
        self.recording.mmap(program or built, BASE + address, size + 4, offset,
                            build_id=corpus.build_id(built))
        for row in run("llvm-nm-19", "--special-syms", built).stdout.splitlines():
            setattr(self, row.split()[-1].removeprefix("$x."), BASE + int(row.split()[0], 16))

    def dump(self, pc, link, frame, stack, *, filled=None, abi=2, chain=None, mode=data.USER):
        registers = self.recording.words(abi, *[0] * 29, frame, link, STACK, pc)
        size = 8 * len(stack)
        self.recording.sample(*chain or [pc], mode=mode, tail=registers + self.recording.words(
            size, *stack, size if filled is None else filled))

    def dump_in_leaf(self, spare_words=0, **options):
        """start, main with 48 bytes of its own, signed, leaf."""
        stack = [self.after_signed | 0x2b << 48, *[7] * 9, 0, self.in_start, *[7] * spare_words]
        self.dump(self.in_leaf, self.in_signed, STACK + 80, stack, **options)
