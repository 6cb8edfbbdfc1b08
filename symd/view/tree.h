/* The call tree of a profile's selected events: thread names, then functions from the outermost. */
#ifndef VIEW_TREE_H
#define VIEW_TREE_H

#include "symd/view/view.h"

struct tree_node {
    uint32_t name;  /* string; 0 for the root */
    uint32_t frame; /* the heaviest of those merged here; NO_ID for the root and for threads */
    uint32_t depth;
    uint64_t self;
    uint64_t total;
    uint64_t inferred; /* the part of the total in which the frame was inferred */
};

/* Depth first from the root, with siblings in the order of their names. The caller frees it. */
typedef VECTOR(struct tree_node) call_tree;

/* Frames merge if they have the same name and agree in the `distinct` flags. A view that is
 * compared has no threads. */
bool call_tree_build(call_tree *tree, const struct profile *profile, const struct view *view,
                     uint32_t distinct);

/* The same in half the time, for whoever needs no `frame` and no `inferred`. */
bool call_tree_build_names(call_tree *tree, const struct profile *profile, const struct view *view);

#endif
