#include "symd/profile/waits.h"

#include "symd/profile/runtimes.h"

const char *activity_name(enum activity activity)
{
    static const char *const names[ACTIVITY_COUNT] = {
        [ACTIVITY_NONE] = "",
        [ACTIVITY_RUNNING] = "running",
        [ACTIVITY_BLOCKING_WORKER] = "blocking-worker",
        [ACTIVITY_BLOCKED] = "blocked",
        [ACTIVITY_PREEMPTED] = "preempted",
        [ACTIVITY_IDLE] = "idle",
    };
    return names[activity];
}

uint32_t profile_event_of(struct profile *profile, enum activity activity)
{
    vector_each(event, &profile->events)
        if (event->activity == activity)
            return (uint32_t)(event - profile->events.items);
    uint32_t name = profile_add_string(profile, activity_name(activity));
    struct profile_event event = {name, name, .unit = UNIT_NANOSECONDS, .activity = activity};
    profile->failed |= !vector_push(&profile->events, event);
    return profile->failed ? 0 : (uint32_t)profile->events.count - 1;
}

uint64_t profile_time_of(const struct profile *profile, enum activity activity)
{
    vector_each(event, &profile->events)
        if (event->activity == activity)
            return event->period;
    return 0;
}

uint32_t profile_add_label(struct profile *profile, const char *label)
{
    uint32_t location = profile_add_location(profile, (struct profile_location){0});
    profile_add_frame(profile, location,
                      (struct profile_frame){.name = profile_add_string(profile, label),
                                             .flags = FRAME_STANDARD});
    return location;
}

/* Every blocked thread stopped in the scheduler, and a preempted one in whatever interrupted it. */
static bool is_scheduler(const struct profile *profile, uint32_t location, enum activity activity)
{
    struct id_list chain = profile_chain(profile, location);
    if (!profile_is_in_kernel(profile, location) || !chain.count)
        return false;
    const char *name =
        profile_string(profile, profile_frame(profile, chain.ids[chain.count - 1])->name);
    return activity == ACTIVITY_PREEMPTED || strstr(name, "schedule") ||
           strstr(name, "sched_switch") || starts_with(name, "perf_");
}

static uint32_t without_scheduler(struct profile *profile, uint32_t id, enum activity activity,
                                  id_vector *kept)
{
    struct id_list stack = profile_stack(profile, id);
    uint32_t first = 0;
    while (first + 1 < stack.count && is_scheduler(profile, stack.ids[first], activity))
        first++;
    kept->count = 0;
    for (uint32_t i = first; first && i < stack.count; i++)
        profile->failed |= !vector_push(kept, stack.ids[i]);
    return first && !profile->failed ? profile_add_stack(profile, id_list_of(kept)) : id;
}

void profile_classify_waits(struct profile *profile)
{
    CLEANUP(runtimes_free) struct runtimes runtimes = {.profile = profile};
    AUTO_VECTOR id_vector kept = {0};
    vector_each(sample, &profile->samples) {
        enum activity activity = profile->events.items[sample->event].activity;
        if (!activity_is_wait(activity))
            continue;
        sample->stack = without_scheduler(profile, sample->stack, activity, &kept);
        if (activity != ACTIVITY_BLOCKED)
            continue;
        uint32_t id = profile_event_of(profile, runtimes_judge_wait(&runtimes, sample->stack));
        struct profile_event *from = &profile->events.items[sample->event];
        from->samples -= sample->count;
        from->period -= sample->period;
        profile->events.items[id].samples += sample->count;
        profile->events.items[id].period += sample->period;
        sample->event = id;
    }
    profile->failed |= runtimes.failed;
}

bool profile_select_waits(struct profile *profile, enum wait_mode mode, bool with_idle,
                          struct symd_error *error)
{
    uint32_t family =
        profile_add_string(profile, mode == WAITS_ALONE ? "waiting-time" : "wall-time");
    uint64_t selected = 0;
    vector_each(event, &profile->events) {
        event->is_selected = event->activity == ACTIVITY_RUNNING ? mode == WAITS_AND_RUNNING
                             : event->activity == ACTIVITY_IDLE  ? with_idle
                                                                : activity_is_wait(event->activity);
        event->family = event->is_selected ? family : event->family;
        selected += event->is_selected ? event->samples : 0;
    }
    if (!profile_sum_recordings(profile).has_waits)
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "%s: does not tell when threads waited; record with 'symd record --wall'",
                    profile_string(profile, profile->recordings.items[0].name));
    if (!selected && profile_time_of(profile, ACTIVITY_IDLE))
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "the only waits are those of idle workers; --idle shows them");
    return selected ||
           fail(error, SYMD_ERROR_NOT_FOUND,
                "no thread waited, of those that --pid, --tid, --comm and --time allow");
}
