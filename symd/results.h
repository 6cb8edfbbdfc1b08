/* The answers to one batch. Their memory is reused for the next. */
#ifndef SYMD_RESULTS_H
#define SYMD_RESULTS_H

#include "symd/decoder/frames.h"

#include <base/arena.h>
#include <base/parallel.h>
#include <base/sort.h>

struct stored_result {
    struct symd_result result; /* first, so that a pointer to it finds the rest */
    struct symd_frame *frames;
    const char **aliases;
};

/* What one thread writes to, on cache lines of its own. */
struct workspace {
    char padding[128];
    struct arena arena; /* for frames and aliases */
    struct chain chain;
};

struct symd_results {
    VECTOR(struct stored_result) results;
    keyed_list order; /* (address, place in the input) */
    struct workspace workspaces[PARALLEL_MAX_THREADS];
};

#endif
