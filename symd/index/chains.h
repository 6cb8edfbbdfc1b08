/*
 * The chains at addresses in code. Each step towards a chain waits for memory, so many addresses
 * take it together: first to their rows, then to their innermost scopes, and up through the
 * callers.
 */
#ifndef SYMD_INDEX_CHAINS_H
#define SYMD_INDEX_CHAINS_H

#include "symd/decoder/frames.h"
#include "symd/index/index.h"

enum {
    CHAINS_AT_ONCE = 128
};

/* Reused from one group of addresses to the next. A zeroed one is empty. */
struct index_chains {
    struct index_chain {
        bool is_in_code; /* if not, the rest is 0 */
        enum symd_reason reason;
        uint32_t frame_count;
    } items[CHAINS_AT_ONCE];

    /* The frames of one chain after another, each from its innermost. */
    VECTOR(struct index_link {
        uint32_t routine; /* below index_routine_count() */
        struct index_position position;
    })
    links;

    /* The same as they were found: the innermost of all chains first. */
    VECTOR(struct index_step {
        struct index_link link;
        uint32_t chain;
    })
    steps;
};

static inline void index_chains_free(struct index_chains *chains)
{
    vector_free(&chains->links);
    vector_free(&chains->steps);
}

/* For up to CHAINS_AT_ONCE addresses, in any order. False if out of memory. */
bool index_find_chains(struct index *index, const uint64_t *addresses, size_t count,
                       struct index_chains *chains);

static inline size_t index_routine_count(const struct index *index)
{
    return index->tables[TABLE_ROUTINES].size / sizeof(struct index_routine);
}

static ALWAYS_INLINE void index_prefetch_routine(const struct index *index, uint32_t number)
{
    __builtin_prefetch(index->tables[TABLE_ROUTINES].data + number * sizeof(struct index_routine));
}

/* A frame of the routine, without a position. */
struct raw_frame index_routine(struct index *index, uint32_t number);

/* The scopes that one thread last read from one index. Neighbouring addresses share most. */
struct index_memo {
    struct unpacked_scope {
        struct raw_frame frame;
        uint32_t caller;
        struct index_position call;
        uint32_t number_plus_one; /* so that a zeroed memo is empty */
    } scopes[64];
};

/* One chain, for whoever goes through a code region in order. False if out of memory. */
bool index_find(struct index *index, struct index_memo *memo, const struct region *region,
                uint64_t address, struct chain *chain);

/* Lowers `*end` to an address up to which that chain holds. */
void index_lower_end(struct index *index, const struct region *region, uint64_t address,
                     uint64_t *end);

#endif
