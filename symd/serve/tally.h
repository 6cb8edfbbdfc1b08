/* What a server counts. Any thread may add to a tally, without a lock. A zeroed one is ready. */
#ifndef SERVE_TALLY_H
#define SERVE_TALLY_H

#include "symd/protocol/errors.h"

#include <stdatomic.h>

enum counter {
    COUNT_CONNECTIONS,
    COUNT_REQUESTS,
    COUNT_ERRORS,
    COUNT_ADDRESSES,
    COUNT_MISSES,
    COUNT_INCOMPLETE,
    COUNT_NAMES,
    COUNT_DOWNLOADS,
    COUNT_PUBLISHED,
    COUNT_DENIED,
    COUNT_SHED,
    COUNT_LOOPS,
    COUNTER_COUNT
};

/* The kinds of request that are timed. */
enum work {
    WORK_OTHER,
    WORK_SYMBOLIZE,
    WORK_STACKS,
    WORK_DEMANGLE,
    WORK_MOZILLA,
    WORK_DOCUMENT,
    WORK_DOWNLOAD,
    WORK_PUBLISH,
    WORK_COUNT
};

enum {
    LATENCY_BUCKETS = 14 /* the last has no bound */
};

struct tally {
    _Atomic uint64_t counters[COUNTER_COUNT];
    _Atomic uint64_t errors[STATUS_COUNT];
    struct histogram {
        _Atomic uint64_t buckets[LATENCY_BUCKETS];
        _Atomic uint64_t nanoseconds;
    } latencies[WORK_COUNT];
};

static inline void tally_add(struct tally *tally, enum counter counter, uint64_t amount)
{
    atomic_fetch_add_explicit(&tally->counters[counter], amount, memory_order_relaxed);
}

/* Answers are counted aside, since they may yet be thrown away. */
struct answer_counts {
    size_t addresses;
    size_t misses;
    size_t incomplete;
};

void tally_answers(struct tally *tally, const struct answer_counts *counts);
void tally_error(struct tally *tally, enum symd_status status);
void tally_time(struct tally *tally, enum work work, uint64_t nanoseconds);

/* In microseconds. */
uint64_t latency_bound(size_t bucket);
const char *work_name(enum work work);

#endif
