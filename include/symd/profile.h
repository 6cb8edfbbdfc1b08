/*
 * A whole profile, read and symbolized: all that a converter needs. It takes whatever `symd perf`
 * does; docs/perf.md says how files are matched to a recording.
 *
 * An open profile never changes, so any number of threads may read it, and all that it hands out
 * lasts until it is closed. Ids and unknowns are as in symd/stacks.h. Times are nanoseconds, by
 * the clock of their recording.
 */
#ifndef SYMD_PROFILE_H
#define SYMD_PROFILE_H

#include <symd/stacks.h>

#ifdef __cplusplus
extern "C" {
#endif

struct symd_profile;

/*
 * A wait is one sample, of an event with an activity. Its time is when it began, its period is how
 * long it took, and its stack is where the thread stopped, below a label that names its kind.
 */
enum symd_waits {
    SYMD_WAITS_IGNORED = 0,
    SYMD_WAITS_BESIDE_SAMPLES = 1, /* add any that were recorded, and leave them unselected */
    /* These two fail if a recording does not tell of waits. They leave no recorded event. */
    SYMD_WAITS_ALONE = 2,
    SYMD_WAITS_AND_RUNNING = 3,
};

/* An empty list allows all. */
struct symd_profile_options {
    size_t size;
    enum symd_names names;
    /* Where a recording has no build-ids, use the files at its paths. */
    bool trust_paths;
    /* Do not put back the callers that functions without a frame hide. */
    bool no_inferred_frames;
    /* The event to mark as selected; NULL: the first that has samples. All are read. */
    const char *event;

    const int32_t *pids;
    size_t pid_count;
    const int32_t *tids;
    size_t tid_count;
    const char *const *commands; /* names of threads */
    size_t command_count;
    uint64_t from;           /* the earliest time to keep */
    uint64_t until;          /* the latest; 0 for no limit */
    bool times_are_relative; /* these two count from the first sample */

    enum symd_waits waits;
    bool selects_idle; /* along with the other waits */
};

/*
 * An input is a profile, "-" for standard input, or an archive or debug file, which goes into the
 * cache. A truncated recording, or an image with no symbols, is a warning to the symbolizer's
 * `notify`, and no failure.
 */
struct symd_profile *symd_profile_open(struct symd_symbolizer *symbolizer,
                                       const char *const *inputs, size_t count,
                                       const struct symd_profile_options *options,
                                       struct symd_error *error);
void symd_profile_close(struct symd_profile *profile);

const struct symd_stacks *symd_profile_stacks(const struct symd_profile *profile);

struct symd_profile_info {
    uint64_t duration; /* from the first sample kept to the last, summed over the recordings */
    uint32_t recording_count;
    uint32_t event_count;
    uint32_t thread_count;
    uint32_t lifetime_count;
    uint32_t total_count;
};

const struct symd_profile_info *symd_profile_info(const struct symd_profile *profile);

struct symd_recording {
    const char *name; /* of its file */
    const char *host;
    const char *kernel_release;
    const char *architecture;
    uint64_t first_time; /* of its samples, before any filter */
    uint64_t last_time;
    int64_t clock_to_wall;    /* add it to a time for nanoseconds since 1970 */
    bool wall_clock_is_exact; /* as with `perf record -k`; otherwise it goes by the file's date */
    bool is_complete;         /* neither truncated nor damaged */
    uint64_t samples;         /* before any filter */
    uint64_t lost_samples;
};

const struct symd_recording *symd_profile_recording(const struct symd_profile *profile,
                                                    uint32_t id);

/* What threads did during an event's periods. Those from BLOCKING_WORKER on are waits. */
enum symd_activity {
    SYMD_ACTIVITY_NONE = 0, /* the event is one that was recorded */
    SYMD_ACTIVITY_RUNNING = 1,
    SYMD_ACTIVITY_BLOCKING_WORKER = 2, /* blocked in an async task, so no other task could run */
    SYMD_ACTIVITY_BLOCKED = 3,
    SYMD_ACTIVITY_PREEMPTED = 4,
    SYMD_ACTIVITY_IDLE = 5, /* a runtime's worker that had nothing to do */
};

struct symd_event {
    const char *name;   /* as recorded */
    const char *family; /* the name that all kinds of core share */
    const char *unit;   /* of its periods: "nanoseconds", "bytes" or "count" */
    uint64_t samples;
    uint64_t period;
    bool is_selected;
    bool is_summed; /* as in a heap dump: only periods are amounts, and there are no times */
    enum symd_activity activity;
};

const struct symd_event *symd_profile_event(const struct symd_profile *profile, uint32_t id);

/* A thread under one name. One that is renamed, or runs another program, gets another id. */
struct symd_thread {
    const char *command;
    int32_t pid;
    int32_t tid;
};

const struct symd_thread *symd_profile_thread(const struct symd_profile *profile, uint32_t id);

/* A thread from its start to its end, whether or not it has samples. */
struct symd_lifetime {
    const char *command;      /* the last name that it had */
    const char *command_line; /* known only of the command that was recorded */
    int32_t pid;
    int32_t tid;
    int32_t parent_pid; /* -1 if unknown */
    uint32_t recording;
    uint64_t start; /* 0 if before the recording */
    uint64_t end;   /* 0 if after it */
};

const struct symd_lifetime *symd_profile_lifetime(const struct symd_profile *profile, uint32_t id);

/* The sum of samples with one event, thread and stack. Several may have the same three. */
struct symd_total {
    uint32_t event;
    uint32_t thread;
    uint32_t stack;
    uint64_t count;
    uint64_t period; /* how much of the event they stand for */
};

const struct symd_total *symd_profile_total(const struct symd_profile *profile, uint32_t id);

struct symd_timed_sample {
    uint32_t recording;
    uint32_t event;
    uint32_t thread;
    uint32_t stack;
    int32_t cpu; /* -1 if it was not recorded */
    uint64_t time;
    uint64_t period;
};

/*
 * Visits every sample of every event: recording after recording, and in time order within each.
 * A wait comes when it ends. The sample lasts until the visitor returns. False stops the walk,
 * which is no failure.
 */
bool symd_profile_each_sample(const struct symd_profile *profile,
                              bool (*visit)(void *context, const struct symd_timed_sample *sample),
                              void *context, struct symd_error *error);

#ifdef __cplusplus
}
#endif

#endif
