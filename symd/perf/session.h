/*
 * From perf's recordings to one profile: read the inputs, then resolve. Nothing is resolved until
 * all are read, so recordings and the archives that explain them may come in any order.
 *
 * A session owns its profile, and borrows everything in its options.
 */
#ifndef PERF_SESSION_H
#define PERF_SESSION_H

#include "symd/perf/cause.h"
#include "symd/perf/header.h"
#include "symd/perf/read_ahead.h"
#include "symd/profile/profile.h"

#include <symd/symd.h>

/* A limit on the time of samples, in nanoseconds. */
struct time_bound {
    uint64_t time;
    bool is_relative; /* to the first sample of the first recording */
};

typedef VECTOR(int32_t) task_list;

/* Which samples to keep. An empty list allows all. */
struct sample_filter {
    task_list pids;
    task_list tids;
    VECTOR(const char *) names;
    struct time_bound from;
    struct time_bound until;
};

struct session_options {
    struct symd_symbolizer *symbolizer;
    const char *sysroot;
    enum symd_names names;
    bool trust_paths;
    bool no_repair;            /* leave out the callers that functions without a frame hide */
    bool wants_identical_code; /* note the other names of code that several functions share */
    bool wants_timeline;       /* keep the time of each sample, and the offset of each address */
    struct sample_filter filter;
    const struct perf_observer *observer; /* may be NULL */

    void (*warn)(const struct session_options *options, const char *message);
    /* The counts are bytes, or 0 where they are unknown. */
    void (*progress)(const char *stage, uint64_t done, uint64_t total);
};

enum image_kind {
    IMAGE_NONE,
    IMAGE_FILE,
    IMAGE_VDSO,
    IMAGE_JIT,
    IMAGE_KERNEL,
    IMAGE_KERNEL_MODULE,
    IMAGE_KERNEL_SYMBOL, /* one function that the kernel generated, such as a BPF program */
    IMAGE_GUEST,
};

/* All that a recording says about a body of code. Compared as bytes, so it has no padding. */
struct image {
    uint32_t kind;
    uint32_t path;   /* string */
    uint32_t symbol; /* string: the kernel's symbol at `base`, or a generated function's name */
    uint32_t recording;
    uint64_t base; /* in the kernel only */
    uint64_t device;
    uint64_t inode;
    uint64_t generation;
    struct build_id build_id;
};

enum location_kind {
    LOCATION_SAMPLED,
    LOCATION_RETURN_ADDRESS,
    LOCATION_INFERRED,
    LOCATION_KINDS
};

/* Beside each module of the profile, under the same id. */
struct module {
    struct image image;
    uint64_t extent;     /* the highest offset that was mapped */
    uint64_t first_time; /* when it was first mapped; 0 if before the recording */
    bool is_ambiguous;   /* its path named several files, so its listed build-id proves nothing */
    struct id_map locations[LOCATION_KINDS]; /* by offset */
    enum cause cause;

    /* Opened on demand; see perf_open_module() and tables.h. */
    struct symd_module *file;
    struct unwind_table *table;
    bool has_sought_file;
    bool has_sought_table;
    bool has_sought_debug_frame;
};

/* What is left of a recording after it has been read. */
struct recording {
    struct machine machine;
    struct image kernel;
    uint64_t kernel_size;
    uint64_t first_time;
    uint64_t last_time;
    int64_t written; /* nanoseconds since 1970; no earlier than its last record */
    bool has_clock;
    int64_t clock_to_wall;
    uint64_t sample_fields; /* PERF_SAMPLE_ bits that any event has */
    bool is_compressed;
    bool is_incomplete;
};

/* A perf-PID.map among the inputs. */
struct given_map {
    char *name;
    struct text contents;
};

struct session {
    struct session_options options;
    struct profile profile;
    VECTOR(struct module) modules;
    struct interner module_keys;
    VECTOR(struct recording) recordings;
    VECTOR(struct given_map) maps;
    VECTOR(struct pack *) packs;
    struct read_ahead kallsyms;
    struct dumps *dumps; /* a list of the recordings that wait to be unwound */
    int own_vdso;        /* a descriptor plus one; 0 until it is needed */

    uint64_t sample_records;
    uint64_t lost_samples;
    uint64_t filtered_samples;
    uint64_t first_time;
    bool is_incomplete; /* a recording was truncated or damaged */
};

bool session_init(struct session *session, const struct session_options *options,
                  struct symd_error *error);
void session_free(struct session *session);

/*
 * The build that a program, library or vdso was recorded from, or NULL with the module's cause set.
 * The module owns it, and closes it when it is resolved.
 */
struct symd_module *perf_open_module(struct session *session, uint32_t id);

/* Gives every location its frames, and every module its cause. */
bool session_resolve(struct session *session, struct symd_error *error);

__attribute__((format(printf, 2, 3))) void session_warn(const struct session *session,
                                                        const char *format, ...);

#endif
