#include "symd/formats/perf/sampler.h"

#include "symd/formats/perf/registers.h"
#include "symd/profile/events.h"

enum {
    RECENT_ADDRESS_BITS = 14
};

struct recent_address {
    uint64_t address;
    uint32_t context; /* the version of the space, the mode and the kind of address; never 0 */
    uint32_t location;
};

static struct profile *profile_of(const struct sampler *sampler)
{
    return sampler->load->profile;
}

static const struct event_table *events_of(const struct sampler *sampler)
{
    return &sampler->mappings->header->events;
}

/* A pipe names its events after it declares them, so this waits for the first sample. */
static void add_new_events(struct sampler *sampler)
{
    struct profile *profile = profile_of(sampler);
    while (sampler->event_ids.count < events_of(sampler)->events.count && !profile->failed) {
        const struct event *event = &events_of(sampler)->events.items[sampler->event_ids.count];
        AUTO_TEXT struct text name = {0};
        AUTO_TEXT struct text family = {0};
        sampler->has_dumps |= event_dumps_stack(event);
        event_name(&name, event);
        if (text_terminated(&name))
            event_family(&family, name.data);
        struct profile_event added = {
            .unit =
                event_is_timer(event) || event_is_off_cpu(event) ? UNIT_NANOSECONDS : UNIT_COUNT,
            .frequency = event_counts_cycles(event) ? event->frequency : 0,
            .is_timer = event_is_timer(event),
            .is_dummy = event_is_software(event, PERF_COUNT_SW_DUMMY),
        };
        added.name = profile_add_string(profile, text_terminated(&name));
        added.family = profile_add_string(profile, text_terminated(&family));
        uint32_t id = profile_add_event(profile, added);
        profile->failed |= name.failed || family.failed || !vector_push(&sampler->event_ids, id);
    }
}

/* A broken chain goes on with junk; however much of it there is, it makes one frame. */
static ALWAYS_INLINE void push_location(struct sampler *sampler, uint32_t location)
{
    if (location == PROFILE_UNKNOWN && sampler->stack.count &&
        *vector_last(&sampler->stack) == PROFILE_UNKNOWN)
        return;
    profile_of(sampler)->failed |= !vector_push(&sampler->stack, location);
}

static unsigned mode_of_marker(uint64_t marker)
{
    switch (marker) {
    case PERF_CONTEXT_KERNEL:
        return PERF_RECORD_MISC_KERNEL;
    case PERF_CONTEXT_USER:
        return PERF_RECORD_MISC_USER;
    case PERF_CONTEXT_HV:
        return PERF_RECORD_MISC_HYPERVISOR;
    case PERF_CONTEXT_GUEST:
    case PERF_CONTEXT_GUEST_KERNEL:
    case PERF_CONTEXT_GUEST_USER:
        return PERF_RECORD_MISC_GUEST_KERNEL;
    default:
        return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
    }
}

enum {
    CONTEXT_RETURN_ADDRESS = 1 << 3,
    CONTEXT_VALID = 1 << 4,
};

static uint32_t context_of(const struct sampler *sampler, const struct process *process,
                           unsigned mode)
{
    uint32_t version =
        mode == PERF_RECORD_MISC_KERNEL ? sampler->mappings->kernel_version : process->version;
    return version << 5 | CONTEXT_VALID | mode;
}

/* Nearly every address of a chain was met a moment ago, which spares a search and a hash table. */
static ALWAYS_INLINE uint32_t locate(struct sampler *sampler, const struct process *process,
                                     uint32_t context, uint64_t address)
{
    struct recent_address *recent = &sampler->recent[hash_to_bits(address, RECENT_ADDRESS_BITS)];
    if (unlikely(recent->address != address || recent->context != context))
        *recent =
            (struct recent_address){address, context,
                                    mappings_locate(sampler->mappings, process->space,
                                                    context & PERF_RECORD_MISC_CPUMODE_MASK,
                                                    address, context & CONTEXT_RETURN_ADDRESS)};
    return recent->location;
}

/* The first address of a context is where it was interrupted, which is seldom recent. */
static uint32_t locate_interrupted(struct sampler *sampler, const struct process *process,
                                   unsigned mode, uint64_t address)
{
    /* Until execve() returns, the saved registers are still those of the old program. */
    bool is_old = unlikely(process->before_exec) && !space_find(process->space, address);
    uint32_t location = mappings_locate(
        sampler->mappings, is_old ? process->before_exec : process->space, mode, address, false);
    sampler->last_leaves[mode == PERF_RECORD_MISC_KERNEL] = (struct last_leaf){location, address};
    return location;
}

/* It is most likely in the image of the last one. */
void sampler_expect(const struct sampler *sampler, unsigned mode, uint64_t address)
{
    struct last_leaf last = sampler->last_leaves[mode == PERF_RECORD_MISC_KERNEL];
    const struct profile_location *near = &profile_of(sampler)->locations.items[last.location];
    const struct image *image = image_of_module(sampler->load->images, near->module);
    id_map_prefetch(&image->locations[LOCATION_SAMPLED], near->offset + address - last.address + 1);
}

/* The others are return addresses. Takes them up to the next marker, for which there is room. */
static void push_callers(struct sampler *sampler, const struct process *process,
                         struct cursor *chain, unsigned mode)
{
    uint32_t context = context_of(sampler, process, mode) | CONTEXT_RETURN_ADDRESS;
    uint32_t *end = sampler->stack.items + sampler->stack.count, last = end[-1];
    struct cursor rest = *chain;
    while (cursor_left(&rest) >= sizeof(uint64_t)) {
        struct cursor next = rest;
        uint64_t entry = cursor_u64(&next);
        /* A user stack can hold junk that looks like a marker, but no context follows it. */
        bool is_address = entry < PERF_CONTEXT_MAX;
        if (unlikely(!is_address) && mode != PERF_RECORD_MISC_USER &&
            (entry == CONTEXT_USER_DEFERRED || mode_of_marker(entry)))
            break;
        uint32_t location = is_address ? locate(sampler, process, context, entry) : PROFILE_UNKNOWN;
        if (location != PROFILE_UNKNOWN || last != PROFILE_UNKNOWN)
            *end++ = last = location;
        rest = next;
    }
    sampler->stack.count = (size_t)(end - sampler->stack.items);
    *chain = rest;
}

/* Pushes a chain's locations. True if its user part is deferred, under `*cookie`. */
static bool push_chain(struct sampler *sampler, const struct process *process, struct cursor chain,
                       unsigned mode, uint64_t *cookie)
{
    if (!vector_reserve(&sampler->stack, cursor_left(&chain) / sizeof(uint64_t) + 1)) {
        profile_of(sampler)->failed = true;
        return false;
    }
    while (cursor_left(&chain)) {
        uint64_t entry = cursor_u64(&chain);
        if (entry == CONTEXT_USER_DEFERRED) {
            *cookie = cursor_u64(&chain);
            return true;
        }
        if (entry < PERF_CONTEXT_MAX) {
            push_location(sampler, locate_interrupted(sampler, process, mode, entry));
            push_callers(sampler, process, &chain, mode);
        } else if (mode_of_marker(entry)) {
            mode = mode_of_marker(entry);
        } else {
            push_location(sampler, PROFILE_UNKNOWN);
        }
    }
    return false;
}

/* How many of the locations so far are the kernel's, which come first. */
static size_t kernel_depth(const struct sampler *sampler)
{
    const struct profile *profile = profile_of(sampler);
    size_t depth = sampler->stack.count;
    while (depth && !profile_is_in_kernel(profile, sampler->stack.items[depth - 1]))
        depth--;
    return depth;
}

/* The processor's own list of calls replaces the user part of a chain, after its first address. */
static void push_calls(struct sampler *sampler, const struct process *process, struct cursor calls)
{
    size_t depth = kernel_depth(sampler);
    sampler->stack.count = min_u64(sampler->stack.count, depth + 1);
    while (cursor_left(&calls)) {
        struct cursor call = cursor_split(&calls, BRANCH_SIZE);
        uint64_t from = cursor_u64(&call), to = cursor_u64(&call);
        if (sampler->stack.count == depth)
            push_location(sampler, mappings_locate(sampler->mappings, process->space,
                                                   PERF_RECORD_MISC_USER, to, false));
        if (from)
            push_location(sampler, mappings_locate(sampler->mappings, process->space,
                                                   PERF_RECORD_MISC_USER, from, false));
    }
}

static uint32_t intern_stack(struct sampler *sampler)
{
    if (!sampler->stack.count)
        return PROFILE_UNKNOWN;
    return profile_add_stack(profile_of(sampler), id_list_of(&sampler->stack));
}

static waiting_list *waiting_of(struct sampler *sampler, int32_t tid)
{
    uint32_t *index = id_map_slot(&sampler->waiting_by_tid, (uint32_t)tid + 1ULL);
    if (!index || (*index == NO_ID && !vector_push(&sampler->waiting, {0}))) {
        profile_of(sampler)->failed = true;
        return NULL;
    }
    if (*index == NO_ID)
        *index = (uint32_t)sampler->waiting.count - 1;
    return &sampler->waiting.items[*index];
}

/* Counts waiting samples. Those with this cookie get `chain`; the others will never get theirs. */
static void complete(struct sampler *sampler, waiting_list *list, const struct process *process,
                     uint64_t cookie, struct cursor chain)
{
    struct profile *profile = profile_of(sampler);
    vector_each(waiting, list) {
        struct pending_sample *sample = &waiting->sample;
        sampler->stack.count = 0;
        if (sample->stack != NO_ID) {
            struct id_list kernel = profile_stack(profile, sample->stack);
            for (uint32_t i = 0; i < kernel.count; i++)
                push_location(sampler, kernel.ids[i]);
        }
        if (process && waiting->cookie == cookie)
            push_chain(sampler, process, chain, PERF_RECORD_MISC_USER, &(uint64_t){0});
        sample->stack = intern_stack(sampler);
        profile_finish_sample(profile, *sample);
    }
    list->count = 0;
}

void sampler_add_deferred_chain(struct sampler *sampler, const struct record *record)
{
    struct sample trailer = record_trailer(events_of(sampler), record);
    struct cursor body = record->body;
    uint64_t cookie = cursor_u64(&body);
    uint64_t count = min_u64(cursor_u64(&body), UINT16_MAX);
    struct cursor chain = cursor_split(&body, count * sizeof(uint64_t));
    waiting_list *list = waiting_of(sampler, trailer.tid);
    if (list)
        complete(sampler, list, tasks_process(sampler->mappings->tasks, trailer.pid), cookie,
                 chain);
}

/* By how much a counter has risen since it was last read. */
static uint64_t count_rise(struct sampler *sampler, const struct sample *sample, uint64_t id,
                           uint64_t count)
{
    bool is_per_thread = events_of(sampler)->events.items[sample->event].is_inherited;
    const uint64_t key[] = {id, is_per_thread ? (uint64_t)sample->tid : 0};
    uint32_t offset = intern(&sampler->counter_keys, key, sizeof key);
    size_t index = offset / sizeof key;
    if (offset == NO_ID || (index == sampler->counts.count && !vector_push(&sampler->counts, 0))) {
        profile_of(sampler)->failed = true;
        return 0;
    }
    uint64_t last = sampler->counts.items[index];
    sampler->counts.items[index] = count;
    return count >= last ? count - last : count;
}

/* Where a sample was taken, with the sampler's `stack`. The members of a group share it. */
struct place {
    const struct process *process;
    bool is_wanted;
    bool is_deferred;
    bool is_in_kernel;
    bool needs_unwinding;
    uint64_t cookie;
    uint32_t thread;
    uint32_t exact;
};

/*
 * Whether the stack may start elsewhere than at the sample's address: a precise sample's chain and
 * registers are from a later moment, and a chain may have been asked to leave out the kernel.
 */
static bool has_address_apart(const struct sample *sample)
{
    struct cursor chain = sample->chain;
    cursor_skip(&chain, sizeof(uint64_t));
    uint64_t first = cursor_u64(&chain);
    return sample->address && (chain.overrun ? sample->abi : first != sample->address);
}

static struct place find_place(struct sampler *sampler, const struct sample *sample, unsigned mode)
{
    struct thread *thread = tasks_thread(sampler->mappings->tasks, sample->pid, sample->tid);
    struct process *process = tasks_process(sampler->mappings->tasks, sample->pid);
    struct place place = {.process = process};
    if (!thread || !process)
        return place;
    if (mode == PERF_RECORD_MISC_USER)
        space_release(&sampler->load->images->spaces, &process->before_exec);
    place.thread = tasks_thread_id(sampler->mappings->tasks, thread);
    place.is_wanted =
        filter_allows_thread(sampler->load->filter, profile_of(sampler), place.thread) &&
        filter_allows_time(sampler->load->filter, profile_of(sampler), sample->time);
    sampler->load->filtered_samples += !place.is_wanted;
    if (!place.is_wanted)
        return place;
    time_span_extend(&sampler->kept, sample->time);

    sampler->stack.count = 0;
    if (has_address_apart(sample)) {
        place.exact = locate(sampler, process, context_of(sampler, process, mode), sample->address);
        if (place.exact == PROFILE_UNKNOWN && mode == PERF_RECORD_MISC_USER)
            push_location(sampler, PROFILE_UNKNOWN);
    }
    place.is_deferred = push_chain(sampler, process, sample->chain, mode, &place.cookie);
    bool has_user_part = sampler->stack.count > 1 &&
                         !profile_is_in_kernel(profile_of(sampler), *vector_last(&sampler->stack));
    if (!sampler->stack.count && !place.is_deferred)
        push_location(sampler, mappings_locate(sampler->mappings, process->space, mode,
                                               sample->address, false));
    bool is_of_host = mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_USER;
    if (is_of_host && cursor_left(&sample->calls)) {
        push_calls(sampler, process, sample->calls);
        place.is_deferred = false;
    } else {
        place.needs_unwinding = is_of_host && sample->abi && !has_user_part;
    }
    place.is_in_kernel = mode == PERF_RECORD_MISC_KERNEL;
    return place;
}

static void wait_for_chain(struct sampler *sampler, const struct sample *sample, uint64_t cookie,
                           struct pending_sample pending)
{
    waiting_list *list = waiting_of(sampler, sample->tid);
    if (!list)
        return;
    /* A new cookie is a new entry into the kernel, so the record for the last one was lost. */
    if (list->count && vector_last(list)->cookie != cookie)
        complete(sampler, list, NULL, 0, sample->chain);
    profile_of(sampler)->failed |= !vector_push(list, {cookie, pending});
}

/* Its id in the profile; NO_ID if it is left out, or has to wait. */
static uint32_t count_sample(struct sampler *sampler, const struct sample *sample,
                             const struct place *place, uint32_t event, uint64_t period)
{
    if (!place->is_wanted || profile_of(sampler)->failed)
        return NO_ID;
    struct pending_sample pending = profile_begin_sample(
        profile_of(sampler), event, place->thread,
        sampler->stack.count ? intern_stack(sampler) : NO_ID,
        (struct moment){.time = sample->time, .period = period, .cpu = sample->cpu});
    pending.exact = place->exact;
    if (place->is_deferred) {
        wait_for_chain(sampler, sample, place->cookie, pending);
        return NO_ID;
    }
    if (!sampler->has_dumps)
        return profile_finish_sample(profile_of(sampler), pending);
    struct stack_dump dump = stack_dump_of(sampler->mappings->header, place->process, sample);
    dumps_add(&sampler->dumps, pending, place->is_in_kernel, place->needs_unwinding ? &dump : NULL);
    return NO_ID;
}

void sampler_keep_time(struct sampler *sampler, uint64_t time)
{
    time_span_extend(&sampler->kept, time);
}

bool sampler_note(struct sampler *sampler, struct sample *sample, unsigned mode)
{
    struct profile *profile = profile_of(sampler);
    if (sample->may_have_ids_swapped)
        tasks_order_ids(sampler->mappings->tasks, &sample->pid, &sample->tid);
    sampler->implausible_count += !sample_is_plausible(events_of(sampler), sample, mode);
    if (unlikely(!sampler->recent))
        sampler->recent = calloc(1 << RECENT_ADDRESS_BITS, sizeof *sampler->recent);
    profile->failed |= !sampler->recent;
    add_new_events(sampler);
    time_span_extend(&sampler->seen, sample->time);
    if (!profile->first_time)
        profile->first_time = sample->time;
    return !profile->failed;
}

bool sampler_read(struct sampler *sampler, const struct record *record, struct sample *sample)
{
    bool is_readable = sample_parse(events_of(sampler), record, sample);
    sampler->unreadable_count += !is_readable;
    return is_readable &&
           sampler_note(sampler, sample, record->misc & PERF_RECORD_MISC_CPUMODE_MASK);
}

bool sampler_count_as(struct sampler *sampler, const struct sample *sample, unsigned mode,
                      uint32_t event)
{
    struct place place = find_place(sampler, sample, mode);
    count_sample(sampler, sample, &place, event, sample->period);
    return place.is_wanted;
}

uint32_t sampler_count(struct sampler *sampler, struct sample *sample, unsigned mode)
{
    const struct event_table *events = events_of(sampler);
    const uint32_t *ids = sampler->event_ids.items;
    struct place place = find_place(sampler, sample, mode);

    uint64_t id, count;
    bool has_counters = false;
    while (sample_next_counter(events, sample, &id, &count) && !profile_of(sampler)->failed) {
        has_counters = true;
        uint32_t event = event_table_find(events, id);
        uint64_t rise = event == NO_ID ? 0 : count_rise(sampler, sample, id, count);
        if (rise)
            count_sample(sampler, sample, &place, ids[event], rise);
    }
    return has_counters ? NO_ID
                        : count_sample(sampler, sample, &place, ids[sample->event], sample->period);
}

void sampler_add_sample(struct sampler *sampler, const struct record *record)
{
    struct sample sample;
    if (sampler_read(sampler, record, &sample))
        sampler_count(sampler, &sample, record->misc & PERF_RECORD_MISC_CPUMODE_MASK);
}

void sampler_finish(struct sampler *sampler)
{
    add_new_events(sampler);
    vector_each(list, &sampler->waiting)
        complete(sampler, list, NULL, 0, (struct cursor){0});
}

void sampler_free(struct sampler *sampler)
{
    vector_each(list, &sampler->waiting)
        vector_free(list);
    vector_free(&sampler->waiting);
    dumps_free(&sampler->dumps);
    free(sampler->recent);
    vector_free(&sampler->event_ids);
    vector_free(&sampler->stack);
    vector_free(&sampler->counts);
    interner_free(&sampler->counter_keys);
    id_map_free(&sampler->waiting_by_tid);
}
