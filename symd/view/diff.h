/* What changed between two profiles. */
#ifndef VIEW_DIFF_H
#define VIEW_DIFF_H

#include "symd/view/inlining.h"
#include "symd/view/runs.h"
#include "symd/view/tally.h"

/* One thing in both profiles. */
struct contrast {
    struct amount sides[2]; /* summed over the runs */
    double scatter;         /* see diff_add_run() */
};

struct diff_row {
    const char *name;
    struct contrast self;
    struct contrast total;
    struct change change; /* of `self` */
};

/* Owns its rows, runs and tallies, and borrows the rest. */
struct diff {
    const struct profile *profiles[2];
    const struct view *view;
    struct legibility legibility; /* if it is too poor, there are no rows */
    struct tally tallies[2];
    run_list runs[2];
    bool has_one_unit; /* otherwise only shares can be compared */
    bool counts_nanoseconds;
    double scales[2]; /* from a side's sums to those of one run, in AFTER's unit */
    struct diff_row whole;
    /* The largest changes beyond noise come first; of those that are shown, gains before losses. */
    VECTOR(struct diff_row) rows;
    inlining_changes inlining;
};

/*
 * Set `view` and `legibility`, and zero the rest. Frames are renamed so that the two profiles
 * agree: see align.h.
 */
bool diff_compare(struct diff *diff, struct profile *before, struct profile *after,
                  struct symd_error *error);
void diff_free(struct diff *diff);

/* How many of the rows the view has room for. */
size_t diff_shown_rows(const struct diff *diff);

static inline size_t diff_run_count(const struct diff *diff, enum side side)
{
    return diff->runs[side].count ?: 1;
}

static inline double diff_mean(const struct diff *diff, const struct contrast *contrast,
                               enum side side)
{
    return (double)contrast->sides[side].weight / (double)diff_run_count(diff, side);
}

/* In percent. */
static inline double diff_share(const struct diff *diff, const struct contrast *contrast,
                                enum side side)
{
    return percent_of(contrast->sides[side].weight, diff->tallies[side].whole.weight);
}

/* Whether there are runs enough to tell the machine's noise, and not only that of sampling. */
bool diff_knows_spread(const struct diff *diff);

/* Notes how far a contrast's weight in one run is from the usual. Call it for every run. */
void diff_add_run(const struct diff *diff, struct contrast *contrast, enum side side,
                  const struct run *run, uint64_t weight);

/* From one run of BEFORE to one of AFTER. */
struct change diff_change(const struct diff *diff, const struct contrast *contrast);

/* In percent of all of BEFORE. */
double diff_growth(const struct diff *diff, struct change change);

/*
 * Of the rows that are within noise, or beyond it, the one that grew most, if by more than
 * `percent`. Otherwise the whole, on the same terms; or NULL.
 */
const struct diff_row *diff_find_above(const struct diff *diff, double percent, bool is_noise);

#endif
