/* The selected samples of a profile, summed by function, line, thread or another grouping. */
#ifndef SYMD_VIEW_TALLY_H
#define SYMD_VIEW_TALLY_H

#include "symd/view/view.h"

struct tally_row {
    uint32_t label;       /* in `labels` */
    uint32_t frame;       /* one of those that the row sums, and for a line the heaviest; or 0 */
    uint32_t detail;      /* of a process, its command line as a string; of a comm, its threads */
    uint32_t open_calls;  /* while it is counted, so that recursion adds to the total once */
    bool is_inlined;      /* wherever it was seen */
    bool has_other_names; /* the line is in several functions, as a macro's is */
    struct amount self;
    struct amount own; /* in which it is the innermost own code */
    struct amount total;
};

/* Owns its members, and borrows nothing. */
struct tally {
    VECTOR(struct tally_row) rows;
    struct interner labels;
    struct amount whole;
    bool has_lines; /* some of its own code has */
};

#define AUTO_TALLY CLEANUP(tally_free)

/* Fills in a zeroed tally. False if out of memory. */
bool tally_count(struct tally *tally, const struct profile *profile, const struct view *view,
                 enum grouping grouping);

/* The same for whoever needs no totals, in a fraction of the time. */
bool tally_count_innermost(struct tally *tally, const struct profile *profile,
                           const struct view *view, enum grouping grouping);
void tally_free(struct tally *tally);

static inline const char *tally_label(const struct tally *tally, const struct tally_row *row)
{
    return (const char *)tally->labels.bytes.items + row->label;
}

/* As --by spells it, and as a table's heading. */
const char *grouping_name(enum grouping grouping);
const char *grouping_heading(enum grouping grouping);

/* Otherwise a sample is in just one row, whose self is its total. */
bool grouping_is_of_frames(enum grouping grouping);

#endif
