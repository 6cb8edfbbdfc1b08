/* For whoever formats a batch. */
#ifndef PROTOCOL_PREFETCH_H
#define PROTOCOL_PREFETCH_H

#include "symd/base/common.h"

#include <symd/symd.h>

/* A fixed number of lines, since a loop over the true size would end unpredictably. */
static ALWAYS_INLINE void prefetch_lines(const void *start, size_t count)
{
    const size_t cache_line = 64;
#pragma GCC unroll 8
    for (size_t line = 0; line < count; line++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its object */
        __builtin_prefetch((const void *)((uintptr_t)start + line * cache_line));
    }
}

/* Frames and names lie in address order, so in input order each would be a cache miss. */
static ALWAYS_INLINE void results_prefetch(const struct symd_results *results, size_t index,
                                           bool wants_linkage_names)
{
    const size_t look_ahead = 6;
    const struct symd_result *farthest = symd_results_get(results, index + 2 * look_ahead);
    if (farthest)
        prefetch_lines(symd_result_frame(farthest, 0), 8);
    const struct symd_result *near = symd_results_get(results, index + look_ahead);
    for (size_t depth = 0; near && depth < near->frame_count; depth++) {
        const struct symd_frame *frame = symd_result_frame(near, depth);
        prefetch_lines(frame->file, 2);
        prefetch_lines(frame->function, 3);
        if (wants_linkage_names)
            prefetch_lines(frame->linkage_name, 3);
    }
}

#endif
