/*
 * What a wait means to a runtime that shares threads among tasks. A worker with nothing to do
 * parks, which harms nobody. A task that blocks holds up all the others of its worker.
 */
#ifndef SYMD_PROFILE_RUNTIMES_H
#define SYMD_PROFILE_RUNTIMES_H

#include "symd/base/text.h"
#include "symd/profile/profile.h"

/* Set the first member, and zero the rest. */
struct runtimes {
    const struct profile *profile;
    struct id_map roles; /* by frame */
    struct text name;
    bool failed; /* out of memory */
};

/* ACTIVITY_IDLE, ACTIVITY_BLOCKING_WORKER, or for any other stack ACTIVITY_BLOCKED. */
enum activity runtimes_judge_wait(struct runtimes *runtimes, uint32_t stack_id);
void runtimes_free(struct runtimes *runtimes);

#endif
