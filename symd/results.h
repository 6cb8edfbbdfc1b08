/* The answers to one batch, in three flat arrays that are reused for the next. */
#ifndef SYMD_RESULTS_H
#define SYMD_RESULTS_H

#include "symd/decoder/frames.h"

struct stored_result {
    struct symd_result result; /* first, so that a pointer to it finds the rest */
    const struct symd_results *owner;
    size_t first_frame;
    size_t first_alias;
};

struct symd_results {
    VECTOR(struct stored_result) results;
    VECTOR(struct symd_frame) frames;
    VECTOR(const char *) aliases;
    struct chain scratch;
};

#endif
