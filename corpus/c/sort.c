#include "chain.h"

__attribute__((cold, noinline)) static void complain(const char *why)
{
    puts(why);
}

INLINE void swap(unsigned *a, unsigned *b)
{
    unsigned kept = *a;
    *a = *b;
    *b = kept;
}

INLINE unsigned sink(unsigned place)
{
    unsigned moves = 0;
    for (; place && mix(table[place - 1]) > mix(table[place]); place--, moves++)
        swap(&table[place - 1], &table[place]);
    return moves;
}

/* The unlikely branch moves to another section, which gives the function two ranges. */
unsigned sort_table(unsigned count)
{
    unsigned moves = 0;
    for (unsigned i = 1; i < count; i++) {
        if (i >= 64) {
            complain("too many");
            return mix(moves);
        }
        moves += sink(i);
    }
    return moves;
}
