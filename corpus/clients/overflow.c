/* Writes past a heap block from an inlined function, for AddressSanitizer to report. */
#include <stdlib.h>

static inline __attribute__((always_inline)) void poke(volatile char *block, int index)
{
    block[index] = 1; /* mark: poke */
}

__attribute__((noinline)) void fill(char *block, int count)
{
    poke(block, count); /* mark: fill */
}

int main(int argc, char **argv)
{
    (void)argv;
    fill(malloc(8), 7 + argc); /* mark: main */
    return 0;
}
