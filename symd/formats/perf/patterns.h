/*
 * Most samples repeat an earlier one in all but their moment: the time, period and processor. The
 * rest is their pattern, which is stored once. One thread at a time may add to the table, while any
 * number search it without a lock.
 */
#ifndef SYMD_FORMATS_PERF_PATTERNS_H
#define SYMD_FORMATS_PERF_PATTERNS_H

#include "symd/base/cursor.h"
#include "symd/base/hash.h"
#include "symd/base/once.h"

#include <stdatomic.h>

/* Compared as bytes, so it has no padding. */
struct pattern_head {
    uint64_t address;
    int32_t pid;
    int32_t tid;
    uint32_t event;
    uint16_t misc;
    uint16_t chain_size; /* a multiple of 8 */
};

/* It never moves or changes. */
struct pattern {
    uint32_t number; /* from 0 */
    struct pattern_head head;
    uint8_t chain[]; /* as recorded */
};

/* A sample, made small. */
struct repeat {
    uint64_t time;
    uint64_t period;
    const struct pattern *pattern;
    uint32_t number; /* the pattern's, so that few need to be read */
    int32_t cpu;
};

/* What is searched for. */
struct pattern_key {
    struct pattern_head head;
    const uint8_t *chain;
    uint32_t hash;
};

static ALWAYS_INLINE uint32_t pattern_hash(const struct pattern_key *key)
{
    const struct pattern_head *head = &key->head;
    uint64_t ids = (uint64_t)(uint32_t)head->pid << 32 | (uint32_t)head->tid;
    uint64_t kind = (uint64_t)head->misc << 32 | head->event;
    return interner_hash(key->chain, head->chain_size) ^
           (uint32_t)hash_u64(hash_u64(ids ^ kind << 22) + head->address);
}

/* Set the first member, and zero the rest. */
struct patterns {
    uint64_t input_size; /* 0 if unknown */

    _Atomic(struct pattern_slots *) slots; /* NULL until there is a store */
    uint8_t *store;
    char padding[64];     /* keeps the adder off the searchers' cache line */
    pthread_mutex_t lock; /* for whoever adds */
    size_t used;
    size_t capacity;
    uint32_t count;
};

/* For many keys, which wait for memory together. NULL for a new one, and rarely for another. */
void patterns_find(const struct patterns *patterns, const struct pattern_key *keys, size_t count,
                   const struct pattern **found);

/* Finds it, or adds it. NULL if there is no more room. */
const struct pattern *patterns_add(struct patterns *patterns, const struct pattern_key *key);

/* A hint for that. */
void patterns_prefetch(const struct patterns *patterns, uint32_t hash);
void patterns_free(struct patterns *patterns);

#endif
