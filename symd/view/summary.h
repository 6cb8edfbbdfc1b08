/* The tables of a report, whichever format it is written in. */
#ifndef SYMD_VIEW_SUMMARY_H
#define SYMD_VIEW_SUMMARY_H

#include "symd/view/tally.h"

struct summary_table {
    const char *key; /* for programs */
    const char *heading;
    enum grouping grouping;
    bool is_of_own_code; /* its rows go by `own` where others go by `self` */
    bool has_total;
    const struct tally *tally;
    VECTOR(struct tally_row) rows; /* in order, and cut to the view's number */
};

/* Owns its members. Its tables point to its tallies, so it must not move. */
struct summary {
    struct tally tallies[2];
    struct summary_table tables[3];
    size_t count;
};

/*
 * The one table of a grouped view. Otherwise functions by self, own functions by total, and own
 * lines; the last two are of all code if the view is unfolded or little of the time has own code
 * above it. `summary` starts zeroed. False if out of memory.
 */
bool summary_make(struct summary *summary, const struct profile *profile, const struct view *view);
void summary_free(struct summary *summary);

#endif
