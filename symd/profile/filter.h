/* Which samples to keep, by their thread and their time. A zeroed filter keeps all. */
#ifndef SYMD_PROFILE_FILTER_H
#define SYMD_PROFILE_FILTER_H

#include "symd/profile/profile.h"

/* A limit on the time of samples, in nanoseconds. */
struct time_bound {
    uint64_t time;
    bool is_set;
    bool is_relative; /* to the profile's `first_time` */
};

typedef VECTOR(int32_t) task_list;

/* An empty list allows all. It owns the lists, and borrows the names. */
struct sample_filter {
    task_list pids;
    task_list tids;
    VECTOR(const char *) names;
    struct time_bound from;
    struct time_bound until;
};

bool filter_allows_thread(const struct sample_filter *filter, const struct profile *profile,
                          uint32_t thread);
void filter_free(struct sample_filter *filter);

static inline uint64_t time_of_bound(const struct profile *profile, struct time_bound bound)
{
    return add_saturating(bound.time, bound.is_relative ? profile->first_time : 0);
}

static inline bool filter_allows_time(const struct sample_filter *filter,
                                      const struct profile *profile, uint64_t time)
{
    return (!filter->from.is_set || time >= time_of_bound(profile, filter->from)) &&
           (!filter->until.is_set || time <= time_of_bound(profile, filter->until));
}

#endif
