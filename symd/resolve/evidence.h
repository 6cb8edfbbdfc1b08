/*
 * Whether something on this machine is what a recording saw, where no build-id can tell. Each
 * judgement returns CAUSE_NONE, or the reason for doubt.
 */
#ifndef RESOLVE_EVIDENCE_H
#define RESOLVE_EVIDENCE_H

#include "symd/resolve/images.h"

enum agreement {
    AGREEMENT_UNKNOWN, /* the recording does not say */
    AGREEMENT_SAME,
    AGREEMENT_DIFFERENT,
};

/* Compares the name of the host, and the release of its kernel. */
enum agreement compare_kernel(const struct recording *recording);

/* Whether the recording was written since this machine last started. */
bool is_of_this_boot(const struct recording *recording);

enum cause judge_file(const struct recording *recording, const struct image *image);

/*
 * Whether the file at its path took the place of the mapped one during the recording. perf reads
 * build-ids by path when it stops, and has then listed the wrong one.
 */
bool was_replaced_while_recording(const struct recording *recording, const struct image *image);

/* Process ids are reused, so a /tmp/perf-PID.map may be older or newer than the process. */
enum cause judge_perf_map(const struct recording *recording, const struct image *image);

/* perf keeps only the first 20 bytes of a longer id. */
bool is_recorded_build_id(const struct build_id *recorded, const struct build_id *actual);

/* The build-id of the running kernel; none if it does not tell. */
struct build_id running_kernel_build_id(void);

#endif
