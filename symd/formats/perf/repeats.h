/* Counts the repeats of patterns (see patterns.h). The sampler sees only the first of each. */
#ifndef SYMD_FORMATS_PERF_REPEATS_H
#define SYMD_FORMATS_PERF_REPEATS_H

#include "symd/formats/perf/order.h"
#include "symd/formats/perf/sampler.h"

/* What the sampler made of a pattern. It holds until the thread or a mapping changes. */
struct outcome {
    uint32_t sample; /* in the profile; NO_ID if there is none */
    uint32_t era;    /* in which the rest was last found to be true */
    struct conditions {
        uint32_t thread;
        uint32_t process_version;
        uint32_t kernel_version;
    } conditions;
};

/* Set the first member, and zero the rest. */
struct repeats {
    struct sampler *sampler;

    VECTOR(struct outcome) outcomes; /* by pattern */
    uint32_t era;
    struct repeat items[32]; /* they wait for memory together */
    size_t count;
};

void repeats_add(struct repeats *repeats, const struct repeat *repeat);

/*
 * Counts those of a batch that come before a time and whose outcome is known, and takes them out.
 * It leaves all if the time of each matters.
 */
void repeats_sift(struct repeats *repeats, struct record_batch *batch, uint64_t until);

/* Counts all that were added. Call it before anything else touches the sampler or its tasks. */
void repeats_end_era(struct repeats *repeats);
void repeats_free(struct repeats *repeats);

#endif
