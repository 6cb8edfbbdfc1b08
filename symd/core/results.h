/* The answers to one batch. Their memory is reused for the next. */
#ifndef CORE_RESULTS_H
#define CORE_RESULTS_H

#include "symd/base/arena.h"
#include "symd/base/parallel.h"
#include "symd/base/sort.h"
#include "symd/base/text.h"
#include "symd/decoder/decoder.h"
#include "symd/index/chains.h"

struct stored_result {
    struct symd_result result; /* first, so that a pointer to it finds the rest */
    struct symd_frame *frames;
    const char **aliases;
};

/* Without frames. In place, as the compiler would build it on the stack, and wait to copy it. */
static ALWAYS_INLINE void start_result(struct stored_result *stored, uint64_t address,
                                       enum symd_reason reason)
{
    memset(stored, 0, sizeof *stored);
    stored->result.address = address;
    stored->result.reason = reason;
}

/* For answering a group of addresses from an index. A zeroed one is empty. */
struct group_memory {
    struct index_chains chains;
    VECTOR(const struct shown_routine *) routines; /* of each link */
    VECTOR(struct new_link {
        size_t link;
        size_t routine; /* among the new ones */
    })
    new_links;
    VECTOR(struct new_routine {
        uint32_t number;
        bool has_own_name;
        struct raw_frame raw;
        size_t draft; /* its offset in `drafts` */
    })
    new_routines;
    struct text drafts;
};

/* What one thread writes to, on cache lines of its own. */
struct worker_memory {
    char padding[128];
    struct arena arena; /* for frames and aliases */
    struct chain chain;
    struct text scratch;
    VECTOR(struct nameless_frame {
        struct symd_frame *frame;
        const char *source_name;
        struct function *keeper; /* of the name, once it is worked out; or NULL */
    })
    nameless;
    struct group_memory *group; /* from the first use on */
};

void worker_memory_free(struct worker_memory *memory);

/* What a decoder has found for a batch. A zeroed one is empty. */
struct found_batch {
    keyed_list order;                  /* (address, place in the input) */
    VECTOR(struct chain_start) starts; /* by that place */
};

static inline void found_batch_free(struct found_batch *found)
{
    vector_free(&found->order);
    vector_free(&found->starts);
}

struct symd_results {
    VECTOR(struct stored_result) results;
    struct found_batch found;
    struct worker_memory memories[PARALLEL_MAX_THREADS];
};

#endif
