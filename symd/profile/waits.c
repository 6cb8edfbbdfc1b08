#include "symd/profile/waits.h"

#include "symd/profile/runtimes.h"

static const char waits_family[] = "waiting-time", wall_family[] = "wall-time";

static const struct {
    const char *name, *phrase, *label;
} activities[ACTIVITY_COUNT] = {
    [ACTIVITY_RUNNING] = {"running", "running", NULL},
    [ACTIVITY_BLOCKING_WORKER] = {"blocking-worker", "blocking its worker",
                                  "[blocking its worker]"},
    [ACTIVITY_BLOCKED] = {"blocked", "blocked", "[blocked]"},
    [ACTIVITY_PREEMPTED] = {"preempted", "preempted", "[preempted]"},
    [ACTIVITY_IDLE] = {"idle", "idle", "[idle]"},
};

const char *activity_name(enum activity activity)
{
    return activities[activity].name;
}

const char *activity_phrase(enum activity activity)
{
    return activities[activity].phrase;
}

uint32_t profile_event_of(struct profile *profile, enum activity activity)
{
    vector_each(event, &profile->events)
        if (event->activity == activity)
            return (uint32_t)(event - profile->events.items);
    uint32_t name = profile_add_string(profile, activity_name(activity));
    struct profile_event event = {name, name, .unit = UNIT_NANOSECONDS, .activity = activity,
                                  .is_timer = activity == ACTIVITY_RUNNING};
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

struct processor_time profile_processor_time(const struct profile *profile)
{
    vector_each(event, &profile->events)
        if (event->is_timer && event->period)
            return (struct processor_time){event->period, false};
    double time = 0;
    vector_each(event, &profile->events) /* one for each kind of core */
        if (event->is_selected && event->frequency)
            time += 1e9 * (double)event->samples / (double)event->frequency;
    return (struct processor_time){time < 0x1p63 ? (uint64_t)time : 0, true};
}

enum wait_mode profile_selected_waits(const struct profile *profile)
{
    vector_each(event, &profile->events)
        if (event->is_selected && event->activity)
            return strcmp(profile_string(profile, event->family), waits_family) == 0
                       ? WAITS_ALONE
                       : WAITS_AND_RUNNING;
    return WAITS_IGNORED;
}

uint32_t profile_add_label(struct profile *profile, const char *label)
{
    uint32_t location = profile_add_location(profile, (struct profile_location){0});
    profile_add_frame(profile, location,
                      (struct profile_frame){.name = profile_add_string(profile, label),
                                             .flags = FRAME_STANDARD | FRAME_LABEL});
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

static uint32_t label_stack(struct profile *profile, uint32_t id, enum activity activity,
                            uint32_t label, id_vector *kept)
{
    struct id_list stack = profile_stack(profile, id);
    uint32_t first = 0;
    while (first + 1 < stack.count && is_scheduler(profile, stack.ids[first], activity))
        first++;
    kept->count = 0;
    profile->failed |= !vector_push(kept, label);
    for (uint32_t i = first; i < stack.count; i++)
        profile->failed |= !vector_push(kept, stack.ids[i]);
    return profile->failed ? id : profile_add_stack(profile, id_list_of(kept));
}

static void move_sample(struct profile *profile, struct profile_sample *sample, uint32_t event)
{
    struct profile_event *from = &profile->events.items[sample->event];
    struct profile_event *to = &profile->events.items[event];
    from->samples -= sample->count;
    from->period -= sample->period;
    to->samples += sample->count;
    to->period += sample->period;
    sample->event = event;
}

void profile_classify_waits(struct profile *profile)
{
    CLEANUP(runtimes_free) struct runtimes runtimes = {.profile = profile};
    AUTO_VECTOR id_vector kept = {0};
    uint32_t labels[ACTIVITY_COUNT] = {0};
    vector_each(sample, &profile->samples) {
        enum activity activity = profile->events.items[sample->event].activity;
        if (!activity_is_wait(activity))
            continue;
        if (activity == ACTIVITY_BLOCKED) {
            activity = runtimes_judge_wait(&runtimes, sample->stack);
            move_sample(profile, sample, profile_event_of(profile, activity));
        }
        if (!labels[activity])
            labels[activity] = profile_add_label(profile, activities[activity].label);
        sample->stack = label_stack(profile, sample->stack, activity, labels[activity], &kept);
    }
    profile->failed |= runtimes.failed;
}

bool profile_select_waits(struct profile *profile, enum wait_mode mode, bool with_idle,
                          struct symd_error *error)
{
    uint32_t family = profile_add_string(profile, mode == WAITS_ALONE ? waits_family : wall_family);
    uint64_t selected = 0;
    vector_each(event, &profile->events) {
        event->is_selected = event->activity == ACTIVITY_RUNNING ? mode == WAITS_AND_RUNNING
                             : event->activity == ACTIVITY_IDLE  ? with_idle
                                                                : activity_is_wait(event->activity);
        event->family = event->is_selected ? family : event->family;
        selected += event->is_selected ? event->samples : 0;
    }
    vector_each(recording, &profile->recordings)
        if (!recording->has_waits)
            return fail(error, SYMD_ERROR_NOT_FOUND,
                        "%s: does not tell when threads waited; record with 'symd record --wall'",
                        profile_string(profile, recording->name));
    if (!selected && profile_time_of(profile, ACTIVITY_IDLE))
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "the only waits are those of idle workers; --idle shows them");
    return selected ||
           fail(error, SYMD_ERROR_NOT_FOUND,
                "no thread waited, of those that --pid, --tid, --comm and --time allow");
}
