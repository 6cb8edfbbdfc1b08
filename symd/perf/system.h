/*
 * The recorded machine at one moment: its threads, its processes and what each has mapped. Records
 * are applied in time order. Running out of memory marks the session's profile as failed.
 */
#ifndef PERF_SYSTEM_H
#define PERF_SYSTEM_H

#include "symd/perf/session.h"
#include "symd/perf/space.h"

struct thread {
    int32_t pid;
    int32_t tid;
    uint32_t name; /* string; 0 if unknown */
    uint32_t id;   /* in the profile; NO_ID until a sample needs it */
};

struct process {
    struct space *space;
    struct space *before_exec; /* kept until the new program is seen running */
};

/* See images.h. */
struct mapped_image {
    struct image image;
    uint64_t base;
    uint64_t extent;
    uint64_t first_time;
    uint32_t module; /* NO_ID until an address falls in it */
};

/* Set the first three members, and zero the rest. */
struct system {
    struct session *session;
    const struct header *header;
    uint32_t recording; /* its index in the session */

    VECTOR(struct thread) threads;
    VECTOR(struct process) processes;
    VECTOR(struct mapped_image) images;
    struct id_map threads_by_tid;
    struct id_map processes_by_pid;
    struct id_map latest_image_by_path;
    struct interner image_keys;
    struct space *kernel_space; /* modules and generated code */
    struct image kernel;        /* owns every other kernel address */
    uint64_t kernel_extent;
    uint32_t kernel_image; /* one more than its index; 0 until it is needed */
    bool lacks_mappings;   /* perf gave up listing those of a running process */
    bool is_finished;
    uint64_t version; /* rises whenever an address may have come to mean something else */
};

/* Applies a record about mappings, names or new tasks, and ignores any other. */
void system_apply(struct system *system, const struct record *record, uint64_t time);

/* Each adds one if it is new, and is valid until the next change. NULL if out of memory. */
struct thread *system_thread(struct system *system, int32_t pid, int32_t tid);
struct process *system_process(struct system *system, int32_t pid);

/* Marks the profile as failed. Returns NULL. */
static inline void *system_out_of_memory(const struct system *system)
{
    system->session->profile.failed = true;
    return NULL;
}

void system_free(struct system *system);

#endif
