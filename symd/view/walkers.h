/*
 * Walking all the stacks of a profile at once, frame by frame.
 *
 * A walker leads the stacks that have had the same locations so far. It steps through the inlined
 * frames of a location once for all of them, and then divides where they part.
 */
#ifndef SYMD_VIEW_WALKERS_H
#define SYMD_VIEW_WALKERS_H

#include "symd/view/view.h"

struct stack_walker {
    uint64_t weight, samples;
    uint32_t first_trail, trail_count;
    uint32_t link, links_left;      /* the next, in the profile's chains */
    uint32_t frame, previous_frame; /* NO_ID before the first */
    uint32_t thread_name;           /* string; 0 unless they started by thread */
    uint32_t depth;                 /* how many frames it has met */
    bool has_ended;                 /* and then the frames are as they were */
};

/* Set the first three members, and zero the rest. */
struct walkers {
    const struct profile *profile;
    const struct view *view;
    bool is_inverted; /* from the innermost frame */

    /* The caller may reorder them, and drop the last. */
    struct stack_walker *items;
    size_t count, capacity;

    /* One sample's way through its stack. */
    VECTOR(struct trail {
        uint32_t next; /* in the profile's stacks */
        uint32_t locations_left;
        uint32_t sample;
        uint32_t key; /* by which it is about to be sorted */
    })
    trails, spare;
    uint32_t *places; /* by key: one more than the place of its walker, or 0 */
};

/* With the selected samples, before their first frames. Each is false if out of memory. */
bool walkers_start(struct walkers *walkers, bool is_by_thread);

/* Moves those from `first` on to their next frames. New ones are added at the end. */
bool walkers_step(struct walkers *walkers, size_t first);

void walkers_free(struct walkers *walkers);

struct call_visitor {
    void (*enter)(void *context, uint32_t frame);
    void (*leave)(void *context, uint32_t frame, const struct amount *below);
    void *context;
};

/* Depth first from the outermost, once for all stacks that share a call. False if out of memory. */
bool visit_calls(const struct profile *profile, const struct view *view,
                 struct call_visitor visitor);

#endif
