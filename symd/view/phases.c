#include "symd/view/phases.h"

#include "symd/base/sort.h"
#include "symd/profile/waits.h"
#include "symd/view/changes.h"
#include "symd/view/frames.h"

/* Neighbouring samples are much alike, so a slice counts as no more than so many. */
static const double most_evidence = 8;

/* The weight of one function in one slice of one lane. */
struct cell {
    uint32_t lane;
    uint32_t slice;
    uint32_t name; /* string */
    uint32_t frame;
    uint64_t weight;
    uint64_t samples;
    double squares; /* of their weights */
};

struct finder {
    struct phases *phases;
    const struct profile *profile;
    const struct view *view;
    uint32_t *lane_of_thread;
    uint32_t *frame_of_sample;
    VECTOR(struct cell) cells; /* by lane and slice, once all are there */
    struct id_map cells_by_key;
    bool failed;
};

static void finder_free(struct finder *finder)
{
    free(finder->lane_of_thread);
    free(finder->frame_of_sample);
    vector_free(&finder->cells);
    id_map_free(&finder->cells_by_key);
}

void phases_free(struct phases *phases)
{
    vector_each(lane, &phases->lanes) {
        free(lane->amounts);
        free(lane->phases);
    }
    vector_free(&phases->lanes);
    vector_free(&phases->list);
}

static enum activity activity_of(const struct profile *profile, const struct profile_sample *sample)
{
    return profile->events.items[sample->event].activity ?: ACTIVITY_RUNNING;
}

/* Waits are drawn even if they do not count. A pattern leaves the samples that it drops unselected.
 */
static bool is_drawn(const struct profile *profile, const struct profile_sample *sample)
{
    return profile_is_selected(profile, sample) || profile->events.items[sample->event].activity;
}

/* A thread that was renamed has several ids, and the last stands for all. */
static bool find_last_ids(const struct profile *profile, uint32_t *last_ids)
{
    CLEANUP(id_map_free) struct id_map by_tid = {0};
    for (uint32_t id = (uint32_t)profile->threads.count; id--;) {
        uint32_t *last = id_map_slot(&by_tid, (uint32_t)profile_thread(profile, id)->tid + 1ULL);
        if (!last)
            return false;
        last_ids[id] = *last = *last == NO_ID ? id : *last;
    }
    return true;
}

static bool add_lane(struct phases *phases, uint32_t thread, uint32_t thread_count)
{
    if (!vector_push(&phases->lanes, {thread, .thread_count = thread_count}))
        return false;
    struct lane *lane = vector_last(&phases->lanes);
    lane->amounts = allocate_zeroed(phases->slice_count, sizeof *lane->amounts);
    lane->phases = allocate_zeroed(phases->slice_count, sizeof *lane->phases);
    if (lane->phases)
        memset(lane->phases, 0xff, phases->slice_count * sizeof *lane->phases);
    return lane->amounts && lane->phases;
}

static bool assign_lanes(struct finder *finder, uint32_t most_lanes)
{
    const struct profile *profile = finder->profile;
    size_t count = profile->threads.count;
    AUTO_FREE uint32_t *last_ids = allocate_zeroed(count, sizeof *last_ids);
    AUTO_FREE struct keyed *busiest = allocate_zeroed(count, sizeof *busiest);
    uint32_t *lanes = finder->lane_of_thread = allocate_zeroed(count, sizeof *lanes);
    if (!last_ids || !busiest || !lanes || !find_last_ids(profile, last_ids))
        return false;
    vector_each(sample, &profile->samples) {
        struct keyed *thread = &busiest[last_ids[sample->thread]];
        thread->value = last_ids[sample->thread];
        if (is_drawn(profile, sample))
            thread->key += 1 + (profile_is_selected(profile, sample) ? sample->period : 0);
    }
    qsort(busiest, count, sizeof *busiest, compare_heaviest_first);
    uint32_t drawn = 0;
    while (drawn < count && busiest[drawn].key)
        drawn++;
    uint32_t alone = drawn > most_lanes + 1ULL ? most_lanes : drawn;

    for (uint32_t i = 0; i < alone; i++)
        lanes[busiest[i].value] = 1;
    for (uint32_t id = 0; id < count; id++) {
        if (lanes[id] && !add_lane(finder->phases, id, 1))
            return false;
        lanes[id] = lanes[id] ? (uint32_t)finder->phases->lanes.count - 1 : alone;
    }
    for (uint32_t id = 0; id < count; id++)
        lanes[id] = lanes[last_ids[id]];
    return alone == drawn || add_lane(finder->phases, NO_ID, drawn - alone);
}

static bool has_time(const struct moment *moment)
{
    return moment->time <= INT64_MAX;
}

static uint64_t length_of(const struct profile *profile, const struct moment *moment)
{
    bool is_wait = activity_is_wait(activity_of(profile, &profile->samples.items[moment->sample]));
    return is_wait ? moment->period : 0;
}

static bool measure(struct finder *finder)
{
    const struct profile *profile = finder->profile;
    struct timeline_walk walk = {.timeline = profile->timeline};
    uint64_t start = UINT64_MAX, end = 0;
    for (const struct moment *moment; (moment = timeline_next(&walk));) {
        const struct profile_sample *sample = &profile->samples.items[moment->sample];
        if (!is_drawn(profile, sample) || !has_time(moment))
            continue;
        start = min_u64(start, moment->time);
        end = max_u64(end, moment->time + length_of(profile, moment));
    }
    finder->phases->start = min_u64(start, end);
    finder->phases->slice_length = (end - finder->phases->start) / finder->phases->slice_count + 1;
    return !walk.error;
}

static void add_to_cell(struct finder *finder, struct cell cell)
{
    uint64_t place = (uint64_t)cell.lane * finder->phases->slice_count + cell.slice;
    uint32_t *id = id_map_slot(&finder->cells_by_key, (place + 1) << 32 | cell.name);
    if (id && *id != NO_ID) {
        finder->cells.items[*id].weight += cell.weight;
        finder->cells.items[*id].samples += cell.samples;
        finder->cells.items[*id].squares += cell.squares;
    } else if (id && vector_push(&finder->cells, cell)) {
        *id = (uint32_t)finder->cells.count - 1;
    } else {
        finder->failed = true;
    }
}

static void add_moment(struct finder *finder, const struct moment *moment)
{
    const struct profile *profile = finder->profile;
    const struct profile_sample *sample = &profile->samples.items[moment->sample];
    struct phases *phases = finder->phases;
    uint32_t lane = finder->lane_of_thread[sample->thread];
    uint32_t *frame = &finder->frame_of_sample[moment->sample]; /* counted from 1 */
    if (!*frame)
        *frame = find_leading_frames(profile, sample->stack).leader + 1;

    uint64_t at = moment->time - phases->start, left = length_of(profile, moment);
    bool is_first = true;
    do {
        uint32_t slice = (uint32_t)(at / phases->slice_length);
        uint64_t length = min_u64(left, phases->slice_length - at % phases->slice_length);
        uint64_t period = length ?: moment->period;
        uint64_t weight = finder->view->weigh_by_period ? period : is_first;
        phases->lanes.items[lane].amounts[slice][activity_of(profile, sample)] += period;
        if (profile_is_selected(profile, sample) && weight)
            add_to_cell(finder,
                        (struct cell){lane, slice, profile_frame(profile, *frame - 1)->name,
                                      *frame - 1, weight, 1, (double)weight * (double)weight});
        at += length;
        left -= length;
        is_first = false;
    } while (left);
}

static int compare_places(const void *left, const void *right)
{
    const struct cell *a = left, *b = right;
    return compare_u64(a->lane, b->lane)
               ?: compare_u64(a->slice, b->slice) ?: compare_u64(a->name, b->name);
}

/* The weights of a run of cells by function, the heaviest first, each with the index of a cell. */
static void rank_functions(struct finder *finder, const struct cell *first, const struct cell *end,
                           keyed_list *ranking)
{
    CLEANUP(id_map_free) struct id_map by_name = {0};
    for (const struct cell *cell = first; cell < end; cell++) {
        uint32_t *id = id_map_slot(&by_name, cell->name + 1ULL);
        if (id && *id == NO_ID && vector_push(ranking, {0, (uint64_t)(cell - finder->cells.items)}))
            *id = (uint32_t)ranking->count - 1;
        if (!id || *id >= ranking->count) {
            finder->failed = true;
            break;
        }
        ranking->items[*id].key += cell->weight;
    }
    vector_sort(ranking, compare_heaviest_first);
}

static uint32_t name_of(const struct finder *finder, const struct phase *phase)
{
    return profile_frame(finder->profile, phase->frame)->name;
}

/* A stray sample after a long rest must not stretch a phase over it. */
static bool is_long_rest(const struct finder *finder, uint32_t start, uint32_t end)
{
    return end - start > finder->phases->slice_count / 4;
}

static void add_phase(struct finder *finder, const struct cell *first, const struct cell *end)
{
    AUTO_VECTOR keyed_list ranking = {0};
    rank_functions(finder, first, end, &ranking);
    if (!ranking.count)
        return;
    struct phase phase = {finder->cells.items[ranking.items[0].value].frame, first->slice,
                          end[-1].slice + 1, first->lane, .lead = ranking.items[0].key};
    for (const struct cell *cell = first; cell < end; cell++) {
        phase.weight += cell->weight;
        phase.samples += cell->samples;
    }
    struct phase *last = finder->phases->list.count ? vector_last(&finder->phases->list) : NULL;
    if (last && last->lane == phase.lane && name_of(finder, last) == name_of(finder, &phase) &&
        !is_long_rest(finder, last->end_slice, phase.first_slice)) {
        last->end_slice = phase.end_slice;
        last->weight += phase.weight;
        last->samples += phase.samples;
        last->lead += phase.lead;
    } else {
        finder->failed |= !vector_push(&finder->phases->list, phase);
    }
}

/* Of one slice: the heaviest functions of its lane each have a class, and the rest share the last.
 */
static struct histogram histogram_of(const struct finder *finder, const struct cell *first,
                                     const struct cell *end, const keyed_list *ranking)
{
    struct histogram histogram = {0};
    double total = 0, squares = 0;
    for (const struct cell *cell = first; cell < end; cell++) {
        total += (double)cell->weight;
        squares += cell->squares;
    }
    /* Kish's effective number of samples, by which one long wait is still one observation. */
    double evidence = total * total / squares;
    double scale = (evidence < most_evidence ? evidence : most_evidence) / total;
    for (const struct cell *cell = first; cell < end; cell++) {
        size_t kind = 0;
        while (kind + 1 < min_u64(HISTOGRAM_CLASSES, ranking->count) &&
               finder->cells.items[ranking->items[kind].value].name != cell->name)
            kind++;
        histogram.counts[kind] += (float)((double)cell->weight * scale);
    }
    return histogram;
}

static void split_lane(struct finder *finder, const struct cell *first, const struct cell *end)
{
    size_t most = finder->phases->slice_count, count = 0;
    AUTO_VECTOR keyed_list ranking = {0};
    AUTO_FREE struct histogram *series = allocate_zeroed(most, sizeof *series);
    AUTO_FREE size_t *starts = allocate_zeroed(most, sizeof *starts);
    AUTO_FREE bool *starts_run = allocate_zeroed(most, sizeof *starts_run);
    rank_functions(finder, first, end, &ranking);
    finder->failed |= !series || !starts || !starts_run;
    if (!series || !starts || !starts_run || finder->failed)
        return;
    for (const struct cell *cell = first, *next = first; cell < end; cell = next) {
        while (next < end && next->slice == cell->slice)
            next++;
        starts[count] = (size_t)(cell - first);
        series[count++] = histogram_of(finder, cell, next, &ranking);
    }
    finder->failed |= !find_changes(series, count, starts_run);
    for (size_t run = 0, next = 1; next <= count; next++) {
        if (next == count || starts_run[next] ||
            is_long_rest(finder, first[starts[next - 1]].slice, first[starts[next]].slice)) {
            add_phase(finder, first + starts[run], next == count ? end : first + starts[next]);
            run = next;
        }
    }
}

static int compare_starts(const void *left, const void *right)
{
    const struct phase *a = left, *b = right;
    return compare_u64(a->first_slice, b->first_slice) ?: compare_u64(a->lane, b->lane);
}

static void join_lanes(struct finder *finder)
{
    struct phases *phases = finder->phases;
    vector_sort(&phases->list, compare_starts);
    size_t count = 0;
    vector_each(each, &phases->list) {
        struct phase phase = *each, *same = phases->list.items;
        while (same < phases->list.items + count &&
               (same->end_slice < phase.first_slice ||
                name_of(finder, same) != name_of(finder, &phase)))
            same++;
        if (same == phases->list.items + count) {
            phases->list.items[count++] = phase;
        } else {
            same->end_slice = (uint32_t)max_u64(same->end_slice, phase.end_slice);
            same->lane = same->lane == phase.lane ? phase.lane : NO_ID;
            same->weight += phase.weight;
            same->samples += phase.samples;
            same->lead += phase.lead;
        }
        for (uint32_t slice = phase.first_slice; slice < phase.end_slice; slice++)
            phases->lanes.items[phase.lane].phases[slice] = (uint32_t)(same - phases->list.items);
    }
    phases->list.count = count;
}

bool phases_find(struct phases *phases, const struct profile *profile, const struct view *view,
                 uint32_t slice_count, uint32_t most_lanes)
{
    CLEANUP(finder_free) struct finder finder = {phases, profile, .view = view};
    phases->slice_count = slice_count;
    finder.frame_of_sample = allocate_zeroed(profile->samples.count, sizeof(uint32_t));
    if (!finder.frame_of_sample || !assign_lanes(&finder, most_lanes) || !measure(&finder))
        return false;
    struct timeline_walk walk = {.timeline = profile->timeline};
    for (const struct moment *moment; !finder.failed && (moment = timeline_next(&walk));)
        if (is_drawn(profile, &profile->samples.items[moment->sample]) && has_time(moment))
            add_moment(&finder, moment);

    vector_sort(&finder.cells, compare_places);
    for (size_t first = 0, end = 0; first < finder.cells.count && !finder.failed; first = end) {
        while (end < finder.cells.count &&
               finder.cells.items[end].lane == finder.cells.items[first].lane)
            end++;
        split_lane(&finder, finder.cells.items + first, finder.cells.items + end);
    }
    join_lanes(&finder);
    return !finder.failed && !walk.error;
}
