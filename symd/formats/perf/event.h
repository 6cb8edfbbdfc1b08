/* The events of a recording. Their attributes say which fields each record has. */
#ifndef FORMATS_PERF_EVENT_H
#define FORMATS_PERF_EVENT_H

#include "symd/base/hash.h"
#include "symd/base/text.h"
#include "symd/formats/perf/format.h"

enum {
    MOST_EVENTS = 1 << 14
};

struct event {
    uint32_t type;
    uint64_t config;
    uint64_t period;    /* 0 when sampling at a frequency */
    uint64_t frequency; /* 0 when sampling with a period */
    uint64_t sample_type;
    uint64_t read_format;
    uint64_t branch_type;
    uint64_t user_registers; /* a mask */
    uint32_t dump_size;      /* the most that is copied of a stack */
    bool is_inherited;
    bool excludes_kernel;
    bool is_precise; /* the processor gives the address, which the chain may have moved on from */
    bool reports_switches;  /* of its threads, in records of their own */
    bool reports_build_ids; /* in the records of mappings */
    bool is_monotonic;     /* its times are those of CLOCK_MONOTONIC, and not of perf's own clock */
    bool has_trailers;     /* records other than samples end with a time and ids */
    bool has_plain_fields; /* see plain_sample.h */
    uint8_t gap_after_time; /* in a sample, up to the processor or the period */
    char *name;             /* NULL until the recording gives one */
};

/* A zeroed table is empty. It owns the names. */
struct event_table {
    VECTOR(struct event) events;
    struct id_map by_id;
    bool has_too_many;
    bool failed; /* out of memory */
};

void event_table_free(struct event_table *table);

/* Adds the event that a perf_event_attr describes. */
void event_table_add(struct event_table *table, struct cursor attribute, struct cursor ids);
void event_table_add_id(struct event_table *table, uint64_t index, uint64_t id);

/* The index of the event that owns an id, or NO_ID. */
uint32_t event_table_find(const struct event_table *table, uint64_t id);

/* Without trailers only samples have times, and the order of the file is all there is. */
static inline bool event_table_has_trailers(const struct event_table *table)
{
    return table->events.count && table->events.items[0].has_trailers;
}

/* The index of the event that a record of the kernel's belongs to, or NO_ID. */
uint32_t record_event(const struct event_table *table, const struct record *record);

void event_table_rename(struct event_table *table, uint32_t index, const char *name);

/* The recorded name, or else the one that perf gives such an event. */
void event_name(struct text *name, const struct event *event);

static inline bool event_is_software(const struct event *event, uint64_t config)
{
    return event->type == PERF_TYPE_SOFTWARE && event->config == config;
}

static inline bool event_is_timer(const struct event *event)
{
    return event_is_software(event, PERF_COUNT_SW_CPU_CLOCK) ||
           event_is_software(event, PERF_COUNT_SW_TASK_CLOCK);
}

/* On hybrid processors the upper half of `config` says which kind of core counts. */
static inline bool event_counts_cycles(const struct event *event)
{
    return event->type == PERF_TYPE_HARDWARE && (uint32_t)event->config == PERF_COUNT_HW_CPU_CYCLES;
}

/* The kernel samples it as a thread leaves the processor. */
static inline bool event_marks_switches(const struct event *event)
{
    return event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           (event->name && starts_with(event->name, "sched:sched_switch"));
}

/* From `perf record --off-cpu`: each period is a time for which a thread was blocked. */
static inline bool event_is_off_cpu(const struct event *event)
{
    return event->name && starts_with(event->name, "offcpu-time");
}

static inline bool event_dumps_stack(const struct event *event)
{
    return (event->sample_type & PERF_SAMPLE_STACK_USER) &&
           (event->sample_type & PERF_SAMPLE_REGS_USER) && event->user_registers;
}

/* A field that the event does not record is 0, or -1 if it is signed. */
struct sample {
    uint32_t event;
    bool is_exact; /* the processor gave the address of an instruction that it had just run */
    uint64_t address;
    int32_t pid;
    int32_t tid;
    int32_t cpu;
    bool may_have_ids_swapped;
    uint64_t time;
    uint64_t period;
    struct cursor counters; /* for sample_next_counter() */
    struct cursor chain;    /* 64-bit entries, innermost first */
    struct cursor calls;    /* from the processor's call stack (LBR), innermost first */

    /* A stack dump, if `abi` is not 0: the thread's state when it was last in user space. */
    uint64_t abi;
    struct bytes registers;
    struct bytes stack; /* only its start, if the record was cut */
    uint64_t stack_size;
    uint64_t stack_position; /* as of a record */
};

/* False if the record is too short, or belongs to no event. */
bool sample_parse(const struct event_table *table, const struct record *record,
                  struct sample *sample);

/* Recordings have no checksums, but a sample that no kernel would write gives damage away. */
bool sample_is_plausible(const struct event_table *table, const struct sample *sample,
                         unsigned mode);

/* The next running count of the events that were read along with the sample. */
bool sample_next_counter(const struct event_table *table, struct sample *sample, uint64_t *id,
                         uint64_t *count);

/* The time and thread at the end of any other record of the kernel's. */
struct sample record_trailer(const struct event_table *table, const struct record *record);

/* When the record was made; 0 if it does not say. */
uint64_t record_time(const struct event_table *table, const struct record *record);

#endif
