#include "symd/view/diff.h"

#include "symd/profile/events.h"
#include "symd/view/align.h"

/* A table has hundreds of rows, so at two standard deviations dozens would be false alarms. */
static const double noise_deviations = 3;

void diff_free(struct diff *diff)
{
    tally_free(&diff->tallies[BEFORE]);
    tally_free(&diff->tallies[AFTER]);
    vector_free(&diff->rows);
}

struct change diff_change(const struct diff *diff, const struct amount amounts[2])
{
    double weight = (double)amounts[AFTER].weight - diff->scale * (double)amounts[BEFORE].weight;
    double variances[] = {diff->scale * diff->scale * amounts[BEFORE].variance,
                          amounts[AFTER].variance};
    /*
     * Where one side samples more rarely, finding nothing there says less. So the variance is also
     * worked out as if nothing had changed: from both sides' samples, at each side's own period.
     */
    double periods[2], rates = 0;
    for (enum side side = BEFORE; side <= AFTER; side++) {
        struct amount whole = diff->tallies[side].whole;
        periods[side] = (side == BEFORE ? diff->scale : 1) * (double)max_u64(whole.weight, 1) /
                        (double)max_u64(whole.samples, 1);
        rates += 1 / periods[side];
    }
    double pooled = (double)(amounts[BEFORE].samples + amounts[AFTER].samples) / rates *
                    (periods[BEFORE] + periods[AFTER]);
    double seen = variances[BEFORE] + variances[AFTER];
    double limit = noise_deviations * noise_deviations * (seen > pooled ? seen : pooled);
    return (struct change){weight, .is_noise = weight * weight <= limit};
}

double diff_growth(const struct diff *diff, struct change change)
{
    double before = diff->scale * (double)diff->tallies[BEFORE].whole.weight;
    return before > 0 ? 100 * change.weight / before : 0;
}

static bool counts_nanoseconds(const struct profile *profile)
{
    vector_each(event, &profile->events)
        if (event->is_selected)
            return event->unit == UNIT_NANOSECONDS;
    return false;
}

static void settle_units(struct diff *diff)
{
    const struct profile *before = diff->profiles[BEFORE], *after = diff->profiles[AFTER];
    bool are_clocks = counts_nanoseconds(before) && counts_nanoseconds(after);
    bool are_alike = are_clocks || events_count_alike(profile_selection_name(before),
                                                      profile_selection_name(after));
    diff->has_one_unit = are_alike && !diff->view->compares_shares;
    diff->counts_nanoseconds = are_clocks && diff->view->weigh_by_period;
    diff->scale = diff->has_one_unit ? 1
                                     : (double)max_u64(diff->tallies[AFTER].whole.weight, 1) /
                                           (double)max_u64(diff->tallies[BEFORE].whole.weight, 1);
}

static bool join_rows(struct diff *diff)
{
    CLEANUP(interner_free) struct interner names = {0};
    CLEANUP(id_map_free) struct id_map ids = {0};
    for (enum side side = BEFORE; side <= AFTER; side++) {
        const struct tally *tally = &diff->tallies[side];
        diff->whole.self[side] = diff->whole.total[side] = tally->whole;
        vector_each(row, &tally->rows) {
            const char *label = tally_label(tally, row);
            uint32_t name = intern(&names, label, strlen(label) + 1);
            uint32_t *id = name == NO_ID ? NULL : id_map_slot(&ids, name + UINT64_C(1));
            if (!id || (*id == NO_ID && !vector_push(&diff->rows, {.name = label})))
                return false;
            if (*id == NO_ID)
                *id = (uint32_t)diff->rows.count - 1;
            diff->rows.items[*id].self[side] = row->self;
            diff->rows.items[*id].total[side] = row->total;
        }
    }
    return true;
}

static int compare_changes(const void *left, const void *right)
{
    const struct diff_row *a = left, *b = right;
    double sizes[] = {__builtin_fabs(a->change.weight), __builtin_fabs(b->change.weight)};
    if (a->change.is_noise != b->change.is_noise)
        return a->change.is_noise ? 1 : -1;
    if (sizes[0] != sizes[1])
        return sizes[0] < sizes[1] ? 1 : -1;
    return strcmp(a->name, b->name);
}

/* In a run of fixed length, what one function gains the others lose. The gain is the news. */
static int compare_growth(const void *left, const void *right)
{
    const struct diff_row *a = left, *b = right;
    bool has_grown[] = {!a->change.is_noise && a->change.weight > 0,
                        !b->change.is_noise && b->change.weight > 0};
    return (has_grown[1] - has_grown[0]) ?: compare_changes(left, right);
}

bool diff_compare(struct diff *diff, struct profile *before, struct profile *after,
                  const struct view *view)
{
    *diff = (struct diff){.profiles = {before, after}, .view = view};
    if (!align_modules(before, after) || !align_names(before, after) ||
        !align_files(before, after) ||
        !tally_count(&diff->tallies[BEFORE], before, view, view->grouping) ||
        !tally_count(&diff->tallies[AFTER], after, view, view->grouping) || !join_rows(diff))
        return false;
    settle_units(diff);
    diff->whole.change = diff_change(diff, diff->whole.self);
    vector_each(row, &diff->rows)
        row->change = diff_change(diff, row->self);
    vector_sort(&diff->rows, compare_changes);
    if (diff->rows.count)
        qsort(diff->rows.items, diff_shown_rows(diff), sizeof *diff->rows.items, compare_growth);
    return true;
}

size_t diff_shown_rows(const struct diff *diff)
{
    return min_u64(diff->rows.count, diff->view->rows);
}

const struct diff_row *diff_find_above(const struct diff *diff, double percent, bool is_noise)
{
    const struct diff_row *worst = diff->whole.change.is_noise == is_noise ? &diff->whole : NULL;
    vector_each(row, &diff->rows)
        if (row->change.is_noise == is_noise &&
            (!worst || row->change.weight > worst->change.weight))
            worst = row;
    return worst && diff_growth(diff, worst->change) > percent ? worst : NULL;
}
