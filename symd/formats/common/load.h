/*
 * What a reader is, and what it fills. It maps images into spaces, turns addresses into locations
 * and counts samples; it knows nothing of symbols.
 */
#ifndef SYMD_FORMATS_COMMON_LOAD_H
#define SYMD_FORMATS_COMMON_LOAD_H

#include "symd/formats/common/input_files.h"
#include "symd/profile/filter.h"
#include "symd/profile/waits.h"
#include "symd/resolve/dumps.h"
#include "symd/resolve/jitdump_provider.h"

/* It borrows all that it points to, and owns `dumps`. */
struct load {
    struct profile *profile;
    struct images *images;
    struct jitdumps *jitdumps;
    const struct sample_filter *filter;
    struct notifier notifier;
    progress_report *progress;
    unsigned threads;
    const atomic_uint *busy_threads; /* of those, with other work */
    enum wait_mode waits;
    bool trusts_paths;

    dumps_list dumps;          /* the samples that wait to be unwound */
    uint64_t filtered_samples; /* that the filter left out */
};

struct input_format {
    /* Each is given the first MEMBER_START_SIZE bytes, after any decompression. */
    bool (*recognizes)(struct bytes start);
    bool (*is_stream)(struct bytes start); /* it needs no seeking; may be NULL */

    /*
     * Fills in `recording`, the profile's newest, and adds its samples. An input that is truncated
     * or damaged after its header gives a warning, and no failure.
     */
    bool (*read)(struct load *load, const struct input_files *files, struct recording *recording,
                 struct symd_error *error);
};

#endif
