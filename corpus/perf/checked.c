/* A function that exists only inlined, twice, with a check that can fail. It never runs. */
volatile int sink;
int table[64];

__attribute__((noinline, noreturn)) void __assert_fail(unsigned index)
{
    for (;;)
        sink = (int)index;
}

static inline __attribute__((always_inline)) int pick(unsigned index)
{
    if (index >= 64)
        __assert_fail(index);
    return table[index];
}

__attribute__((noinline)) static void note(int value)
{
    if (value)
        sink = value;
}

__attribute__((noinline)) void twice(unsigned first, unsigned second)
{
    note(pick(first));
    note(pick(second));
    sink = 0;
}

#ifdef __x86_64__
/* Of every form of address and immediate; capstone 4 knows only some. */
__attribute__((noinline, target("avx512bw,avx512vl,avx512vbmi2,gfni"))) void vectors(void)
{
    __asm__ volatile("kmovd %k1, %eax; vpcmpb $4, 0x40(%rdi,%rsi), %ymm16, %k1\n"
                     "vpternlogd $0xde, 0x1234(%rdi), %ymm17, %ymm18; kortestd %k0, %k1\n"
                     "vptestnmb (%rsp), %ymm17, %k2; vpshldw $3, 64(%rip), %zmm1, %zmm2\n"
                     "vpshufd $1, 8(,%rax,4), %ymm19; vaddps %zmm1, %zmm2, %zmm3\n"
                     "vgf2p8mulb %xmm1, %xmm2, %xmm3; vzeroupper");
}
#endif

void start(void)
{
    twice((unsigned)sink, (unsigned)sink);
}
