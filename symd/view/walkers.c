#include "symd/view/walkers.h"

#include "symd/base/prefetch.h"

enum {
    KEY_END = 0 /* of a stack; other keys are one more than a location or a thread */
};

static uint32_t key_of(const struct walkers *walkers, const struct stack_walker *walker)
{
    return walkers->trails.items[walker->first_trail].key;
}

/* Makes a walker for each key. The first keeps its place, with the weight that the rest leave. */
static bool divide(struct walkers *walkers, size_t place)
{
    struct stack_walker whole = walkers->items[place], empty = whole;
    struct trail *trails = walkers->trails.items + whole.first_trail;
    size_t first_new = walkers->count;
    uint32_t kept = 0, own_key = trails->key;
    empty.weight = empty.samples = empty.trail_count = 0;
    walkers->spare.count = 0;
    for (const struct trail *trail = trails; trail < trails + whole.trail_count; trail++) {
        bool is_kept = trail->key == own_key;
        walkers->spare.items[walkers->spare.count] = trails[kept] = *trail;
        __builtin_prefetch(&walkers->profile->samples.items[is_kept ? 0 : trail->sample].count);
        walkers->spare.count += !is_kept;
        kept += is_kept;
    }
    vector_each(trail, &walkers->spare) {
        uint32_t *known = &walkers->places[trail->key];
        if (!*known && !vector_push(walkers, empty))
            return false;
        /* Its walker will soon enter that location. */
        prefetch_at(walkers->profile->locations.items,
                    (trail->key - 1) * sizeof(struct profile_location) +
                        offsetof(struct profile_location, frame_count));
        *known = *known ?: (uint32_t)walkers->count;
        const struct profile_sample *sample = &walkers->profile->samples.items[trail->sample];
        struct stack_walker *part = &walkers->items[*known - 1];
        part->trail_count++;
        part->weight += view_weight(walkers->view, sample);
        part->samples += sample->count;
    }
    whole.trail_count = kept;
    uint32_t end = whole.first_trail + kept;
    for (struct stack_walker *part = walkers->items + first_new;
         part < walkers->items + walkers->count; part++) {
        part->first_trail = end += part->trail_count;
        whole.weight -= part->weight;
        whole.samples -= part->samples;
    }
    vector_each(trail, &walkers->spare)
        walkers->trails.items[--walkers->items[walkers->places[trail->key] - 1].first_trail] =
            *trail;
    for (size_t i = first_new; i < walkers->count; i++)
        walkers->places[key_of(walkers, &walkers->items[i])] = 0;
    walkers->items[place] = whole;
    return true;
}

bool walkers_start(struct walkers *walkers, bool is_by_thread)
{
    const struct profile *profile = walkers->profile;
    struct stack_walker all = {.frame = NO_ID, .previous_frame = NO_ID};
    size_t key_count = max_u64(profile->locations.count, profile->threads.count) + 1;
    walkers->places = calloc(key_count, sizeof *walkers->places);
    if (!walkers->places || !vector_reserve(&walkers->trails, profile->samples.count) ||
        !vector_reserve(&walkers->spare, profile->samples.count))
        return false;
    vector_each(sample, &profile->samples) {
        uint64_t weight = view_weight(walkers->view, sample);
        if (!weight || !profile_is_selected(profile, sample))
            continue;
        uint32_t depth = profile_stack(profile, sample->stack).count;
        walkers->trails.items[all.trail_count++] =
            (struct trail){sample->stack + (walkers->is_inverted ? 0 : depth - 1), depth,
                           (uint32_t)(sample - profile->samples.items), sample->thread + 1};
        all.weight += weight;
        all.samples += sample->count;
    }
    if (!all.trail_count)
        return true;
    if (!vector_push(walkers, all) || (is_by_thread && !divide(walkers, 0)))
        return false;
    for (size_t i = 0; is_by_thread && i < walkers->count; i++)
        walkers->items[i].thread_name =
            profile_thread(profile, key_of(walkers, &walkers->items[i]) - 1)->name;
    return true;
}

static void enter_location(const struct walkers *walkers, struct stack_walker *walker)
{
    uint32_t key = key_of(walkers, walker);
    walker->has_ended = key == KEY_END;
    if (walker->has_ended)
        return;
    const struct profile_location *location = &walkers->profile->locations.items[key - 1];
    walker->links_left = location->frame_count;
    walker->link = location->first_frame + (walkers->is_inverted ? 0 : location->frame_count - 1);
    prefetch_at(walkers->profile->chains.items, walker->link * sizeof(uint32_t));
}

static bool move_on(struct walkers *walkers, size_t place, uint32_t direction)
{
    const struct stack_walker *walker = &walkers->items[place];
    const uint32_t *locations = profile_stack(walkers->profile, 0).ids;
    struct trail *trails = walkers->trails.items + walker->first_trail;
    uint32_t differences = 0;
    for (struct trail *trail = trails, *end = trails + walker->trail_count; trail < end; trail++) {
        trail->key = trail->locations_left-- ? locations[trail->next] + 1 : KEY_END;
        trail->next += direction;
        differences |= trail->key ^ trails->key;
    }
    size_t first_new = walkers->count;
    if (differences && !divide(walkers, place))
        return false;
    enter_location(walkers, &walkers->items[place]);
    for (size_t i = first_new; i < walkers->count; i++)
        enter_location(walkers, &walkers->items[i]);
    return true;
}

bool walkers_step(struct walkers *walkers, size_t first)
{
    uint32_t direction = walkers->is_inverted ? 1 : UINT32_MAX;
    for (size_t i = first; i < walkers->count; i++) {
        while (!walkers->items[i].links_left && !walkers->items[i].has_ended)
            if (!move_on(walkers, i, direction))
                return false;
        struct stack_walker *walker = &walkers->items[i];
        if (walker->has_ended)
            continue;
        walker->previous_frame = walker->frame;
        walker->frame = walkers->profile->chains.items[walker->link];
        walker->link += direction;
        walker->links_left--;
        walker->depth++;
    }
    return true;
}

void walkers_free(struct walkers *walkers)
{
    free(walkers->items);
    vector_free(&walkers->trails);
    vector_free(&walkers->spare);
    free(walkers->places);
}

struct open_call {
    uint32_t frame;
    struct amount below;
};

typedef VECTOR(struct open_call) call_stack;

static void leave_calls(call_stack *calls, size_t kept, struct call_visitor visitor)
{
    while (calls->count > kept) {
        const struct open_call *call = &calls->items[--calls->count];
        visitor.leave(visitor.context, call->frame, &call->below);
        if (calls->count)
            amount_add(&vector_last(calls)->below, call->below);
    }
}

bool visit_calls(const struct profile *profile, const struct view *view,
                 struct call_visitor visitor)
{
    const struct view by_count = {0}; /* so that a sample without a period is not left out */
    CLEANUP(walkers_free) struct walkers walkers = {profile, &by_count, .is_inverted = false};
    AUTO_VECTOR call_stack calls = {0};
    if (!walkers_start(&walkers, false) || !walkers_step(&walkers, 0))
        return false;
    while (walkers.count) {
        const struct stack_walker *walker = vector_last(&walkers);
        leave_calls(&calls, walker->depth - !walker->has_ended, visitor);
        if (!walker->has_ended) {
            visitor.enter(visitor.context, walker->frame);
            if (!vector_push(&calls, {.frame = walker->frame}) ||
                !walkers_step(&walkers, walkers.count - 1))
                return false;
            continue;
        }
        const struct trail *trails = walkers.trails.items + walker->first_trail;
        for (uint32_t i = 0; calls.count && i < walker->trail_count; i++)
            amount_add(&vector_last(&calls)->below,
                       view_amount(view, &profile->samples.items[trails[i].sample]));
        walkers.count--;
    }
    leave_calls(&calls, 0, visitor);
    return true;
}
