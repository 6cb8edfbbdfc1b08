#include "symd/view/outline.h"

#include "symd/base/sort.h"

static const double usual_share = 0.005;

/* Parents are at least as heavy as their children and come first, so what stays is a tree. */
static bool keep_heaviest(call_tree *tree, size_t count)
{
    AUTO_VECTOR keyed_list order = {0};
    for (size_t i = 0; i < tree->count; i++)
        if (!vector_push(&order, {~tree->items[i].total, i}))
            return false;
    if (!keyed_sort(&order))
        return false;
    for (size_t i = count; i < order.count; i++)
        tree->items[order.items[i].value].depth = NO_ID;
    size_t kept = 0;
    vector_each(node, tree)
        if (node->depth != NO_ID)
            tree->items[kept++] = *node;
    tree->count = kept;
    return true;
}

bool outline_build(call_tree *tree, const struct profile *profile, const struct view *view,
                   double *smallest_share)
{
    struct tree_options options = tree_options_for(view);
    options.distinct = FRAME_KERNEL;
    options.is_by_weight = true;
    options.smallest_share = view->rows ? 0 : usual_share;
    options.most_nodes = max_u64(100000, 2 * (size_t)view->rows);
    if (!call_tree_grow(tree, profile, view, &options) ||
        (view->rows && !keep_heaviest(tree, view->rows + (size_t)1)))
        return false;
    uint64_t shown = 0, lightest = UINT64_MAX;
    vector_each(node, tree) {
        shown += node->self;
        lightest = min_u64(lightest, node->total);
    }
    uint64_t total = tree->items[0].total;
    *smallest_share = shown == total ? 0
                      : view->rows   ? percent_of(lightest, total) / 100
                                     : options.smallest_share;
    return true;
}
