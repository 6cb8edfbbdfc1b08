/* For whoever formats a batch. */
#ifndef PROTOCOL_PREFETCH_H
#define PROTOCOL_PREFETCH_H

#include "symd/base/prefetch.h"

#include <symd/symd.h>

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
        prefetch_lines(frame->function, 3);
        if (wants_linkage_names)
            prefetch_lines(frame->linkage_name, 3);
    }
}

#endif
