#include "chain.h"

unsigned table[64] = {1}; /* mark: table */

INLINE unsigned innermost(unsigned value) /* mark: innermost declared */
{
    /* A named instruction, so that tests know one address's chain from the source alone. */
    __asm__ volatile(".globl probe\nprobe: nop"); /* mark: innermost */
    return mix(value);
}

INLINE unsigned middle(unsigned value)
{
    return innermost(value) + 1; /* mark: middle */
}

__attribute__((noinline)) unsigned outer(unsigned value)
{
    return middle(value) ^ 3; /* mark: outer */
}

int main(int argc, char **argv)
{
    for (unsigned i = 0; i < 64; i++)
        table[i] = mix(i + (unsigned)argc);
    if (sort_table(64) == outer((unsigned)argc))
        puts(argv[0]);
    return 0;
}
