/*
 * What each thread did when. Time is cut into equal slices, and a thread's slices into phases: runs
 * in which its mix of own functions stays the same.
 */
#ifndef SYMD_VIEW_PHASES_H
#define SYMD_VIEW_PHASES_H

#include "symd/view/view.h"

/* One thread, or all those that did too little for a lane of their own. */
struct lane {
    uint32_t thread; /* in the profile, under its last name */
    uint32_t thread_count;
    uint64_t (*amounts)[ACTIVITY_COUNT]; /* by slice: periods, with samples as ACTIVITY_RUNNING */
    uint32_t *phases;                    /* by slice; NO_ID for none */
};

/* Lanes that are led by one function at the same time share a phase. */
struct phase {
    uint32_t frame; /* of that function */
    uint32_t first_slice;
    uint32_t end_slice;
    uint32_t lane; /* NO_ID if there are several */
    uint64_t weight;
    uint64_t lead;    /* the function's part of that */
    uint64_t samples; /* a wait counts once in each of its slices */
};

/* It starts zeroed, and owns its lists. */
struct phases {
    uint64_t start;
    uint64_t slice_length;
    uint32_t slice_count;
    VECTOR(struct lane) lanes; /* in the order of their threads' first samples */
    VECTOR(struct phase) list; /* by their start */
};

/* Takes a scene that marks own code, with its timeline. False if out of memory. */
bool phases_find(struct phases *phases, const struct profile *profile, const struct view *view,
                 uint32_t slice_count, uint32_t most_lanes);
void phases_free(struct phases *phases);

#endif
