#include "symd/view/diff.h"

#include "symd/profile/events.h"
#include "symd/view/student.h"

/* A table has hundreds of rows, so at two standard deviations dozens would be false alarms. */
static const double noise_deviations = 3;

/*
 * The chance that the spread of runs gives any false alarm is 5% (Bonferroni's bound). Each row
 * takes a part of it by its size, so the many small ones do not blunt the test of the large.
 */
static const double risk_for_whole = 0.01, risk_for_rows = 0.04;

void diff_free(struct diff *diff)
{
    for (enum side side = BEFORE; side <= AFTER; side++) {
        tally_free(&diff->tallies[side]);
        runs_free(&diff->runs[side]);
    }
    vector_free(&diff->rows);
    vector_free(&diff->inlining);
}

static double scaled_weight(const struct diff *diff, const struct contrast *contrast,
                            enum side side)
{
    return diff->scales[side] * (double)contrast->sides[side].weight;
}

static double sampling_variance(const struct diff *diff, const struct amount amounts[2])
{
    /*
     * Where one side samples more rarely, finding nothing there says less. So the variance is also
     * worked out as if nothing had changed: from both sides' samples, at each side's own period.
     */
    double seen = 0, periods = 0, rates = 0;
    for (enum side side = BEFORE; side <= AFTER; side++) {
        struct amount whole = diff->tallies[side].whole;
        double scale = diff->scales[side];
        double period =
            scale * (double)max_u64(whole.weight, 1) / (double)max_u64(whole.samples, 1);
        seen += scale * scale * amounts[side].variance;
        periods += period;
        rates += 1 / period;
    }
    double pooled = (double)(amounts[BEFORE].samples + amounts[AFTER].samples) / rates * periods;
    return seen > pooled ? seen : pooled;
}

static size_t degrees_of_freedom(const struct diff *diff)
{
    return diff_run_count(diff, BEFORE) + diff_run_count(diff, AFTER) - 2;
}

bool diff_knows_spread(const struct diff *diff)
{
    return degrees_of_freedom(diff) >= 2;
}

void diff_add_run(const struct diff *diff, struct contrast *contrast, enum side side,
                  const struct run *run, uint64_t weight)
{
    /* Where shares are compared, each run counts as if it had the usual length. */
    double stretch = diff->has_one_unit ? (double)diff_run_count(diff, side)
                                        : (double)diff->tallies[side].whole.weight /
                                              (double)max_u64(run->weight, 1);
    double residual =
        diff->scales[side] * stretch * (double)weight - scaled_weight(diff, contrast, side);
    contrast->scatter += residual * residual;
}

static bool is_beyond_spread(const struct diff *diff, const struct contrast *contrast,
                             double difference)
{
    const struct contrast *whole = &diff->whole.self;
    double share = (scaled_weight(diff, contrast, BEFORE) + scaled_weight(diff, contrast, AFTER)) /
                   (scaled_weight(diff, whole, BEFORE) + scaled_weight(diff, whole, AFTER));
    size_t freedom = degrees_of_freedom(diff);
    double variance =
        contrast->scatter / (double)freedom *
        (1 / (double)diff_run_count(diff, BEFORE) + 1 / (double)diff_run_count(diff, AFTER));
    return student_is_significant(difference, variance, freedom,
                                  contrast == whole ? risk_for_whole : risk_for_rows * share);
}

struct change diff_change(const struct diff *diff, const struct contrast *contrast)
{
    double weight = scaled_weight(diff, contrast, AFTER) - scaled_weight(diff, contrast, BEFORE);
    /* A few runs may agree by luck, so sampling noise counts even where their spread is known. */
    double limit = noise_deviations * noise_deviations * sampling_variance(diff, contrast->sides);
    return (struct change){
        weight, .is_noise = weight * weight <= limit ||
                            (diff_knows_spread(diff) && !is_beyond_spread(diff, contrast, weight))};
}

double diff_growth(const struct diff *diff, struct change change)
{
    double before = scaled_weight(diff, &diff->whole.self, BEFORE);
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
    diff->scales[AFTER] = 1 / (double)diff_run_count(diff, AFTER);
    diff->scales[BEFORE] = diff->has_one_unit
                               ? 1 / (double)diff_run_count(diff, BEFORE)
                               : diff->scales[AFTER] *
                                     (double)max_u64(diff->tallies[AFTER].whole.weight, 1) /
                                     (double)max_u64(diff->tallies[BEFORE].whole.weight, 1);
}

/* The index of each row, by its name. */
struct row_index {
    struct interner names;
    struct id_map ids;
};

static void row_index_free(struct row_index *index)
{
    interner_free(&index->names);
    id_map_free(&index->ids);
}

/* NULL if out of memory. */
static uint32_t *find_row_id(struct row_index *index, const char *label)
{
    uint32_t name = intern(&index->names, label, strlen(label) + 1);
    return name == NO_ID ? NULL : id_map_slot(&index->ids, name + UINT64_C(1));
}

static bool join_rows(struct diff *diff, struct row_index *index, enum side side)
{
    const struct tally *tally = &diff->tallies[side];
    vector_each(row, &tally->rows) {
        const char *label = tally_label(tally, row);
        uint32_t *id = find_row_id(index, label);
        if (!id || (*id == NO_ID && !vector_push(&diff->rows, {.name = label})))
            return false;
        if (*id == NO_ID)
            *id = (uint32_t)diff->rows.count - 1;
        diff->rows.items[*id].self.sides[side] = row->self;
        diff->rows.items[*id].total.sides[side] = row->total;
    }
    return true;
}

static bool add_run_to_rows(struct diff *diff, struct row_index *index, enum side side,
                            const struct run *run)
{
    struct profile part = profile_of_run(diff->profiles[side], run);
    AUTO_TALLY struct tally tally = {0};
    AUTO_FREE struct {
        uint64_t self, total;
    } *weights = allocate_zeroed(diff->rows.count, sizeof *weights);
    if (!weights || !tally_count(&tally, &part, diff->view, diff->view->grouping))
        return false;
    vector_each(row, &tally.rows) {
        const uint32_t *id = find_row_id(index, tally_label(&tally, row));
        if (!id)
            return false;
        if (*id != NO_ID) {
            weights[*id].self = row->self.weight;
            weights[*id].total = row->total.weight;
        }
    }
    for (size_t i = 0; i < diff->rows.count; i++) {
        diff_add_run(diff, &diff->rows.items[i].self, side, run, weights[i].self);
        diff_add_run(diff, &diff->rows.items[i].total, side, run, weights[i].total);
    }
    return true;
}

static bool make_rows(struct diff *diff)
{
    CLEANUP(row_index_free) struct row_index index = {0};
    if (!join_rows(diff, &index, BEFORE) || !join_rows(diff, &index, AFTER))
        return false;
    for (enum side side = BEFORE; side <= AFTER; side++)
        vector_each(run, &diff->runs[side])
            if (!add_run_to_rows(diff, &index, side, run))
                return false;
    vector_each(row, &diff->rows)
        row->change = diff_change(diff, &row->self);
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
                  struct symd_error *error)
{
    const struct view *view = diff->view;
    diff->profiles[BEFORE] = before;
    diff->profiles[AFTER] = after;
    if (!align_names(before, after) || !align_files(before, after))
        return fail_memory(error);
    for (enum side side = BEFORE; side <= AFTER; side++) {
        if (!tally_count(&diff->tallies[side], diff->profiles[side], view, view->grouping))
            return fail_memory(error);
        if (!runs_split(&diff->runs[side], diff->profiles[side], view, error))
            return false;
        diff->whole.self.sides[side] = diff->tallies[side].whole;
    }
    settle_units(diff);
    for (enum side side = BEFORE; side <= AFTER; side++)
        vector_each(run, &diff->runs[side])
            diff_add_run(diff, &diff->whole.self, side, run, run->weight);
    diff->whole.change = diff_change(diff, &diff->whole.self);
    if (diff->legibility.is_too_poor)
        return true;

    if (!make_rows(diff) || !find_inlining_changes(&diff->inlining, diff->profiles, view))
        return fail_memory(error);
    vector_sort(&diff->rows, compare_changes);
    if (diff->rows.count)
        qsort(diff->rows.items, diff_shown_rows(diff), sizeof *diff->rows.items, compare_growth);
    return true;
}

size_t diff_shown_rows(const struct diff *diff)
{
    return min_u64(diff->rows.count, diff->view->rows);
}

static bool is_above(const struct diff *diff, const struct diff_row *row, double percent,
                     bool is_noise)
{
    return row->change.is_noise == is_noise && diff_growth(diff, row->change) > percent;
}

const struct diff_row *diff_find_above(const struct diff *diff, double percent, bool is_noise)
{
    const struct diff_row *worst = NULL;
    vector_each(row, &diff->rows)
        if (is_above(diff, row, percent, is_noise) &&
            (!worst || row->change.weight > worst->change.weight))
            worst = row;
    return worst ?: is_above(diff, &diff->whole, percent, is_noise) ? &diff->whole : NULL;
}
