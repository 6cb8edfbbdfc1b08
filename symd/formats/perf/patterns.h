/*
 * The patterns of samples (see abridger.h), each stored once. One thread at a time may add to the
 * table, while any number search it without a lock.
 */
#ifndef SYMD_FORMATS_PERF_PATTERNS_H
#define SYMD_FORMATS_PERF_PATTERNS_H

#include "symd/base/cursor.h"

#include <stdatomic.h>

/* It never moves or changes. */
struct pattern {
    uint32_t number; /* from 0, in the order of the file */
    uint32_t size;
    uint32_t event;
    uint32_t misc;
    uint8_t body[];
};

/* What is searched for. `event` and `misc` must follow from the body. */
struct pattern_key {
    uint8_t *body;
    uint32_t size; /* a multiple of 8 */
    uint32_t hash;
    uint32_t event;
    uint16_t misc;
};

/* Set the first member, and zero the rest. */
struct patterns {
    uint64_t input_size; /* 0 if unknown */

    _Atomic(struct pattern_slots *) slots; /* NULL until there is a store */
    uint8_t *store;
    char padding[64]; /* keeps the adder off the searchers' cache line */
    size_t used;
    size_t capacity;
    uint32_t count;
};

/* For many keys, which wait for memory together. NULL for a new one, and rarely for another. */
void patterns_find(const struct patterns *patterns, const struct pattern_key *keys, size_t count,
                   const struct pattern **found);

/* Finds it, or adds it. NULL if there is no more room. */
const struct pattern *patterns_add(struct patterns *patterns, const struct pattern_key *key);

/* A hint for either. */
void patterns_prefetch(const struct patterns *patterns, uint32_t hash);
void patterns_free(struct patterns *patterns);

#endif
