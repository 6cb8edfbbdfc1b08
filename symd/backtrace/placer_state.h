/* What the ways of placing a frame share. It borrows its options and its window. */
#ifndef BACKTRACE_PLACER_STATE_H
#define BACKTRACE_PLACER_STATE_H

#include "symd/backtrace/options.h"
#include "symd/backtrace/window.h"

struct placer {
    const struct backtrace_options *options;
    slide_match_list known; /* the latest matches, of all windows */
    uint64_t learnt;        /* how many there have been */

    /* Of one window. */
    struct window *window;
    VECTOR(struct build_id) missing;
    unsigned failed_searches;
    bool has_listed_cache;
    struct symd_error *error;
};

#endif
