/*
 * The recorded machine at one moment: its threads, its processes and what each has mapped. Records
 * are applied in time order, and addresses become locations of the session's profile. Running out
 * of memory marks that profile as failed.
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

/* An image becomes a module of the profile when an address first falls in it. */
struct mapped_image {
    struct image image;
    uint64_t base;
    uint64_t extent;
    uint64_t first_time;
    uint32_t module; /* NO_ID until then */
};

/* Set the first three members, and zero the rest. */
struct system {
    struct perf_session *session;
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

/* The location of an address, where `mode` is a PERF_RECORD_MISC_ processor mode. */
uint32_t system_locate(struct system *system, const struct space *space, unsigned mode,
                       uint64_t address, bool is_return_address);

/* The kernel's build-id, as far as the recording has told it. */
const struct build_id *system_kernel_id(const struct system *system);

/* Tells the session's modules what only the whole recording shows, and completes `kernel`.
 * Addresses may still be located afterwards. */
void system_finish(struct system *system);
void system_free(struct system *system);

#endif
