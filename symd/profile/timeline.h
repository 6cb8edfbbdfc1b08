/*
 * Every occurrence of a sample, recording after recording, and in time order within each. All but
 * the newest block wait in a scratch file, so memory does not follow their number.
 *
 * A sample whose stack is not yet known takes its place now and fills it later. A zeroed timeline
 * is empty. Its first failure sticks.
 */
#ifndef PROFILE_TIMELINE_H
#define PROFILE_TIMELINE_H

#include "symd/base/error.h"
#include "symd/base/vector.h"

struct moment {
    uint64_t time; /* in nanoseconds */
    uint64_t period;
    uint32_t sample; /* in the profile */
    int32_t cpu;     /* -1 if unknown */
};

struct timeline {
    uint64_t stored_count; /* in the file, which is open unless this is 0 */
    int file;
    VECTOR(struct moment) newest;
    struct symd_error error;
};

static inline uint64_t timeline_length(const struct timeline *timeline)
{
    return timeline->stored_count + timeline->newest.count;
}

/* The next place, which must be filled before the timeline is read. */
uint64_t timeline_reserve(struct timeline *timeline);
void timeline_fill(struct timeline *timeline, uint64_t place, struct moment moment);

/* Fails if any moment was lost. */
bool timeline_check(const struct timeline *timeline, struct symd_error *error);
void timeline_free(struct timeline *timeline);

/* Set the first member, and zero the rest. Any number of walks may go on at once. */
struct timeline_walk {
    const struct timeline *timeline;
    uint64_t place; /* of the next moment */
    int error;      /* the errno of a failed read, which ends the walk */
    struct moment block[512];
};

/* NULL at the end. Valid until the next call. */
const struct moment *timeline_next(struct timeline_walk *walk);

#endif
