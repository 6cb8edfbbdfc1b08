#include "symd/catalog/profile.h"

_Static_assert(SYMD_ACTIVITY_IDLE + 1 == ACTIVITY_COUNT, "the two lists agree");

static const char *known(const char *string)
{
    return *string ? string : NULL;
}

static struct symd_recording describe_recording(const struct profile *profile,
                                                const struct recording *recording)
{
    uint64_t by_date = (uint64_t)recording->written - recording->last_time;
    return (struct symd_recording){
        .name = profile_string(profile, recording->name),
        .host = known(recording->machine.host),
        .kernel_release = known(recording->machine.release),
        .architecture = known(recording->machine.architecture),
        .first_time = recording->first_time,
        .last_time = recording->last_time,
        .clock_to_wall = recording->has_clock ? recording->clock_to_wall : (int64_t)by_date,
        .wall_clock_is_exact = recording->has_clock,
        .is_complete = !recording->is_incomplete,
        .samples = recording->samples,
        .lost_samples = recording->lost_samples,
    };
}

static struct symd_event describe_event(const struct profile *profile,
                                        const struct profile_event *event)
{
    static const char *const units[] = {[UNIT_COUNT] = "count",
                                        [UNIT_NANOSECONDS] = "nanoseconds",
                                        [UNIT_BYTES] = "bytes",
                                        [UNIT_OBJECTS] = "count"};
    return (struct symd_event){
        .name = profile_string(profile, event->name),
        .family = profile_string(profile, event->family),
        .unit = units[event->unit],
        .samples = event->samples,
        .period = event->period,
        .is_selected = event->is_selected,
        .is_summed = event->is_summed,
        .activity = (enum symd_activity)event->activity,
    };
}

static struct symd_lifetime describe_lifetime(const struct profile *profile,
                                              const struct profile_lifetime *lifetime)
{
    return (struct symd_lifetime){
        .command = known(profile_string(profile, lifetime->name)),
        .command_line = known(profile_string(profile, lifetime->command_line)),
        .pid = lifetime->pid,
        .tid = lifetime->tid,
        .parent_pid = lifetime->parent_pid,
        .recording = lifetime->recording,
        .start = lifetime->start,
        .end = lifetime->end,
    };
}

bool public_profile_make(struct symd_profile *catalog, const struct profile *profile)
{
    *catalog = (struct symd_profile){.stacks.profile = profile};
    bool fits = true;
    vector_each(recording, &profile->recordings)
        fits &= vector_push(&catalog->recordings, describe_recording(profile, recording));
    vector_each(event, &profile->events)
        fits &= vector_push(&catalog->events, describe_event(profile, event));
    vector_each(lifetime, &profile->lifetimes)
        fits &= vector_push(&catalog->lifetimes, describe_lifetime(profile, lifetime));
    for (uint32_t id = 0; id < profile->threads.count; id++) {
        const struct profile_thread *thread = profile_thread(profile, id);
        fits &= vector_push(&catalog->threads,
                            {profile_string(profile, thread->name), thread->pid, thread->tid});
    }
    vector_each(sample, &profile->samples)
        fits &= vector_push(&catalog->totals, {sample->event, sample->thread,
                                               stacks_add(&catalog->stacks, sample->stack),
                                               sample->count, sample->period});
    catalog->info = (struct symd_profile_info){
        .duration = profile->duration,
        .recording_count = (uint32_t)catalog->recordings.count,
        .event_count = (uint32_t)catalog->events.count,
        .thread_count = (uint32_t)catalog->threads.count,
        .lifetime_count = (uint32_t)catalog->lifetimes.count,
        .total_count = (uint32_t)catalog->totals.count,
    };
    return stacks_update(&catalog->stacks) && fits;
}

void public_profile_free(struct symd_profile *catalog)
{
    stacks_free(&catalog->stacks);
    vector_free(&catalog->recordings);
    vector_free(&catalog->events);
    vector_free(&catalog->threads);
    vector_free(&catalog->lifetimes);
    vector_free(&catalog->totals);
}

const struct symd_stacks *symd_profile_stacks(const struct symd_profile *profile)
{
    return &profile->stacks;
}

const struct symd_profile_info *symd_profile_info(const struct symd_profile *profile)
{
    return &profile->info;
}

const struct symd_recording *symd_profile_recording(const struct symd_profile *profile, uint32_t id)
{
    return ITEM_OR_NULL(profile->recordings, id);
}

const struct symd_event *symd_profile_event(const struct symd_profile *profile, uint32_t id)
{
    return ITEM_OR_NULL(profile->events, id);
}

const struct symd_thread *symd_profile_thread(const struct symd_profile *profile, uint32_t id)
{
    return ITEM_OR_NULL(profile->threads, id);
}

const struct symd_lifetime *symd_profile_lifetime(const struct symd_profile *profile, uint32_t id)
{
    return ITEM_OR_NULL(profile->lifetimes, id);
}

const struct symd_total *symd_profile_total(const struct symd_profile *profile, uint32_t id)
{
    return ITEM_OR_NULL(profile->totals, id);
}

bool symd_profile_each_sample(const struct symd_profile *catalog,
                              bool (*visit)(void *context, const struct symd_timed_sample *sample),
                              void *context, struct symd_error *error)
{
    const struct profile *profile = catalog->stacks.profile;
    struct timeline_walk walk = {.timeline = profile->timeline};
    uint32_t recording = 0;
    for (const struct moment *moment; (moment = timeline_next(&walk));) {
        while (recording + 1 < profile->recordings.count &&
               profile->recordings.items[recording + 1].first_moment < walk.place)
            recording++;
        const struct symd_total *total = &catalog->totals.items[moment->sample];
        struct symd_timed_sample sample = {recording,   total->event, total->thread, total->stack,
                                           moment->cpu, moment->time, moment->period};
        if (!visit(context, &sample))
            break;
    }
    return !walk.error || fail(error, SYMD_ERROR_IO, "cannot read a temporary file in $TMPDIR: %s",
                               strerror(walk.error));
}
