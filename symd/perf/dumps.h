/*
 * The samples of a recording with stack dumps (`--call-graph dwarf`). Unwinding takes the right
 * files, which are known only when every input has been read, so the samples wait until then.
 */
#ifndef PERF_DUMPS_H
#define PERF_DUMPS_H

#include "symd/perf/backlog.h"
#include "symd/perf/system.h"

/* A zeroed one is empty. */
struct dumps {
    struct backlog backlog;
    VECTOR(struct space *) spaces; /* as they were when the samples were taken */
    struct id_map space_indexes;   /* by address */
    uint64_t count;

    /* What the recording left behind; see dumps_hand_over(). */
    char *name;
    struct header header;
    struct system system;
    struct dumps *next;
};

/* A sample that lacks only the user part of its stack. */
struct dumped_sample {
    uint32_t event;        /* in the profile */
    uint32_t thread;       /* in the profile */
    uint32_t stack;        /* what is known without unwinding */
    uint32_t is_in_kernel; /* so the unwound frames follow that stack, instead of replacing it */
    struct profile_moment moment;
};

/* `sample` has the dump, or is NULL for one that only keeps its place in the order of time. */
void dumps_add(struct dumps *dumps, struct system *system, struct dumped_sample dumped,
               const struct sample *sample);

/* Moves all three to the session, leaving them zeroed. False if out of memory. */
bool dumps_hand_over(struct dumps *dumps, struct system *system, struct header *header,
                     const char *name);
void dumps_free(struct dumps *dumps);

/* Unwinds and counts every sample that waits in the session. */
bool perf_unwind_dumps(struct session *session, struct symd_error *error);
void perf_forget_dumps(struct session *session);

#endif
