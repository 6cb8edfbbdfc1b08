#include "symd/formats/perf/event.h"

#include <inttypes.h>
#include <time.h>

/* Positions in the bit field of perf_event_attr. */
enum {
    FLAG_INHERIT = 1,
    FLAG_EXCLUDE_KERNEL = 5,
    FLAG_FREQUENCY = 10,
    FLAG_PRECISE = 15, /* two bits */
    FLAG_SAMPLE_ID_ALL = 18,
    FLAG_USE_CLOCK_ID = 25,
    FLAG_CONTEXT_SWITCH = 26,
    FLAG_BUILD_ID = 34,
};

void event_table_free(struct event_table *table)
{
    vector_each(event, &table->events)
        free(event->name);
    vector_free(&table->events);
    id_map_free(&table->by_id);
}

/* Big-endian compilers fill a bit field from its other end. */
static bool has_flag(uint64_t flags, unsigned position, bool big_endian)
{
    return flags >> (big_endian ? 63 - position : position) & 1;
}

/* The size of those of `fields` that are in `present`; each takes 64 bits. */
static size_t size_of_fields(uint64_t present, uint64_t fields)
{
    size_t size = 0; /* there are few, and popcount is a call on a plain x86-64 */
    for (uint64_t left = present & fields; left; left &= left - 1)
        size += sizeof(uint64_t);
    return size;
}

static bool records_calls(const struct event *event)
{
    return (event->sample_type & PERF_SAMPLE_BRANCH_STACK) &&
           (event->branch_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

static bool has_other_stacks(const struct event *event)
{
    return records_calls(event) || event_dumps_stack(event);
}

static bool has_plain_fields(const struct event *event)
{
    const uint64_t needed = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    return (event->sample_type & (needed | PERF_SAMPLE_READ)) == needed && !has_other_stacks(event);
}

static size_t gap_after_time(uint64_t type)
{
    return size_of_fields(type, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID);
}

void event_table_add(struct event_table *table, struct cursor attribute, struct cursor ids)
{
    struct event event = {.type = cursor_u32(&attribute)};
    cursor_skip(&attribute, sizeof(uint32_t));
    event.config = cursor_u64(&attribute);
    event.period = cursor_u64(&attribute);
    event.sample_type = cursor_u64(&attribute);
    event.read_format = cursor_u64(&attribute);
    uint64_t flags = cursor_u64(&attribute);
    event.is_inherited = has_flag(flags, FLAG_INHERIT, attribute.big_endian);
    event.excludes_kernel = has_flag(flags, FLAG_EXCLUDE_KERNEL, attribute.big_endian);
    event.is_precise = has_flag(flags, FLAG_PRECISE, attribute.big_endian) ||
                       has_flag(flags, FLAG_PRECISE + 1, attribute.big_endian);
    event.has_trailers = has_flag(flags, FLAG_SAMPLE_ID_ALL, attribute.big_endian);
    event.reports_build_ids = has_flag(flags, FLAG_BUILD_ID, attribute.big_endian);
    event.reports_switches = has_flag(flags, FLAG_CONTEXT_SWITCH, attribute.big_endian);
    if (has_flag(flags, FLAG_FREQUENCY, attribute.big_endian)) {
        event.frequency = event.period;
        event.period = 0;
    }
    table->has_too_many |= table->events.count == MOST_EVENTS;
    if (attribute.overrun || table->has_too_many)
        return;
    /* Older attributes end before these, which then read as 0. */
    cursor_skip(&attribute, 3 * sizeof(uint64_t));
    event.branch_type = cursor_u64(&attribute);
    event.user_registers = cursor_u64(&attribute);
    event.dump_size = cursor_u32(&attribute);
    event.is_monotonic = cursor_u32(&attribute) == CLOCK_MONOTONIC &&
                         has_flag(flags, FLAG_USE_CLOCK_ID, attribute.big_endian);
    event.has_plain_fields = has_plain_fields(&event);
    event.gap_after_time = (uint8_t)gap_after_time(event.sample_type);

    table->failed |= !vector_push(&table->events, event);
    while (!table->failed && cursor_left(&ids) >= sizeof(uint64_t))
        event_table_add_id(table, table->events.count - 1, cursor_u64(&ids));
}

void event_table_add_id(struct event_table *table, uint64_t index, uint64_t id)
{
    if (!id || index >= table->events.count)
        return;
    uint32_t *owner = id_map_slot(&table->by_id, id);
    table->failed |= !owner;
    if (owner)
        *owner = (uint32_t)index;
}

uint32_t event_table_find(const struct event_table *table, uint64_t id)
{
    /* Records that perf makes up, for what ran before it started, have the id 0. */
    if (id == 0 || table->events.count == 1)
        return table->events.count ? 0 : NO_ID;
    return id_map_find(&table->by_id, id);
}

void event_table_rename(struct event_table *table, uint32_t index, const char *name)
{
    if (index >= table->events.count || !*name)
        return;
    struct event *event = &table->events.items[index];
    free(event->name);
    event->name = strdup(name);
    table->failed |= !event->name;
}

void event_name(struct text *name, const struct event *event)
{
    static const char *const hardware[] = {"cycles",
                                           "instructions",
                                           "cache-references",
                                           "cache-misses",
                                           "branches",
                                           "branch-misses",
                                           "bus-cycles",
                                           "stalled-cycles-frontend",
                                           "stalled-cycles-backend",
                                           "ref-cycles"};
    static const char *const software[] = {
        "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
        "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};
    /* On hybrid processors the upper half says which kind of core counts. */
    uint32_t counter = (uint32_t)event->config;

    if (event->name)
        text_string(name, event->name);
    else if (event->type == PERF_TYPE_HARDWARE && counter < COUNT_OF(hardware))
        text_string(name, hardware[counter]);
    else if (event->type == PERF_TYPE_SOFTWARE && event->config < COUNT_OF(software))
        text_string(name, software[event->config]);
    else
        text_format(name, "event-%u-0x%" PRIx64, event->type, event->config);
}

static ALWAYS_INLINE uint64_t read_if(struct cursor *cursor, uint64_t present, uint64_t field)
{
    return present & field ? cursor_u64(cursor) : 0;
}

/* Every event of a recording has its id in the same place, so the first one tells where. */
uint32_t record_event(const struct event_table *table, const struct record *record)
{
    if (table->events.count <= 1)
        return event_table_find(table, 0);
    uint64_t type = table->events.items[0].sample_type;
    struct cursor body = record->body;
    bool is_outermost = type & PERF_SAMPLE_IDENTIFIER;
    if (!is_outermost && !(type & PERF_SAMPLE_ID))
        return 0;
    if (record->type == PERF_RECORD_SAMPLE) {
        uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
        cursor_skip(&body, is_outermost ? 0 : size_of_fields(type, before));
    } else {
        uint64_t after = is_outermost ? 0 : PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
        cursor_skip(&body, cursor_left(&body) - size_of_fields(type, after) - sizeof(uint64_t));
    }
    uint64_t id = cursor_u64(&body);
    return body.overrun ? NO_ID : event_table_find(table, id);
}

/* The fields from the thread to the processor, which samples and trailers have in one order. */
static ALWAYS_INLINE void read_context(struct cursor *body, uint64_t type, struct sample *sample)
{
    sample->pid = sample->tid = sample->cpu = -1;
    if (type & PERF_SAMPLE_TID) {
        sample->pid = (int32_t)cursor_u32(body);
        sample->tid = (int32_t)cursor_u32(body);
    }
    sample->time = read_if(body, type, PERF_SAMPLE_TIME);
    cursor_skip(body, gap_after_time(type));
    if (type & PERF_SAMPLE_CPU) {
        sample->cpu = (int32_t)cursor_u32(body);
        cursor_skip(body, sizeof(uint32_t));
    }
}

static ALWAYS_INLINE struct cursor split_array(struct cursor *body, uint64_t count,
                                               size_t item_size)
{
    return cursor_split(body, min_u64(count, UINT32_MAX) * item_size);
}

static const uint64_t counter_times =
    PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

static ALWAYS_INLINE struct cursor split_counters(struct cursor *body, uint64_t format)
{
    size_t size = sizeof(uint64_t) + size_of_fields(format, PERF_FORMAT_ID | PERF_FORMAT_LOST);
    if (!(format & PERF_FORMAT_GROUP))
        return cursor_split(body, size + size_of_fields(format, counter_times));
    uint64_t count = cursor_u64(body);
    cursor_skip(body, size_of_fields(format, counter_times));
    return split_array(body, count, size);
}

/* The fields that follow the chain, as far as they can add to it. */
static ALWAYS_INLINE void read_other_stacks(struct cursor *body, const struct event *event,
                                            uint16_t cut_dump_size, struct sample *sample)
{
    uint64_t type = event->sample_type;
    if (type & PERF_SAMPLE_RAW)
        cursor_skip(body, cursor_u32(body));
    if (type & PERF_SAMPLE_BRANCH_STACK) {
        uint64_t count = cursor_u64(body);
        read_if(body, event->branch_type, PERF_SAMPLE_BRANCH_HW_INDEX);
        struct cursor branches = split_array(body, count, BRANCH_SIZE);
        split_array(body, count, size_of_fields(event->branch_type, BRANCHES_HAVE_COUNTERS));
        if (records_calls(event))
            sample->calls = branches;
    }
    if (!event_dumps_stack(event))
        return;
    sample->abi = cursor_u64(body);
    if (sample->abi)
        sample->registers = cursor_bytes(body, size_of_fields(event->user_registers, UINT64_MAX));
    uint64_t size = cursor_u64(body);
    sample->stack = cursor_bytes(body, cut_dump_size ? cursor_left(body) : size);
    if (sample->stack.size && !cut_dump_size) /* the kernel may have filled only part of it */
        sample->stack.size = min_u64(sample->stack.size, cursor_u64(body));
    sample->stack_size = cut_dump_size ?: sample->stack.size;
}

/* Since perf 6.16 the usual fields are empty, or those of the thread that ran before. */
static ALWAYS_INLINE bool read_off_cpu(struct cursor *body, struct sample *sample)
{
    struct cursor raw = cursor_split(body, cursor_u32(body));
    sample->pid = (int32_t)cursor_u32(&raw);
    sample->tid = (int32_t)cursor_u32(&raw);
    sample->may_have_ids_swapped = true;
    sample->period = cursor_u64(&raw);
    uint64_t count = cursor_u64(&raw);
    sample->chain = split_array(&raw, count, sizeof(uint64_t));
    struct cursor chain = sample->chain;
    cursor_u64(&chain); /* the marker */
    sample->address = cursor_u64(&chain);
    return !raw.overrun && !body->overrun;
}

bool sample_parse(const struct event_table *table, const struct record *record,
                  struct sample *sample)
{
    uint32_t index = record_event(table, record);
    *sample = (struct sample){.event = index, .is_exact = record->misc & PERF_RECORD_MISC_EXACT_IP};
    if (index == NO_ID)
        return false;
    const struct event *event = &table->events.items[sample->event];
    uint64_t type = event->sample_type;
    struct cursor body = record->body;
    read_if(&body, type, PERF_SAMPLE_IDENTIFIER);
    sample->address = read_if(&body, type, PERF_SAMPLE_IP);
    read_context(&body, type, sample);
    sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&body) : max_u64(event->period, 1);
    sample->counters = sample->chain = sample->calls = cursor_split(&body, 0);
    if (type & PERF_SAMPLE_READ)
        sample->counters = split_counters(&body, event->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN) {
        uint64_t count = cursor_u64(&body);
        sample->chain = split_array(&body, count, sizeof(uint64_t));
    }
    if ((type & PERF_SAMPLE_RAW) && event_is_off_cpu(event))
        return read_off_cpu(&body, sample);
    if (has_other_stacks(event))
        read_other_stacks(&body, event, record->cut_dump_size, sample);
    if (sample->stack.size && record->position)
        sample->stack_position =
            record->position + (uint64_t)(sample->stack.data - record->body.at);
    return !body.overrun;
}

bool sample_is_plausible(const struct event_table *table, const struct sample *sample,
                         unsigned mode)
{
    const uint32_t most_tasks = 1 << 22; /* the kernel's PID_MAX_LIMIT; -1 is a task that ended */
    if ((uint32_t)sample->pid + 1 > most_tasks || (uint32_t)sample->tid + 1 > most_tasks)
        return false;
    struct cursor chain = sample->chain;
    uint64_t marker = cursor_u64(&chain);
    if (chain.overrun)
        return true;
    const struct event *event = &table->events.items[sample->event];
    bool repeats_address = mode == PERF_RECORD_MISC_USER && marker == PERF_CONTEXT_USER &&
                           (event->sample_type & PERF_SAMPLE_IP) && !event->is_precise &&
                           event->type <= PERF_TYPE_SOFTWARE && cursor_left(&chain);
    return repeats_address ? cursor_u64(&chain) == sample->address : marker >= PERF_CONTEXT_MAX;
}

bool sample_next_counter(const struct event_table *table, struct sample *sample, uint64_t *id,
                         uint64_t *count)
{
    uint64_t format = table->events.items[sample->event].read_format;
    if (!cursor_left(&sample->counters) || !(format & PERF_FORMAT_ID))
        return false;
    *count = cursor_u64(&sample->counters);
    if (!(format & PERF_FORMAT_GROUP))
        cursor_skip(&sample->counters, size_of_fields(format, counter_times));
    *id = cursor_u64(&sample->counters);
    read_if(&sample->counters, format, PERF_FORMAT_LOST);
    return true;
}

struct sample record_trailer(const struct event_table *table, const struct record *record)
{
    const uint64_t fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                            PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    struct sample trailer = {.event = NO_ID};
    if (event_table_has_trailers(table))
        trailer.event = record_event(table, record);
    uint64_t type = trailer.event == NO_ID ? 0 : table->events.items[trailer.event].sample_type;
    struct cursor body = record->body;
    cursor_skip(&body, cursor_left(&body) - size_of_fields(type, fields));
    read_context(&body, type & fields, &trailer);
    return trailer;
}

uint64_t record_time(const struct event_table *table, const struct record *record)
{
    if (!event_table_has_trailers(table))
        return 0;
    if (record->type != PERF_RECORD_SAMPLE)
        return record_trailer(table, record).time;
    uint32_t event = record_event(table, record);
    if (event == NO_ID)
        return 0;
    uint64_t type = table->events.items[event].sample_type;
    struct cursor body = record->body;
    cursor_skip(&body,
                size_of_fields(type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID));
    return read_if(&body, type, PERF_SAMPLE_TIME);
}
