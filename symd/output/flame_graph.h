/* Drawing a call tree, for writers that colour it in their own way. */
#ifndef OUTPUT_FLAME_GRAPH_H
#define OUTPUT_FLAME_GRAPH_H

#include "symd/output/writer.h"
#include "symd/view/tree.h"

/* How a tree differs from an earlier one. */
struct flame_comparison {
    const char *heading;
    const struct change *changes; /* of the total of each node */
};

/* Colours tell how each frame has changed. False if memory ran out. */
bool draw_flame_graph(const struct profile *profile, const struct view *view, const call_tree *tree,
                      const struct flame_comparison *comparison, struct sink *sink);

#endif
