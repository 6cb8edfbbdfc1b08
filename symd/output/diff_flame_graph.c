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

/* By number, for the `count` stacks that were numbered first. NULL if out of memory. */
static uint64_t *weigh_stacks(struct stack_numbers *numbers, const struct profile *profile,
                              const struct view *view, size_t count)
{
    AUTO_VECTOR call_tree tree = {0};
    if (!call_tree_build(&tree, profile, view, 0))
        return NULL;
    AUTO_FREE uint32_t *numbered = number_nodes(numbers, profile, &tree);
    uint64_t *weights = numbered ? allocate_zeroed(count, sizeof *weights) : NULL;
    for (size_t i = 0; weights && i < tree.count; i++)
        if (numbered[i] < count)
            weights[numbered[i]] = tree.items[i].total;
    return weights;
}

/* Fills in a contrast for each node of AFTER's tree. False if out of memory. */
static bool contrast_nodes(struct contrast *contrasts, const struct diff *diff,
                           const call_tree *after)
{
    /* AFTER goes first, so that its stacks have the lowest numbers. */
    CLEANUP(stack_numbers_free) struct stack_numbers numbers = {0};
    AUTO_FREE uint32_t *own = number_nodes(&numbers, diff->profiles[AFTER], after);
    AUTO_FREE uint64_t *earlier =
        own ? weigh_stacks(&numbers, diff->profiles[BEFORE], diff->view, after->count) : NULL;
    if (!earlier)
        return false;
    for (size_t i = 0; i < after->count; i++)
        contrasts[i] = (struct contrast){.sides = {amount_of(diff, BEFORE, earlier[own[i]]),
                                                   amount_of(diff, AFTER, after->items[i].total)}};
    for (enum side side = BEFORE; side <= AFTER; side++) {
        vector_each(run, &diff->runs[side]) {
            struct profile part = profile_of_run(diff->profiles[side], run);
            AUTO_FREE uint64_t *weights = weigh_stacks(&numbers, &part, diff->view, after->count);
            if (!weights)
                return false;
            for (size_t i = 0; i < after->count; i++)
                diff_add_run(diff, &contrasts[i], side, run, weights[own[i]]);
        }
    }
    return true;
}

bool write_diff_flame_graph(const struct diff *diff, struct sink *sink)
{
    AUTO_VECTOR call_tree after = {0};
    if (!call_tree_build(&after, diff->profiles[AFTER], diff->view, 0))
        return false;
    AUTO_FREE struct contrast *contrasts = allocate_zeroed(after.count, sizeof *contrasts);
    AUTO_FREE struct change *changes = allocate_zeroed(after.count, sizeof *changes);
    AUTO_TEXT struct text heading = {0};
    describe_legibility(&heading, diff);
    text_string(&heading, heading.length ? ". " : "");
    describe_diff(&heading, diff);
    if (!contrasts || !changes || !text_terminated(&heading) ||
        !contrast_nodes(contrasts, diff, &after))
        return false;
    for (size_t i = 0; i < after.count; i++) {
        changes[i] = i ? diff_change(diff, &contrasts[i]) : diff->whole.change;
        if (diff->legibility.is_too_poor)
            changes[i] = (struct change){.is_noise = true};
        changes[i].weight *= (double)diff_run_count(diff, AFTER); /* the tree sums the runs */
    }
    return draw_flame_graph(diff->profiles[AFTER], diff->view, &after,
                            &(struct flame_comparison){heading.data, changes}, sink);
}
