/*
 * The constants of perf.data that <linux/perf_event.h> lacks: perf's own, and those of kernels that
 * are newer than the header may be.
 */
#ifndef FORMATS_PERF_FORMAT_H
#define FORMATS_PERF_FORMAT_H

#include "symd/base/cursor.h"

#include <linux/perf_event.h>

enum {
    PIPE_HEADER_SIZE = 16,
    FILE_HEADER_SIZE = 104,
    RECORD_HEADER_SIZE = 8,
    LONGEST_RECORDED_BUILD_ID = 20,
    BRANCH_SIZE = 24, /* from, to and flags */
};

enum record_type {
    RECORD_DEFERRED_CHAIN = 22,
    RECORD_FIRST_OF_PERF = 64, /* from here on, records are not the kernel's and have no time */
    RECORD_ATTRIBUTE = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_END_OF_ROUND = 68,
    RECORD_AUX_TRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_ALIGNED = 83,
    RECORD_FIRST_OF_SIMPLEPERF = 32768, /* from here on, `misc` is the upper half of the size */
    RECORD_SIMPLEPERF_EVENT_IDS = 32774,
};

enum feature {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_RELEASE = 4,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_ARGUMENTS = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_FOLDER = 24,
    FEATURE_CLOCK = 29,
};

enum {
    MISC_BUILD_ID_HAS_SIZE = 1 << 15,
    MISC_LOST_TO_FILTER = 1 << 15,
    EVENT_UPDATE_NAME = 2,
    BRANCHES_HAVE_COUNTERS = 1 << 19,
};

/* perf has not reached 100 types, nor simpleperf 20 of its own. */
static inline bool record_type_is_plausible(uint32_t type)
{
    return (type & ~(uint32_t)RECORD_FIRST_OF_SIMPLEPERF) <= UINT8_MAX;
}

/* In a call chain: the user part follows in a record of its own, under the next entry's cookie. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* From here on a time is none: 'perf record --off-cpu' uses these to sort its totals last. */
#define FIRST_MADE_UP_TIME (UINT64_MAX << 32)

static inline bool time_is_known(uint64_t time)
{
    return time != 0 && time != UINT64_MAX;
}

/* Where the records end, if nothing says so. */
#define UNTIL_THE_END UINT64_MAX

/* A record borrows its bytes from whatever produced it. */
struct record {
    uint32_t type;
    uint16_t misc;
    uint16_t cut_dump_size; /* if not 0: the body ends within a stack dump of this size */
    struct cursor body;
    uint64_t position; /* of the body in its file; 0 if it was compressed, or came by a pipe */
};

/* Splits off the next record, without a position. One that is not all there is an overrun. */
static ALWAYS_INLINE struct record record_take(struct cursor *records)
{
    struct record record = {.type = cursor_u32(records)};
    record.misc = cursor_u16(records);
    record.body = cursor_split(records, (size_t)cursor_u16(records) - RECORD_HEADER_SIZE);
    return record;
}

#endif
