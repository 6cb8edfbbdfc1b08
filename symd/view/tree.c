/*
 * The tree grows from its root. A node holds some walkers; all take one step, and are then sorted
 * into the node's children. So a light branch is dropped before anything below it is looked at, and
 * memory follows the stacks, not their depth.
 */
#include "symd/view/tree.h"

#include "symd/view/frames.h"
#include "symd/view/walkers.h"

/* Each distinct name, with what else sets frames apart, has a small number. */
struct kind {
    uint32_t name, flags, hidden;
};

enum {
    KIND_END = 0, /* of a stack */
    NODES_PER_HANDOVER = 1024,
};

/* A node that is yet to be made. The last has the last walkers. */
struct branch {
    uint32_t kind, depth;
    uint32_t start, count; /* in `walkers` */
    uint64_t total, samples;
};

struct grower {
    const struct profile *profile;
    const struct tree_options *options;
    double smallest; /* total that makes a node */
    struct interner kinds;
    uint32_t *frame_kinds;
    id_vector walker_kinds; /* of those that are being sorted */
    uint32_t *child_ids;    /* by kind: one more than its place among the children, or 0 */
    uint64_t *weights;      /* by frame; all 0 between uses */
    struct walkers walkers;
    VECTOR(struct stack_walker) spare;
    VECTOR(struct branch) pending;
};

static void grower_free(struct grower *grower)
{
    interner_free(&grower->kinds);
    free(grower->frame_kinds);
    free(grower->child_ids);
    free(grower->weights);
    vector_free(&grower->walker_kinds);
    walkers_free(&grower->walkers);
    vector_free(&grower->spare);
    vector_free(&grower->pending);
}

static uint32_t add_kind(struct grower *grower, struct kind kind)
{
    uint32_t offset = intern(&grower->kinds, &kind, sizeof kind);
    return offset == NO_ID ? NO_ID : offset / (uint32_t)sizeof kind;
}

static const struct kind *kind_at(const struct grower *grower, uint32_t kind)
{
    return (const struct kind *)grower->kinds.bytes.items + kind;
}

static bool classify_frames(struct grower *grower)
{
    const struct profile *profile = grower->profile;
    grower->frame_kinds = calloc(profile->frames.count, sizeof *grower->frame_kinds);
    grower->weights = calloc(profile->frames.count, sizeof *grower->weights);
    if (!grower->frame_kinds || !grower->weights ||
        add_kind(grower, (struct kind){.hidden = NO_ID}) != KIND_END)
        return false;
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        const struct profile_frame *frame = profile_frame(profile, id);
        uint32_t flags = frame->flags & grower->options->distinct;
        grower->frame_kinds[id] =
            add_kind(grower, (struct kind){frame->name, flags,
                                           flags & FRAME_FOLDED ? frame->linkage_name : 0});
        if (grower->frame_kinds[id] == NO_ID)
            return false;
    }
    return true;
}

static uint32_t kind_of_thread(struct grower *grower, const struct stack_walker *walker)
{
    return add_kind(grower, (struct kind){.name = walker->thread_name});
}

static bool plant(struct grower *grower)
{
    struct branch root = {0};
    if (!classify_frames(grower) || !walkers_start(&grower->walkers, grower->options->has_threads))
        return false;
    vector_each(walker, &grower->walkers) {
        if (kind_of_thread(grower, walker) == NO_ID)
            return false;
        root.total += walker->weight;
        root.samples += walker->samples;
        root.count++;
    }
    grower->smallest = grower->options->smallest_share * (double)root.total;
    grower->child_ids = calloc(grower->kinds.count, sizeof *grower->child_ids);
    return grower->child_ids && vector_push(&grower->pending, root);
}

/* The heaviest of a branch's frames, or of those before them. */
static uint32_t find_heaviest(struct grower *grower, struct branch branch, bool is_previous,
                              bool *has_others)
{
    const struct stack_walker *first = grower->walkers.items + branch.start,
                              *end = first + branch.count;
    uint32_t best = is_previous ? first->previous_frame : first->frame;
    if (best == NO_ID || branch.count == 1)
        return best;
    for (const struct stack_walker *walker = first; walker < end; walker++) {
        uint32_t frame = is_previous ? walker->previous_frame : walker->frame;
        grower->weights[frame] += walker->weight;
        best = frame_heavier(grower->profile, grower->weights, frame, best);
    }
    uint32_t line = profile_frame(grower->profile, best)->line;
    for (const struct stack_walker *walker = first; walker < end; walker++) {
        uint32_t frame = is_previous ? walker->previous_frame : walker->frame;
        uint32_t other = profile_frame(grower->profile, frame)->line;
        grower->weights[frame] = 0;
        *has_others |= other && other != line;
    }
    return best;
}

static void describe_node(struct grower *grower, struct branch branch, struct tree_node *node)
{
    const struct profile *profile = grower->profile;
    if (!branch.count)
        return;
    node->frame = find_heaviest(grower, branch, false, &node->has_other_frames);
    node->site = find_heaviest(grower, branch, true, &node->has_other_sites);
    const struct stack_walker *first = grower->walkers.items + branch.start;
    for (const struct stack_walker *walker = first; walker < first + branch.count; walker++)
        if (walker->frame != NO_ID &&
            (profile_frame(profile, walker->frame)->flags & FRAME_INFERRED))
            node->inferred += walker->weight;
}

/* The last comes first, since they are taken from a stack. */
static int compare_siblings(const void *left, const void *right, void *context)
{
    const struct grower *grower = context;
    const struct branch *a = right, *b = left;
    if (grower->options->is_by_weight && a->total != b->total)
        return compare_u64(b->total, a->total);
    const struct profile *profile = grower->profile;
    const struct kind *x = kind_at(grower, a->kind), *y = kind_at(grower, b->kind);
    if (a->kind == KIND_END || b->kind == KIND_END)
        return compare_u64(a->kind, b->kind);
    return strcmp(profile_string(profile, x->name), profile_string(profile, y->name))
               ?: compare_u64(x->flags, y->flags)
               ?: strcmp(profile_string(profile, x->hidden), profile_string(profile, y->hidden));
}

/* Puts the children in order, and brings the walkers of each together. */
static bool sort_children(struct grower *grower, struct branch parent, struct branch *children,
                          uint32_t count)
{
    if (!vector_reserve(&grower->spare, parent.count))
        return false;
    qsort_r(children, count, sizeof *children, compare_siblings, grower);
    for (uint32_t i = 0, end = parent.start; i < count; i++) {
        children[i].start = end += children[i].count;
        grower->child_ids[children[i].kind] = i + 1;
    }
    struct stack_walker *walkers = grower->walkers.items;
    memcpy(grower->spare.items, walkers + parent.start, parent.count * sizeof *walkers);
    for (uint32_t i = 0; i < parent.count; i++)
        walkers[--children[grower->child_ids[grower->walker_kinds.items[i]] - 1].start] =
            grower->spare.items[i];
    return true;
}

/* Adds the children of a branch to those that are pending. Stacks that end make one of KIND_END. */
static bool split(struct grower *grower, struct branch parent)
{
    bool is_by_thread = parent.depth == 0 && grower->options->has_threads;
    if (!is_by_thread && !walkers_step(&grower->walkers, parent.start))
        return false;
    parent.count = (uint32_t)grower->walkers.count - parent.start;
    if (!vector_reserve(&grower->pending, parent.count) ||
        !vector_reserve(&grower->walker_kinds, parent.count))
        return false;
    struct branch *children = grower->pending.items + grower->pending.count;
    uint32_t count = 0;
    for (uint32_t i = 0; i < parent.count; i++) {
        const struct stack_walker *walker = &grower->walkers.items[parent.start + i];
        uint32_t kind = is_by_thread        ? kind_of_thread(grower, walker)
                        : walker->has_ended ? KIND_END
                                            : grower->frame_kinds[walker->frame];
        if (kind == NO_ID)
            return false;
        uint32_t *id = &grower->child_ids[grower->walker_kinds.items[i] = kind];
        if (!*id) {
            children[count] = (struct branch){kind, parent.depth + 1, .start = parent.start};
            *id = ++count;
        }
        children[*id - 1].count++;
        children[*id - 1].total += walker->weight;
        children[*id - 1].samples += walker->samples;
    }
    if (count > 1 && !sort_children(grower, parent, children, count))
        return false;
    for (uint32_t i = 0; i < count; i++)
        grower->child_ids[children[i].kind] = 0;
    grower->pending.count += count;
    return true;
}

static struct grower grower_for(const struct profile *profile, const struct view *view,
                                const struct tree_options *options)
{
    return (struct grower){.profile = profile,
                           .options = options,
                           .walkers = {profile, view, .is_inverted = options->is_inverted}};
}

/* Adds nodes until none is pending, or the tree has more than `most`. */
static bool grow(struct grower *grower, call_tree *tree, size_t most)
{
    while (grower->pending.count && tree->count <= most) {
        struct branch branch = grower->pending.items[--grower->pending.count];
        grower->walkers.count = branch.start + branch.count;
        if (branch.depth && (branch.kind == KIND_END || (double)branch.total < grower->smallest))
            continue;
        struct tree_node node = {
            kind_at(grower, branch.kind)->name, NO_ID, NO_ID, branch.depth, .total = branch.total,
            .samples = branch.samples};
        if (!grower->options->has_only_names)
            describe_node(grower, branch, &node);
        size_t first_child = grower->pending.count;
        if (!split(grower, branch))
            return false;
        for (size_t i = first_child; i < grower->pending.count; i++) {
            const struct branch *child = &grower->pending.items[i];
            if (child->kind == KIND_END) {
                node.self = child->total;
                node.self_samples = child->samples;
            }
        }
        if (!vector_push(tree, node))
            return false;
    }
    return true;
}

bool call_tree_grow(call_tree *tree, const struct profile *profile, const struct view *view,
                    struct tree_options *options)
{
    for (size_t most = options->most_nodes ?: SIZE_MAX;; tree->count = 0) {
        CLEANUP(grower_free) struct grower grower = grower_for(profile, view, options);
        if (!plant(&grower) || !grow(&grower, tree, most))
            return false;
        if (tree->count <= most)
            return true;
        options->smallest_share = 2 * options->smallest_share + 1e-9;
    }
}

bool call_tree_stream(const struct profile *profile, const struct view *view,
                      const struct tree_options *options, node_taker *take, void *context)
{
    CLEANUP(grower_free) struct grower grower = grower_for(profile, view, options);
    AUTO_VECTOR call_tree nodes = {0};
    if (!plant(&grower))
        return false;
    for (; grower.pending.count; nodes.count = 0) {
        if (!grow(&grower, &nodes, NODES_PER_HANDOVER))
            return false;
        take(context, &nodes, !grower.pending.count);
    }
    return true;
}

struct tree_options tree_options_for(const struct view *view)
{
    return (struct tree_options){
        .has_threads =
            !view->is_inverted && !view->is_compared && !grouping_roots_stacks(view->grouping),
        .is_inverted = view->is_inverted,
    };
}

bool call_tree_build(call_tree *tree, const struct profile *profile, const struct view *view,
                     uint32_t distinct)
{
    struct tree_options options = tree_options_for(view);
    options.distinct = distinct;
    /* Leaves are many and thin, so the few that matter go first. */
    options.is_by_weight = view->is_inverted && !view->is_compared;
    options.smallest_share = 1e-4;
    options.most_nodes = 100000;
    return call_tree_grow(tree, profile, view, &options);
}
