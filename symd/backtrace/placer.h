/*
 * Finding the build and the address of each frame in a window. A frame is placed by the best that
 * it has: a build-id, a kernel symbol, a module's name, the user's --maps or --base, or nothing but
 * the call-site test. Set `options`, and zero the rest.
 */
#ifndef BACKTRACE_PLACER_H
#define BACKTRACE_PLACER_H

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

/* It may be called again when the window has grown. */
bool place_traces(struct placer *placer, struct window *window, struct symd_error *error);

void placer_free(struct placer *placer);

#endif
