#include "symd/view/runs.h"

#include "symd/profile/events.h"

/* The first recording of the next run, or the number of recordings. */
static size_t end_of_run(const struct profile *profile, size_t first)
{
    const struct recording *recordings = profile->recordings.items;
    size_t end = first + 1;
    while (end < profile->recordings.count && recordings[end].input == recordings[first].input)
        end++;
    return end;
}

size_t count_runs(const struct profile *profile)
{
    size_t count = 0;
    for (size_t first = 0; first < profile->recordings.count; first = end_of_run(profile, first))
        count++;
    return count;
}

/* Takes the moments before `end`. False if out of memory. */
static bool fill_run(struct run *run, const struct profile *profile, const struct view *view,
                     struct timeline_walk *walk, uint64_t end)
{
    AUTO_FREE uint32_t *places = allocate_zeroed(profile->samples.count, sizeof *places);
    if (!places)
        return false;
    for (const struct moment *moment; walk->place < end && (moment = timeline_next(walk));) {
        struct profile_sample once = profile->samples.items[moment->sample];
        if (!profile_is_selected(profile, &once))
            continue;
        once.count = 1;
        once.period = moment->period;
        run->weight += view_weight(view, &once);
        uint32_t *place = &places[moment->sample]; /* counted from 1 */
        if (*place) {
            run->samples.items[*place - 1].count++;
            run->samples.items[*place - 1].period += once.period;
        } else if (vector_push(&run->samples, once)) {
            *place = (uint32_t)run->samples.count;
        } else {
            return false;
        }
    }
    return true;
}

bool runs_split(run_list *runs, const struct profile *profile, const struct view *view,
                struct symd_error *error)
{
    if (count_runs(profile) == 1)
        return true;
    const struct recording *recordings = profile->recordings.items;
    struct timeline_walk walk = {.timeline = profile->timeline};
    for (size_t first = 0, end; first < profile->recordings.count; first = end) {
        end = end_of_run(profile, first);
        if (!vector_push(runs, {0}) ||
            !fill_run(vector_last(runs), profile, view, &walk,
                      end < profile->recordings.count ? recordings[end].first_moment : UINT64_MAX))
            return fail_memory(error);
        if (walk.error)
            return fail(error, SYMD_ERROR_IO, "cannot read a temporary file in $TMPDIR: %s",
                        strerror(walk.error));
        if (!vector_last(runs)->samples.count)
            return fail(error, SYMD_ERROR_NOT_FOUND,
                        "%s: has none of the samples of %s that are compared; record every run "
                        "alike, or leave this one out",
                        profile_string(profile, recordings[first].name),
                        profile_selection_name(profile));
    }
    return true;
}

void runs_free(run_list *runs)
{
    vector_each(run, runs)
        vector_free(&run->samples);
    vector_free(runs);
}

struct profile profile_of_run(const struct profile *profile, const struct run *run)
{
    struct profile part = *profile;
    part.samples.items = run->samples.items;
    part.samples.count = part.samples.capacity = run->samples.count;
    return part;
}
