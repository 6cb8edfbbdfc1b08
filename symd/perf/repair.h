/*
 * Putting back the caller that a chain of frame pointers skips. A function that has no frame of its
 * own is still using its caller's link, so the next address in the chain is in its caller's caller.
 */
#ifndef PERF_REPAIR_H
#define PERF_REPAIR_H

#include "symd/perf/session.h"

/* Call it after the last sample, and before resolving. Out of memory, the profile is failed. */
void perf_repair_stacks(struct session *session);

#endif
