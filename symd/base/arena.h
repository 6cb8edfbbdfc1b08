/* Many small allocations that never move and are freed together. A zeroed arena is empty. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "symd/base/common.h"

struct arena {
    struct arena_block *newest;
    size_t used; /* of the newest block */
};

/* Uninitialised memory, aligned for pointers and 64-bit numbers; NULL if there is none. */
void *arena_allocate(struct arena *arena, size_t size);

/* The strings of a list that ends with NULL, joined into one. */
char *arena_join(struct arena *arena, const char *const *parts);

/* The bytes of all its blocks. */
size_t arena_size(const struct arena *arena);

/* Frees everything, but keeps the newest block for what comes next. */
void arena_reset(struct arena *arena);

void arena_free(struct arena *arena);

#endif
