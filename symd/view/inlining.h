/* The calls that one of two builds inlined, and the other did not. */
#ifndef SYMD_VIEW_INLINING_H
#define SYMD_VIEW_INLINING_H

#include "symd/view/align.h"

struct inlining_change {
    enum side inlined_in;
    uint32_t callee, site; /* frames of AFTER; the site is in the caller */
    double percent;        /* of the side in which it weighs more */
    bool is_own;           /* the callee is */
};

typedef VECTOR(struct inlining_change) inlining_changes;

/*
 * Fills in an empty list, with own code first and then by weight. Calls under 1% are left out. The
 * names must be aligned. False if out of memory.
 */
bool find_inlining_changes(inlining_changes *changes, const struct profile *const profiles[2],
                           const struct view *view);

#endif
