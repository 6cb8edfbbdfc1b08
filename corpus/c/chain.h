/* Needs no C library, so that clang can build it for any architecture. */
#ifndef CHAIN_H
#define CHAIN_H

#define INLINE static inline __attribute__((always_inline))

extern unsigned table[64];
unsigned outer(unsigned value);
unsigned sort_table(unsigned count);
int puts(const char *line);

INLINE unsigned mix(unsigned value)
{
    value ^= value >> 15;
    return value * 0x2c1b3c6dU;
}

#endif
