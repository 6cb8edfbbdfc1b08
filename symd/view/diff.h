/* What changed between two profiles. */
#ifndef VIEW_DIFF_H
#define VIEW_DIFF_H

#include "symd/view/tally.h"

enum side {
    BEFORE,
    AFTER
};

struct diff_row {
    const char *name;
    struct amount self[2]; /* by side */
    struct amount total[2];
    struct change change; /* of `self` */
};

/* Owns its rows and tallies, and borrows the rest. */
struct diff {
    const struct profile *profiles[2];
    const struct view *view;
    struct tally tallies[2];
    bool has_one_unit; /* otherwise only shares can be compared */
    bool counts_nanoseconds;
    double scale; /* from BEFORE's weights to AFTER's: 1 if they have one unit */
    struct diff_row whole;
    /* The largest changes beyond noise come first; of those that are shown, gains before losses. */
    VECTOR(struct diff_row) rows;
};

/*
 * Fills in a zeroed diff. Frames are renamed so that the two profiles agree: see align.h. False if
 * out of memory.
 */
bool diff_compare(struct diff *diff, struct profile *before, struct profile *after,
                  const struct view *view);
void diff_free(struct diff *diff);

/* How many of the rows the view has room for. */
size_t diff_shown_rows(const struct diff *diff);

struct change diff_change(const struct diff *diff, const struct amount amounts[2]);

/* In percent of all of BEFORE. */
double diff_growth(const struct diff *diff, struct change change);

/*
 * Of the rows and the whole that are within noise, or beyond it, the one that grew most, if by more
 * than `percent`. Otherwise NULL.
 */
const struct diff_row *diff_find_above(const struct diff *diff, double percent, bool is_noise);

#endif
