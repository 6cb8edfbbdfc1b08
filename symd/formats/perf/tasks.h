/*
 * The recorded machine's threads and processes at one moment. Records are applied in time order.
 * The spaces belong to the images' pool. Running out of memory marks the profile as failed.
 */
#ifndef SYMD_FORMATS_PERF_TASKS_H
#define SYMD_FORMATS_PERF_TASKS_H

#include "symd/formats/perf/header.h"
#include "symd/resolve/images.h"

struct thread {
    int32_t pid;
    int32_t tid;
    uint32_t name;     /* string; 0 if unknown */
    uint32_t id;       /* in the profile; NO_ID until a sample needs it */
    uint32_t lifetime; /* in the profile */
};

struct process {
    struct space *space;
    struct space *before_exec; /* kept until the new program is seen running */
    uint32_t version;          /* of `space`: two that have the same are the same */
    uint32_t program;          /* the first image that it mapped, which is never unloaded; or 0 */
    bool has_wide_loader;      /* one for 64 bits, by its name */
};

/* Set the first member, and zero the rest. */
struct tasks {
    struct images *images;

    VECTOR(struct thread) threads;
    VECTOR(struct process) processes;
    struct id_map threads_by_tid;
    struct id_map processes_by_pid;
    uint32_t last_version; /* that any space was given */

    uint32_t workload;      /* the lifetime of the command that perf ran */
    uint32_t workload_name; /* string; 0 if it ran none */
};

/* Applies a record about the name, the start or the end of a thread, and ignores any other. */
void tasks_apply(struct tasks *tasks, const struct record *record, uint64_t time);

/* Each adds one if it is new, and is valid until the next change. NULL if out of memory. */
struct thread *tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid);
struct process *tasks_process(struct tasks *tasks, int32_t pid);

/* Some releases of perf have them the wrong way round in off-CPU samples. */
void tasks_order_ids(const struct tasks *tasks, int32_t *pid, int32_t *tid);

/* A thread's id in the profile, under the name that it has now. */
uint32_t tasks_thread_id(struct tasks *tasks, struct thread *thread);

/* Gives the command that perf ran its arguments, which are among perf's own. */
void tasks_finish(struct tasks *tasks, const struct header *header);
void tasks_free(struct tasks *tasks);

#endif
