/* The call tree of a profile's selected events: thread names, then functions from the outermost. */
#ifndef SYMD_VIEW_TREE_H
#define SYMD_VIEW_TREE_H

#include "symd/view/view.h"

struct tree_node {
    uint32_t name;  /* string; 0 for the root */
    uint32_t frame; /* the heaviest of those merged here; NO_ID for the root and for threads */
    uint32_t site;  /* the heaviest of the parent's frames that lead here, or NO_ID */
    uint32_t depth;
    uint64_t self; /* of the stacks that end here */
    uint64_t total;
    uint64_t self_samples, samples;
    uint64_t inferred; /* the part of the total in which the frame was inferred */
    bool has_other_frames, has_other_sites; /* on other lines than the heaviest */
};

/* Depth first from the root. The caller frees it. */
typedef VECTOR(struct tree_node) call_tree;

struct tree_options {
    /* Frames merge if they have the same name and agree in these flags. With FRAME_FOLDED among
     * them, folded frames must also hide the same. */
    uint32_t distinct;
    bool has_threads;
    bool is_inverted;      /* from the innermost frame */
    bool is_by_weight;     /* siblings go from the heaviest, not in the order of their names */
    bool has_only_names;   /* which is quicker; nodes lack `frame`, `site` and `inferred` */
    double smallest_share; /* of the root; lighter nodes are never made */
    size_t most_nodes;     /* 0 for no limit; `smallest_share` is raised until they fit */
};

/* Inverted if the view is, and with threads unless it is inverted, compared or of tasks. */
struct tree_options tree_options_for(const struct view *view);

/* Fills in an empty tree. False if out of memory. */
bool call_tree_grow(call_tree *tree, const struct profile *profile, const struct view *view,
                    struct tree_options *options);

/* Gets the next nodes. It may exchange the vector for another. */
typedef void node_taker(void *context, call_tree *nodes, bool are_last);

/* Hands the nodes over as they grow, however many there are. False if out of memory. */
bool call_tree_stream(const struct profile *profile, const struct view *view,
                      const struct tree_options *options, node_taker *take, void *context);

/* With the options for the view, and as many nodes as a picture can use. */
bool call_tree_build(call_tree *tree, const struct profile *profile, const struct view *view,
                     uint32_t distinct);

#endif
