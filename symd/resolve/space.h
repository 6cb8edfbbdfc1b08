/*
 * The code that an address space has mapped.
 *
 * A space is a balanced tree that never changes: mapping into it makes a new one, which shares all
 * but a few nodes with the old. So a fork or a snapshot costs nothing, and a mapping takes
 * logarithmic time. NULL is the empty space. The pool owns every node.
 */
#ifndef RESOLVE_SPACE_H
#define RESOLVE_SPACE_H

#include "symd/base/arena.h"
#include "symd/base/hash.h"

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t base;  /* the address of the image's offset 0, which may have wrapped around */
    uint32_t image; /* NO_ID: no code */
};

struct space {
    struct mapping mapping;
    struct space *sides[2]; /* the lower addresses, and the higher */
    uint32_t users;
    uint32_t height;
};

/* A zeroed pool is empty. */
struct space_pool {
    struct arena arena;
    struct space *spares; /* linked through their first side */
    size_t spare_count;
};

/* Replaces whatever the range held, cutting what it overlaps. False if out of memory. */
bool space_map(struct space_pool *pool, struct space **space, struct mapping mapping);

/* A snapshot, which lasts until it is released or the pool is freed. */
struct space *space_share(struct space *space);
void space_release(struct space_pool *pool, struct space **space);
void space_pool_free(struct space_pool *pool);

/* The lowest range that ends above an address, or NULL. It may be one without code. */
const struct mapping *space_next(const struct space *space, uint64_t address);

/* The code at an address, or NULL. */
static inline const struct mapping *space_find(const struct space *space, uint64_t address)
{
    while (space && (address < space->mapping.start || address >= space->mapping.end))
        space = space->sides[address >= space->mapping.end];
    return space && space->mapping.image != NO_ID ? &space->mapping : NULL;
}

#endif
