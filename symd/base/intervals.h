/*
 * From address ranges that overlap to a map with one winner at each address. Inlined calls, line
 * sequences and units all need this, and differ only in who wins.
 */
#ifndef BASE_INTERVALS_H
#define BASE_INTERVALS_H

#include "symd/base/hash.h"

/* Covers [start, end). The lowest rank wins, and among equal ranks the lowest value. */
struct interval {
    uint64_t start;
    uint64_t end;
    uint32_t rank;
    uint32_t value;
};

typedef VECTOR(struct interval) interval_list;

/* values[i] holds from starts[i] until starts[i + 1]. A zeroed map is empty. */
struct span_map {
    uint64_t *starts;
    uint32_t *values;
    size_t count;
};

/* Leaves `intervals` sorted by start. */
bool span_map_build(struct span_map *map, interval_list *intervals);
void span_map_free(struct span_map *map);

/*
 * How many of `count` sorted records, `stride` bytes apart, start with a 64-bit key of at most
 * `key`. It has no branch on the keys, since those cannot be predicted.
 */
static ALWAYS_INLINE size_t count_up_to(const void *records, size_t count, size_t stride,
                                        uint64_t key)
{
    if (count == 0)
        return 0;
    const char *bytes = records;
    size_t first = 0;
    for (; count > 1; count -= count / 2) {
        size_t middle = first + count / 2;
        first = *(const uint64_t *)(bytes + middle * stride) <= key ? middle : first;
    }
    return first + (*(const uint64_t *)(bytes + first * stride) <= key);
}

/* The value at `address`, or NO_ID. Lowers `*end` to where that answer stops holding. */
static inline uint32_t span_map_find(const struct span_map *map, uint64_t address, uint64_t *end)
{
    size_t passed = count_up_to(map->starts, map->count, sizeof *map->starts, address);
    if (passed < map->count)
        *end = min_u64(*end, map->starts[passed]);
    return passed ? map->values[passed - 1] : NO_ID;
}

#endif
