/* A diff as a flame graph: AFTER's, with each frame coloured by how its stack has changed. */
#include "symd/output/diff_writer.h"
#include "symd/output/flame_graph.h"

/* Numbers the stacks of both trees, alike where their names are alike. */
struct stack_numbers {
    struct interner names;
    struct interner stacks; /* of a parent's number and a name */
};

static void stack_numbers_free(struct stack_numbers *numbers)
{
    interner_free(&numbers->names);
    interner_free(&numbers->stacks);
}

/* The number of each node, for the caller to free; NULL if out of memory. */
static uint32_t *number_nodes(struct stack_numbers *numbers, const struct profile *profile,
                              const call_tree *tree)
{
    AUTO_FREE uint32_t *by_depth = calloc(tree->count, sizeof *by_depth);
    uint32_t *by_node = by_depth ? calloc(tree->count, sizeof *by_node) : NULL;
    for (size_t i = 0; by_node && i < tree->count; i++) {
        const struct tree_node *node = &tree->items[i];
        const char *name = profile_string(profile, node->name);
        const uint32_t key[] = {node->depth ? by_depth[node->depth - 1] : NO_ID,
                                intern(&numbers->names, name, strlen(name) + 1)};
        uint32_t offset = key[1] == NO_ID ? NO_ID : intern(&numbers->stacks, key, sizeof key);
        if (offset == NO_ID) {
            free(by_node);
            return NULL;
        }
        by_node[i] = by_depth[node->depth] = offset / (uint32_t)sizeof key;
    }
    return by_node;
}

/* A tree keeps only weights, so its samples are taken to have the usual period. */
static struct amount amount_of(const struct diff *diff, enum side side, uint64_t weight)
{
    struct amount whole = diff->tallies[side].whole;
    double part = percent_of(weight, whole.weight) / 100;
    return (struct amount){weight, (uint64_t)(part * (double)whole.samples + 0.5),
                           part * whole.variance};
}

bool write_diff_flame_graph(const struct diff *diff, struct sink *sink)
{
    AUTO_VECTOR call_tree before = {0};
    AUTO_VECTOR call_tree after = {0};
    if (!call_tree_build(&before, diff->profiles[BEFORE], diff->view, 0) ||
        !call_tree_build(&after, diff->profiles[AFTER], diff->view, 0))
        return false;

    /* BEFORE goes first, so that its nodes' numbers are their indexes. */
    CLEANUP(stack_numbers_free) struct stack_numbers numbers = {0};
    AUTO_FREE uint32_t *own = number_nodes(&numbers, diff->profiles[BEFORE], &before);
    AUTO_FREE uint32_t *twins = number_nodes(&numbers, diff->profiles[AFTER], &after);
    AUTO_FREE struct change *changes = calloc(after.count, sizeof *changes);
    AUTO_TEXT struct text heading = {0};
    describe_diff(&heading, diff);
    if (!own || !twins || !changes || !text_terminated(&heading))
        return false;
    for (size_t i = 0; i < after.count; i++) {
        uint64_t earlier = twins[i] < before.count ? before.items[twins[i]].total : 0;
        const struct amount amounts[] = {amount_of(diff, BEFORE, earlier),
                                         amount_of(diff, AFTER, after.items[i].total)};
        changes[i] = diff_change(diff, amounts);
    }
    return draw_flame_graph(diff->profiles[AFTER], diff->view, &after,
                            &(struct flame_comparison){heading.data, changes}, sink);
}
