/* The selected samples of a profile, summed by function, line, file, crate, module or thread. */
#ifndef VIEW_TALLY_H
#define VIEW_TALLY_H

#include "symd/view/view.h"

struct tally_row {
    uint32_t label;       /* in `labels` */
    uint32_t frame;       /* any one of those that the row sums; 0 for a thread */
    uint32_t last_sample; /* so that recursion counts once towards the total */
    bool is_inlined;      /* wherever it was seen */
    struct amount self;
    struct amount total;
};

/* Owns its members, and borrows nothing. */
struct tally {
    VECTOR(struct tally_row) rows;
    struct interner labels;
    struct amount whole;
};

#define AUTO_TALLY CLEANUP(tally_free)

/* Fills in a zeroed tally. False if out of memory. */
bool tally_count(struct tally *tally, const struct profile *profile, const struct view *view,
                 enum grouping grouping);
void tally_free(struct tally *tally);

static inline const char *tally_label(const struct tally *tally, const struct tally_row *row)
{
    return (const char *)tally->labels.bytes.items + row->label;
}

/* As --by spells it, and as a table's heading. */
const char *grouping_name(enum grouping grouping);
const char *grouping_heading(enum grouping grouping);

#endif
