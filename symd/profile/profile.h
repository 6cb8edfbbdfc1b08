/*
 * A profile: how often each call stack was seen, by event and thread.
 *
 * A sample has a stack, a stack is a list of locations, and a location is one address of a module
 * with its chain of frames, inlined ones included. Each is stored once and named by a 32-bit id, so
 * memory follows the number of distinct stacks. A reader adds the locations and a resolver later
 * gives them their frames.
 *
 * The profile owns everything in it. When memory runs out, `failed` is set and stays set, and the
 * call returns id 0, which always exists; so a reader adds freely and tests once.
 */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include "symd/base/hash.h"
#include "symd/profile/recording.h"
#include "symd/profile/timeline.h"

/* Module 0 and location 0 stand for addresses that belong to nothing. String 0 is "". */
enum {
    PROFILE_UNKNOWN = 0
};

struct profile_module {
    uint32_t path;     /* string */
    uint32_t build_id; /* string */
    uint64_t base;     /* where offset 0 lay in memory when the module was first seen */
    const char *cause; /* the code for why it has frames without names, or NULL */
    uint32_t image;    /* what the resolver knows it by */
    bool is_kernel;
};

/* Code that a process, or the kernel, had in memory from some time on. */
struct profile_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;   /* of `start` in the module */
    uint64_t time;     /* 0 if it was there before the recording */
    int32_t pid;       /* -1 for the kernel */
    uint32_t path;     /* string */
    uint32_t build_id; /* string */
    uint32_t module;   /* PROFILE_UNKNOWN if no address fell in its file */
};

enum profile_frame_flags {
    FRAME_INLINED = 1 << 0,
    FRAME_KERNEL = 1 << 1,
    FRAME_STANDARD = 1 << 2, /* of a language's standard library or runtime */
    FRAME_UNRESOLVED = 1 << 3,
    FRAME_INFERRED = 1 << 4, /* the recording skipped it, but the code proves that it was there */
    FRAME_LABEL = 1 << 5,    /* it is no code, but a remark such as "[blocked]"; see waits.h */
};

/* Compared as bytes, so it has no padding. Unknown strings and numbers are 0. */
struct profile_frame {
    uint32_t name;
    uint32_t linkage_name;
    uint32_t file;
    uint32_t line;
    uint32_t column;
    uint32_t declaration_line;
    uint32_t module;
    uint32_t flags;
};

struct profile_location {
    uint64_t offset;          /* in the module, as recorded */
    uint64_t address_in_file; /* 0 unless a file named it */
    uint32_t module;
    uint32_t symbol_size;
    uint32_t symbol_offset; /* from the start of the function */
    uint32_t first_frame;   /* in `chains` */
    uint32_t frame_count;
    uint32_t identical_code; /* string: a line for each function that shares this code, or 0 */
    bool has_symbol;
    bool is_return_address;
    bool is_inferred; /* it stands for a whole function, and its offset is where that starts */
};

struct profile_thread {
    int32_t pid;
    int32_t tid;
    uint32_t name; /* string */
};

/* One thread from its start to its end. A thread id that is used again gets another. */
struct profile_lifetime {
    int32_t pid;
    int32_t tid;
    int32_t parent_pid;    /* -1 if unknown */
    uint32_t name;         /* string: the last that it had */
    uint32_t command_line; /* string: of the command that was recorded, and 0 for any other */
    uint32_t recording;
    uint64_t start; /* 0 if before the recording */
    uint64_t end;   /* 0 if after it */
};

/* Of an event's periods. */
enum event_unit {
    UNIT_COUNT,
    UNIT_NANOSECONDS,
    UNIT_BYTES,
    UNIT_OBJECTS,
};

/* What a thread did during the periods of an event; see waits.h. */
enum activity {
    ACTIVITY_NONE, /* the event is one that was recorded */
    ACTIVITY_RUNNING,
    ACTIVITY_BLOCKING_WORKER, /* blocked in a task, whose worker can run no other meanwhile */
    ACTIVITY_BLOCKED,
    ACTIVITY_PREEMPTED,
    ACTIVITY_IDLE, /* a runtime's worker that has nothing to do */
    ACTIVITY_COUNT
};

struct profile_event {
    uint32_t name;       /* string: as recorded */
    uint32_t family;     /* string: the name that the kinds of core in a hybrid processor share */
    uint64_t recordings; /* that have it: a bit for each, modulo 64 */
    enum event_unit unit;
    enum activity activity;
    uint64_t frequency; /* if not 0: it takes so many samples in a second of processor time */
    /* Its input had sums and no times. Periods are then its weights, and counts only tell noise. */
    bool is_summed;
    bool is_timer; /* its periods are processor time */
    bool is_dummy; /* it only carries notes on processes and mappings */
    bool is_selected;
    uint64_t samples;
    uint64_t period;
};

struct profile_sample {
    uint32_t event;
    uint32_t thread;
    uint32_t stack;
    uint32_t exact; /* 0, or a location from a moment before the stack; see resolve/precise.h */
    uint64_t count;
    uint64_t period;
};

/* One occurrence of a sample that has its place in time, but is not yet counted. */
struct pending_sample {
    uint32_t event;
    uint32_t thread;
    uint32_t stack;
    struct moment moment;
    uint64_t place; /* in the timeline */
    uint32_t exact; /* 0, or as in a profile_sample */
};

/* Ids, innermost first. Valid until the profile next grows. */
struct id_list {
    const uint32_t *ids;
    uint32_t count;
};

static inline struct id_list id_list_of(const id_vector *vector)
{
    return (struct id_list){vector->items, (uint32_t)vector->count};
}

struct profile {
    struct interner strings;
    struct interner frames;
    struct interner stacks;
    struct interner threads;
    struct interner sample_keys;
    VECTOR(struct profile_module) modules;
    VECTOR(struct profile_location) locations;
    VECTOR(uint32_t) chains;
    VECTOR(struct profile_event) events;
    VECTOR(struct profile_sample) samples;
    id_vector scratch;

    VECTOR(struct recording) recordings;
    VECTOR(struct profile_mapping) mappings;
    VECTOR(struct profile_lifetime) lifetimes;
    struct timeline *timeline; /* borrowed; NULL unless the time of each sample is wanted */
    uint64_t first_time;       /* of the first recording's first sample, before any filter */
    uint64_t duration;         /* in nanoseconds */
    bool failed;
};

bool profile_init(struct profile *profile);
void profile_free(struct profile *profile);

/* `string` may be NULL, but may not point into the profile. */
uint32_t profile_add_string(struct profile *profile, const char *string);
uint32_t profile_add_module(struct profile *profile, struct profile_module module);
uint32_t profile_add_location(struct profile *profile, struct profile_location location);
uint32_t profile_add_stack(struct profile *profile, struct id_list locations);
uint32_t profile_add_thread(struct profile *profile, struct profile_thread thread);

/* Events of one name are one event. */
uint32_t profile_add_event(struct profile *profile, struct profile_event event);

/*
 * Counts one occurrence, in two steps, between which a reader may complete its stack. Begin them in
 * time order. `moment.sample` is filled in here, and returned.
 */
struct pending_sample profile_begin_sample(struct profile *profile, uint32_t event, uint32_t thread,
                                           uint32_t stack, struct moment moment);
uint32_t profile_finish_sample(struct profile *profile, struct pending_sample pending);

/* More occurrences of samples that the profile has, in one step. */
void profile_repeat_samples(struct profile *profile, const struct moment *moments, size_t count);

/* Adds to a sample of a summed event, as one moment. A count of 0 is taken as 1. */
void profile_add_sum(struct profile *profile, struct profile_sample sum);

/* The sums over all recordings of `samples`, `lost_samples`, `has_waits` and `is_incomplete`. */
struct recording profile_sum_recordings(const struct profile *profile);

/*
 * Appends a frame to a location's chain. A chain is added in one go, innermost first. The frame's
 * module and the flags that follow from its origin are filled in here.
 */
void profile_add_frame(struct profile *profile, uint32_t location, struct profile_frame frame);

/* The same for a frame that another location of the module has already. */
void profile_extend_chain(struct profile *profile, uint32_t location, uint32_t frame);

/* The id of a frame that is taken as it is, for a view to put into the chains. */
uint32_t profile_store_frame(struct profile *profile, struct profile_frame frame);

/* The string "MODULE+0xOFFSET", which names a frame that has no better name. */
uint32_t profile_add_offset_name(struct profile *profile, uint32_t location);

/* Gives each location from `first` on that has no frame one with such a name. */
void profile_name_unresolved(struct profile *profile, uint32_t first);

static inline const char *profile_string(const struct profile *profile, uint32_t id)
{
    return (const char *)profile->strings.bytes.items + id;
}

static inline const char *profile_module_path(const struct profile *profile, uint32_t module)
{
    return profile_string(profile, profile->modules.items[module].path);
}

static inline const struct profile_frame *profile_frame(const struct profile *profile, uint32_t id)
{
    return (const struct profile_frame *)profile->frames.bytes.items + id;
}

static inline const struct profile_thread *profile_thread(const struct profile *profile,
                                                          uint32_t id)
{
    return (const struct profile_thread *)profile->threads.bytes.items + id;
}

/* The locations of a stack; there is at least one. */
static inline struct id_list profile_stack(const struct profile *profile, uint32_t id)
{
    const uint32_t *words = (const uint32_t *)profile->stacks.bytes.items + id;
    return (struct id_list){words + 1, words[0]};
}

/* The frames of a location. */
static inline struct id_list profile_chain(const struct profile *profile, uint32_t location)
{
    const struct profile_location *place = &profile->locations.items[location];
    return (struct id_list){profile->chains.items + place->first_frame, place->frame_count};
}

static inline bool profile_is_in_kernel(const struct profile *profile, uint32_t location)
{
    return profile->modules.items[profile->locations.items[location].module].is_kernel;
}

static inline bool profile_is_selected(const struct profile *profile,
                                       const struct profile_sample *sample)
{
    return profile->events.items[sample->event].is_selected;
}

#endif
