/* For whoever formats a batch. */
#ifndef SERVE_PREFETCH_H
#define SERVE_PREFETCH_H

#include <base/common.h>
#include <symd/symd.h>

static ALWAYS_INLINE void name_prefetch(const char *name)
{
    const size_t cache_line = 64;
    if (name) {
        __builtin_prefetch(name);
        __builtin_prefetch(name + cache_line);
    }
}

/* Frames and names lie in address order, so in input order each would be a cache miss. */
static ALWAYS_INLINE void results_prefetch(const struct symd_results *results, size_t index,
                                           bool wants_linkage_names)
{
    const size_t look_ahead = 4;
    const struct symd_result *far = symd_results_get(results, index + 2 * look_ahead);
    for (size_t depth = 0; far && depth < far->frame_count; depth++)
        __builtin_prefetch(symd_result_frame(far, depth));
    const struct symd_result *near = symd_results_get(results, index + look_ahead);
    for (size_t depth = 0; near && depth < near->frame_count; depth++) {
        const struct symd_frame *frame = symd_result_frame(near, depth);
        __builtin_prefetch(frame->file);
        name_prefetch(frame->function);
        if (wants_linkage_names)
            name_prefetch(frame->linkage_name);
    }
}

#endif
