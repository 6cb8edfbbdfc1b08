"""Functions in x86 assembly that a leaf without a frame hides, and samples in that leaf."""
from support import corpus
from support.chain import BASE
from support.perf_data import Recording
from support.process import run
from support.recording import code_segment_of

LEAF_SIZE = 1500


def long_function(name, padding, jump):
    """It gives up its frame, and runs on for so many bytes before the jump, and after it."""
    return f"""
    {name}: .cfi_startproc
        push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16
        mov %rsp, %rbp; .cfi_def_cfa_register %rbp
        call leaf
        pop %rbp; .cfi_def_cfa %rsp, 8
        .fill {padding}, 1, 0x90; {jump}; .fill {padding}, 1, 0x90
        ret; .cfi_endproc; .size {name}, . - {name}
    next_to_{name}: .cfi_startproc
        call {name}
        ret; .cfi_endproc; .size next_to_{name}, . - next_to_{name}"""


class Hidden:
    """`cases` has a padding and a jump for each name. After the leaf come bytes of no function."""

    def __init__(self, folder, cases, *flags):
        source = f"""leaf: .cfi_startproc; .fill {LEAF_SIZE}, 1, 0x90; ret; .cfi_endproc
            .size leaf, . - leaf
            nop""" + "".join(long_function(name, padding, jump.format(name=name))
                             for name, (padding, jump) in cases.items())
        self.library = folder / "long.so"
        run("clang", "--target=x86_64-linux-gnu", "-shared", "-nostdlib", "-fuse-ld=lld", *flags,
            "-Wl,--build-id", "-xassembler", "-", "-o", self.library, stdin=source)
        self.symbols, self.recording = corpus.symbols(self.library), Recording(machine="x86_64")
        offset, address, size = code_segment_of(self.library)
        self.recording.comm("app")
        self.recording.mmap(self.library, BASE + address, size, offset,
                            build_id=corpus.build_id(self.library))

    def sample(self, name, offset=0):
        self.recording.sample(BASE + self.symbols["leaf"][0] + offset,
                              BASE + self.symbols[f"next_to_{name}"][0] + 5)


def many_suspects(folder):
    """Enough to be judged on a thread of their own. Only `plain` can be proven."""
    hidden = Hidden(folder, {"plain": (1, ""), "jumping": (1, "jmp *%rax")}, "-g")
    for offset in range(LEAF_SIZE):
        hidden.sample("plain", offset)
        hidden.sample("jumping", offset)
    return hidden
