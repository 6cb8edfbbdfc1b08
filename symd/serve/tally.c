#include "symd/serve/tally.h"

void tally_answers(struct tally *tally, const struct answer_counts *counts)
{
    tally_add(tally, COUNT_ADDRESSES, counts->addresses);
    tally_add(tally, COUNT_MISSES, counts->misses);
    tally_add(tally, COUNT_INCOMPLETE, counts->incomplete);
}

void tally_error(struct tally *tally, enum symd_status status)
{
    tally_add(tally, COUNT_ERRORS, 1);
    if ((size_t)status < STATUS_COUNT)
        atomic_fetch_add_explicit(&tally->errors[status], 1, memory_order_relaxed);
}

uint64_t latency_bound(size_t bucket)
{
    static const uint64_t bounds[LATENCY_BUCKETS] = {
        100,    300,     1000,    3000,     10000,    30000,     100000,
        300000, 1000000, 3000000, 10000000, 30000000, 100000000, UINT64_MAX};
    return bounds[bucket];
}

void tally_time(struct tally *tally, enum work work, uint64_t nanoseconds)
{
    struct histogram *histogram = &tally->latencies[work];
    size_t bucket = 0;
    while (divide_up(nanoseconds, 1000) > latency_bound(bucket))
        bucket++;
    atomic_fetch_add_explicit(&histogram->buckets[bucket], 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&histogram->nanoseconds, nanoseconds, memory_order_relaxed);
}

const char *work_name(enum work work)
{
    static const char *const names[WORK_COUNT] = {
        [WORK_OTHER] = "other",       [WORK_SYMBOLIZE] = "symbolize", [WORK_STACKS] = "stacks",
        [WORK_DEMANGLE] = "demangle", [WORK_MOZILLA] = "mozilla",     [WORK_DOCUMENT] = "document",
        [WORK_DOWNLOAD] = "download", [WORK_PUBLISH] = "publish",
    };
    return names[work];
}
