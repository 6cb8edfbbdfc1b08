/* Who calls a function, and what it calls, each by call site. */
#ifndef SYMD_VIEW_CALLERS_H
#define SYMD_VIEW_CALLERS_H

#include "symd/view/pick.h"

struct call {
    /* The other function: of a caller at the call site, and NO_ID where the stack has none. */
    uint32_t frame;
    uint32_t site;    /* the frame that makes the call */
    uint32_t through; /* what the caller called, if library frames lie between; or NO_ID */
    uint32_t depth;   /* 0 for a caller of the function, 1 for a caller of that, and so on */
    struct amount amount;
};

typedef VECTOR(struct call) call_list;

/* Owns its lists, which are depth first and from the heaviest, and cut to the view's rows. */
struct neighbours {
    struct amount self, total;
    call_list callers, callees;
};

/*
 * For the view's function. Unless the view is unfolded, a caller is the nearest that is no library,
 * if there is one. `neighbours` starts zeroed. False if out of memory.
 */
bool neighbours_find(struct neighbours *neighbours, const struct profile *profile,
                     const struct view *view);
void neighbours_free(struct neighbours *neighbours);

#endif
