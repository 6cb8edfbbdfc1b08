/* Shares of samples, and when they mean something. */
#ifndef PROFILE_SHARES_H
#define PROFILE_SHARES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    FEWEST_SAMPLES = 100, /* below this, a share is uncertain by more than 10 points */
};

static inline double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

/*
 * Whether so many broken stacks deserve advice. A short run is mostly starting and ending, where a
 * few break whatever the flags, so there it takes over half.
 */
static inline bool are_many_broken(uint64_t broken, uint64_t samples, double percent)
{
    return samples < FEWEST_SAMPLES ? broken > samples / 2 : percent_of(broken, samples) >= percent;
}

#endif
