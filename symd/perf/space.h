/*
 * The code that an address space has mapped. A forked process shares its parent's space until one
 * of them changes it. NULL is the empty space.
 */
#ifndef PERF_SPACE_H
#define PERF_SPACE_H

#include "symd/base/intervals.h"

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t base;  /* the address of the image's offset 0, which may have wrapped around */
    uint32_t image; /* NO_ID: no code */
};

struct space {
    VECTOR(struct mapping) mappings; /* sorted and disjoint */
    size_t users;
};

/* Replaces whatever the range held, cutting what it overlaps. False if out of memory. */
bool space_map(struct space **space, struct mapping mapping);

struct space *space_share(struct space *space);
void space_release(struct space **space);

static inline const struct mapping *space_find(const struct space *space, uint64_t address)
{
    if (!space)
        return NULL;
    const struct mapping *mappings = space->mappings.items;
    size_t passed = count_up_to(mappings, space->mappings.count, sizeof *mappings, address);
    return passed && address < mappings[passed - 1].end ? &mappings[passed - 1] : NULL;
}

#endif
