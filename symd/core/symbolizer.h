/* The settings that all of a symbolizer's modules share. */
#ifndef CORE_SYMBOLIZER_H
#define CORE_SYMBOLIZER_H

#include "symd/base/arena.h"
#include "symd/locate/locate.h"

struct symd_symbolizer {
    struct symd_options options; /* whole, with a real thread count, and with strings of our own */
    struct arena strings;
    struct store store;
    struct search search;
};

__attribute__((format(printf, 3, 4))) void
symbolizer_notify(const struct symd_symbolizer *symbolizer, enum symd_notice kind,
                  const char *format, ...);

/* Copies as much of a size-led struct as both sides know, and zeroes the rest. */
static inline void copy_options(void *ours, size_t our_size, const void *theirs)
{
    size_t their_size = 0;
    memset(ours, 0, our_size);
    if (theirs) {
        memcpy(&their_size, theirs, sizeof their_size);
        memcpy(ours, theirs, min_u64(our_size, their_size));
    }
}

#endif
