/* The lines at which threads blocked, for the report of a profile whose waits are selected. */
#ifndef SYMD_VIEW_WAIT_SITES_H
#define SYMD_VIEW_WAIT_SITES_H

#include "symd/view/frames.h"
#include "symd/view/view.h"

struct wait_site {
    enum activity activity;
    struct leading_frames frames; /* of the heaviest stack that waited here */
    uint64_t heaviest;            /* that stack's weight */
    struct amount amount;
};

typedef VECTOR(struct wait_site) wait_site_list;

/*
 * Fills in an empty list: the heaviest first, and as many as the view has rows. Being preempted is
 * no fault of a line, so it is left out. False if out of memory.
 */
bool wait_sites_find(wait_site_list *sites, const struct profile *profile, const struct view *view);

#endif
