/* The system's clocks, in nanoseconds. Wall-clock times count from 1970. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include "symd/base/common.h"

#include <time.h>

#define SECOND ((int64_t)1000000000)

static inline int64_t nanoseconds_of(struct timespec time)
{
    uint64_t seconds = min_u64(time.tv_sec > 0 ? (uint64_t)time.tv_sec : 0, UINT32_MAX);
    return (int64_t)seconds * SECOND + time.tv_nsec;
}

static inline int64_t clock_now(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return nanoseconds_of(now);
}

/* For measuring, and for deadlines. */
static inline uint64_t clock_steady(void)
{
    return (uint64_t)clock_now(CLOCK_MONOTONIC);
}

#endif
