#include "symd/formats/perf/waits.h"

struct watched_thread {
    int32_t pid;
    int32_t tid;
    int32_t cpu;
    bool has_ended; /* its last switch is no wait */
    enum activity activity;
    uint64_t since;   /* when it stopped; or, while it runs, up to when that is in `unspent` */
    uint64_t unspent; /* running time that no sample stands for yet */

    /* The sample at its last switch. Its stack is worked out only when the wait is known to count.
     */
    struct text held;
    uint16_t held_misc;
};

static struct profile *profile_of(const struct waits *waits)
{
    return waits->sampler->load->profile;
}

static const struct header *header_of(const struct waits *waits)
{
    return waits->sampler->mappings->header;
}

static void survey_events(struct waits *waits)
{
    const struct event_table *table = &header_of(waits)->events;
    if (waits->events_seen == table->events.count)
        return;
    waits->events_seen = table->events.count;
    const struct event *running = NULL;
    vector_each(event, &table->events) {
        waits->has_switches |= event->reports_switches;
        if (event_marks_switches(event))
            waits->has_switch_samples = true;
        else if (event_is_off_cpu(event))
            waits->has_off_cpu = true;
        else if (!event_is_software(event, PERF_COUNT_SW_DUMMY) &&
                 (!running || (event_is_timer(event) && !event_is_timer(running))))
            running = event;
    }
    waits->running_event = running ? (uint32_t)(running - table->events.items) : NO_ID;
}

bool waits_need_every_sample(enum wait_mode mode, const struct event_table *table)
{
    if (mode != WAITS_BESIDE_SAMPLES)
        return mode != WAITS_IGNORED;
    vector_each(event, &table->events)
        if (event->reports_switches || event_marks_switches(event) || event_is_off_cpu(event))
            return true;
    return false;
}

/* NULL for the idle task, for one that has lost its id, and if memory ran out. */
static struct watched_thread *watch(struct waits *waits, int32_t pid, int32_t tid)
{
    if (tid <= 0)
        return NULL;
    uint32_t *index = id_map_slot(&waits->threads_by_tid, (uint64_t)tid);
    if (!index || (*index == NO_ID && !vector_push(&waits->threads, {.tid = tid}))) {
        profile_of(waits)->failed = true;
        return NULL;
    }
    if (*index == NO_ID)
        *index = (uint32_t)waits->threads.count - 1;
    waits->threads.items[*index].pid = pid;
    return &waits->threads.items[*index];
}

/* Cuts a wait down to what --time allows. False if nothing is left. */
static bool clip(const struct waits *waits, struct sample *wait)
{
    const struct sample_filter *filter = waits->sampler->load->filter;
    const struct profile *profile = profile_of(waits);
    uint64_t start = wait->time, end = add_saturating(start, wait->period);
    if (start >= FIRST_MADE_UP_TIME) /* a sum of short waits, which no range can claim */
        return !filter->from.is_set && !filter->until.is_set;
    if (!profile->first_time && (filter->from.is_relative || filter->until.is_relative))
        return false;
    if (filter->from.is_set)
        start = max_u64(start, time_of_bound(profile, filter->from));
    if (filter->until.is_set)
        end = min_u64(end, time_of_bound(profile, filter->until));
    wait->time = start;
    wait->period = end - start;
    return start < end;
}

static void count_wait(struct waits *waits, struct sample wait, unsigned mode,
                       enum activity activity)
{
    if (clip(waits, &wait) && sampler_count_as(waits->sampler, &wait, mode,
                                               profile_event_of(profile_of(waits), activity))) {
        sampler_keep_time(waits->sampler, add_saturating(wait.time, wait.period));
        waits->time_with_stack = add_saturating(waits->time_with_stack, wait.period);
    }
}

/* The thread's id in the profile, or NO_ID if the filter leaves it out. */
static uint32_t wanted_thread(struct waits *waits, int32_t pid, int32_t tid)
{
    struct tasks *tasks = waits->sampler->mappings->tasks;
    struct thread *thread = tasks_thread(tasks, pid, tid);
    uint32_t id = thread ? tasks_thread_id(tasks, thread) : NO_ID;
    return thread && filter_allows_thread(waits->sampler->load->filter, profile_of(waits), id)
               ? id
               : NO_ID;
}

static void count_wait_without_stack(struct waits *waits, struct sample wait,
                                     enum activity activity)
{
    struct profile *profile = profile_of(waits);
    uint32_t thread = wanted_thread(waits, wait.pid, wait.tid);
    if (thread == NO_ID || !clip(waits, &wait))
        return;
    if (!waits->no_stack) {
        uint32_t location = profile_add_label(profile, "[no stack recorded]");
        waits->no_stack = profile_add_stack(profile, (struct id_list){&location, 1});
    }
    struct moment moment = {.time = wait.time, .period = wait.period, .cpu = wait.cpu};
    profile_finish_sample(profile,
                          profile_begin_sample(profile, profile_event_of(profile, activity), thread,
                                               waits->no_stack, moment));
    sampler_keep_time(waits->sampler, wait.time);
    sampler_keep_time(waits->sampler, wait.time + wait.period);
    waits->time_without_stack = add_saturating(waits->time_without_stack, wait.period);
}

static void end_wait(struct waits *waits, struct watched_thread *thread, uint64_t time)
{
    const struct header *header = header_of(waits);
    struct bytes held = {(const uint8_t *)thread->held.data, thread->held.length};
    struct record record = {PERF_RECORD_SAMPLE, thread->held_misc,
                            .body = cursor_at(held, 0, header->big_endian)};
    struct sample wait = {.pid = thread->pid, .tid = thread->tid, .cpu = thread->cpu};
    bool has_stack = held.size && sample_parse(&header->events, &record, &wait);
    wait.time = thread->since;
    wait.period = time - min_u64(thread->since, time);
    if (has_stack)
        count_wait(waits, wait, record.misc & PERF_RECORD_MISC_CPUMODE_MASK, thread->activity);
    else if (!waits->has_off_cpu || thread->activity == ACTIVITY_PREEMPTED)
        count_wait_without_stack(waits, wait, thread->activity);
}

static void take_switch(struct waits *waits, const struct record *record, uint64_t time)
{
    struct sample trailer = record_trailer(&header_of(waits)->events, record);
    struct watched_thread *thread = watch(waits, trailer.pid, trailer.tid);
    survey_events(waits);
    if (!thread || thread->has_ended)
        return;
    bool was_waiting = activity_is_wait(thread->activity);
    if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
        if (!was_waiting && thread->since)
            thread->unspent += time - min_u64(thread->since, time);
        thread->cpu = trailer.cpu;
        thread->activity = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? ACTIVITY_PREEMPTED
                                                                              : ACTIVITY_BLOCKED;
    } else {
        if (was_waiting)
            end_wait(waits, thread, time);
        thread->activity = ACTIVITY_RUNNING;
        thread->held.length = 0;
    }
    thread->since = time;
}

/* A program may well sleep before its first sample, or after its last. */
static void take_start_or_end(struct waits *waits, const struct record *record, uint64_t time)
{
    struct cursor body = record->body;
    int32_t pid = (int32_t)cursor_u32(&body);
    cursor_skip(&body, record->type == PERF_RECORD_COMM ? 0 : sizeof(uint32_t));
    int32_t tid = (int32_t)cursor_u32(&body);
    const struct load *load = waits->sampler->load;
    if (!load->filter->from.is_set && !load->filter->until.is_set && !load->filter->names.count &&
        !load->filter->pids.count && !load->filter->tids.count)
        sampler_keep_time(waits->sampler, time);
    struct watched_thread *thread = load->waits ? watch(waits, pid, tid) : NULL;
    if (thread) {
        thread->has_ended = record->type == PERF_RECORD_EXIT;
        thread->activity = ACTIVITY_RUNNING;
        thread->since = record->type == PERF_RECORD_COMM ? time : 0;
        thread->unspent = 0;
        text_free(&thread->held);
    }
}

void waits_apply(struct waits *waits, const struct record *record, uint64_t time)
{
    if (!time || time >= FIRST_MADE_UP_TIME)
        return;
    waits->now = max_u64(waits->now, time);
    bool is_exec = record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
    bool is_switch =
        record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
    waits->has_switches |= is_switch;
    if (is_exec || record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
        take_start_or_end(waits, record, time);
    else if (is_switch && waits->sampler->load->waits)
        take_switch(waits, record, time);
}

/* On a hybrid processor, each kind of core has an event of its own. */
static bool stands_for_running(const struct waits *waits, uint32_t event)
{
    const struct profile_event *known = profile_of(waits)->events.items;
    const uint32_t *ids = waits->sampler->event_ids.items;
    return waits->running_event != NO_ID &&
           known[ids[event]].family == known[ids[waits->running_event]].family;
}

/* A counter's period is no time, but the switches tell how long the thread has run since the last.
 */
static uint64_t running_time(const struct waits *waits, struct watched_thread *thread,
                             const struct event *event, const struct sample *sample)
{
    uint64_t time = thread->since ? sample->time - min_u64(thread->since, sample->time) : 0;
    time += thread->unspent;
    thread->unspent = 0;
    thread->since = sample->time;
    if (event_is_timer(event))
        return sample->period;
    return waits->has_switches || !event->frequency ? time : 1000000000 / event->frequency;
}

void waits_add_sample(struct waits *waits, const struct record *record)
{
    const struct event_table *table = &header_of(waits)->events;
    struct sampler *sampler = waits->sampler;
    struct sample sample;
    if (!sampler_read(sampler, record, &sample))
        return;
    const struct event *event = &table->events.items[sample.event];
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    survey_events(waits);
    if (event_is_off_cpu(event)) { /* it is taken when the wait ends */
        sample.time -= sample.time < FIRST_MADE_UP_TIME ? min_u64(sample.period, sample.time) : 0;
        if (!waits->has_switches || !waits->has_switch_samples) /* or they tell of it too */
            count_wait(waits, sample, mode, ACTIVITY_BLOCKED);
        return;
    }
    struct watched_thread *thread = watch(waits, sample.pid, sample.tid);
    if (thread && activity_is_wait(thread->activity)) { /* its switch in was lost */
        thread->activity = ACTIVITY_RUNNING;
        thread->since = thread->held.length = 0;
    }
    bool is_only_time = sampler->load->waits != WAITS_BESIDE_SAMPLES;
    if (thread && event_marks_switches(event)) {
        thread->held.length = 0;
        thread->held_misc = record->misc;
        text_append(&thread->held, record->body.at, cursor_left(&record->body));
        profile_of(waits)->failed |= thread->held.failed;
    }
    if (!is_only_time && !(event_marks_switches(event) && waits->has_switches)) {
        sampler_count(sampler, &sample, mode);
    } else if (is_only_time && thread && stands_for_running(waits, sample.event)) {
        sample.period = running_time(waits, thread, event, &sample);
        sampler_count_as(sampler, &sample, mode,
                         profile_event_of(profile_of(waits), ACTIVITY_RUNNING));
    }
}

bool waits_finish(struct waits *waits, const char *name)
{
    survey_events(waits);
    vector_each(thread, &waits->threads)
        if (activity_is_wait(thread->activity))
            end_wait(waits, thread, max_u64(waits->now, waits->sampler->seen.last));
    double share = (double)waits->time_without_stack /
                   ((double)waits->time_with_stack + (double)waits->time_without_stack + 1);
    if (share >= 0.05 && waits->sampler->load->waits != WAITS_BESIDE_SAMPLES)
        notify_warning(&waits->sampler->load->notifier,
                       "%s: %.1f%% of the waiting time has no stack; record with 'symd record "
                       "--wall', as root or after 'sudo sysctl kernel.perf_event_paranoid=1'",
                       name, 100 * share);
    bool has_waits = waits->has_switches || waits->has_off_cpu;
    if (has_waits && waits->running_event == NO_ID &&
        waits->sampler->load->waits == WAITS_AND_RUNNING)
        notify_warning(&waits->sampler->load->notifier,
                       "%s: no event samples running threads, so their time is missing; record "
                       "with 'symd record --wall', or add '-e cpu-clock'",
                       name);
    return has_waits;
}

void waits_free(struct waits *waits)
{
    vector_each(thread, &waits->threads)
        text_free(&thread->held);
    vector_free(&waits->threads);
    id_map_free(&waits->threads_by_tid);
}
