/*
 * The tree grows from its root. A node holds a range of walkers, one for each distinct stack; all
 * take one step, and are then sorted into the node's children. So a light branch is dropped before
 * anything below it is looked at, and memory follows the stacks, not their depth.
 */
#include "symd/view/tree.h"

#include "symd/view/frames.h"

/* Each distinct name, with what else sets frames apart, has a small number. */
struct kind {
    uint32_t name, flags, hidden;
};

enum {
    KIND_END = 0 /* of a stack */
};

struct walker {
    uint64_t weight, samples;
    const uint32_t *stack;
    uint32_t location, locations_left; /* the next, in its stack */
    uint32_t link, links_left;         /* the next, in the profile's chains */
    uint32_t kind, frame, previous_frame;
};

/* A node that is yet to be made. */
struct branch {
    uint32_t kind, depth;
    uint32_t start, count; /* in `walkers` */
    uint64_t total, samples;
};

struct grower {
    const struct profile *profile;
    const struct tree_options *options;
    struct interner kinds;
    uint32_t *frame_kinds;
    uint32_t *child_ids; /* by kind: one more than its place among the children, or 0 */
    uint64_t *weights;   /* by frame; all 0 between uses */
    VECTOR(struct walker) walkers, spare;
    VECTOR(struct branch) pending;
};

static void grower_free(struct grower *grower)
{
    interner_free(&grower->kinds);
    free(grower->frame_kinds);
    free(grower->child_ids);
    free(grower->weights);
    vector_free(&grower->walkers);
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

/* Each starts with the kind of its thread. */
static bool start_walkers(struct grower *grower, const struct view *view, struct branch *root)
{
    const struct profile *profile = grower->profile;
    if (!vector_reserve(&grower->walkers, profile->samples.count))
        return false;
    vector_each(sample, &profile->samples) {
        uint64_t weight = view_weight(view, sample);
        if (!weight || !profile_is_selected(profile, sample))
            continue;
        struct id_list stack = profile_stack(profile, sample->stack);
        uint32_t kind =
            add_kind(grower, (struct kind){.name = profile_thread(profile, sample->thread)->name});
        if (kind == NO_ID)
            return false;
        grower->walkers.items[grower->walkers.count++] = (struct walker){
            .weight = weight,
            .samples = sample->count,
            .stack = stack.ids,
            .location = grower->options->is_inverted ? 0 : stack.count - 1,
            .locations_left = stack.count,
            .kind = kind,
            .frame = NO_ID,
            .previous_frame = NO_ID,
        };
        root->total += weight;
        root->samples += sample->count;
        root->count++;
    }
    grower->child_ids = calloc(grower->kinds.count, sizeof *grower->child_ids);
    return grower->child_ids && vector_reserve(&grower->spare, grower->walkers.count);
}

static ALWAYS_INLINE void advance(const struct grower *grower, struct walker *walker)
{
    const struct profile *profile = grower->profile;
    bool is_inverted = grower->options->is_inverted;
    uint32_t direction = is_inverted ? 1 : UINT32_MAX;
    while (!walker->links_left) {
        if (!walker->locations_left--) {
            walker->kind = KIND_END;
            return;
        }
        const struct profile_location *location =
            &profile->locations.items[walker->stack[walker->location]];
        walker->location += direction;
        walker->links_left = location->frame_count;
        walker->link = location->first_frame + (is_inverted ? 0 : location->frame_count - 1);
    }
    walker->previous_frame = walker->frame;
    walker->frame = profile->chains.items[walker->link];
    walker->kind = grower->frame_kinds[walker->frame];
    walker->link += direction;
    walker->links_left--;
}

/* The heaviest of a branch's frames, or of those before them. */
static uint32_t find_heaviest(struct grower *grower, struct branch branch, bool is_previous,
                              bool *has_others)
{
    const struct walker *first = grower->walkers.items + branch.start, *end = first + branch.count;
    uint32_t best = is_previous ? first->previous_frame : first->frame;
    if (best == NO_ID || branch.count == 1)
        return best;
    for (const struct walker *walker = first; walker < end; walker++) {
        uint32_t frame = is_previous ? walker->previous_frame : walker->frame;
        grower->weights[frame] += walker->weight;
        best = frame_heavier(grower->profile, grower->weights, frame, best);
    }
    uint32_t line = profile_frame(grower->profile, best)->line;
    for (const struct walker *walker = first; walker < end; walker++) {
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
    const struct walker *first = grower->walkers.items + branch.start;
    for (const struct walker *walker = first; walker < first + branch.count; walker++)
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

/* Brings the walkers of each child together. */
static void sort_walkers(struct grower *grower, struct branch parent, struct branch *children,
                         size_t count)
{
    uint32_t end = parent.start;
    for (size_t i = 0; i < count; i++)
        children[i].start = end += children[i].count;
    memcpy(grower->spare.items, grower->walkers.items + parent.start,
           parent.count * sizeof(struct walker));
    for (const struct walker *walker = grower->spare.items + parent.count;
         walker-- > grower->spare.items;)
        grower->walkers.items[--children[grower->child_ids[walker->kind] - 1].start] = *walker;
}

/* Adds the children of a branch to those that are pending. Stacks that end make one of KIND_END. */
static bool split(struct grower *grower, struct branch parent)
{
    if (!vector_reserve(&grower->pending, parent.count))
        return false;
    struct branch *children = grower->pending.items + grower->pending.count;
    struct walker *first = grower->walkers.items + parent.start;
    bool is_by_thread = parent.depth == 0 && grower->options->has_threads;
    uint32_t count = 0;
    for (struct walker *walker = first; walker < first + parent.count; walker++) {
        if (!is_by_thread)
            advance(grower, walker);
        uint32_t *id = &grower->child_ids[walker->kind];
        if (!*id) {
            children[count] =
                (struct branch){walker->kind, parent.depth + 1, .start = parent.start};
            *id = ++count;
        }
        children[*id - 1].count++;
        children[*id - 1].total += walker->weight;
        children[*id - 1].samples += walker->samples;
    }
    if (count > 1)
        sort_walkers(grower, parent, children, count);
    for (uint32_t i = 0; i < count; i++)
        grower->child_ids[children[i].kind] = 0;
    if (count > 1)
        qsort_r(children, count, sizeof *children, compare_siblings, grower);
    grower->pending.count += count;
    return true;
}

/* Stops early, with more nodes than are allowed, if the tree does not fit. */
static bool grow(call_tree *tree, const struct profile *profile, const struct view *view,
                 const struct tree_options *options)
{
    CLEANUP(grower_free) struct grower grower = {.profile = profile, .options = options};
    struct branch root = {0};
    if (!classify_frames(&grower) || !start_walkers(&grower, view, &root))
        return false;
    double smallest = options->smallest_share * (double)root.total;
    size_t most = options->most_nodes ?: SIZE_MAX;
    if (!vector_push(&grower.pending, root))
        return false;
    while (grower.pending.count && tree->count <= most) {
        struct branch branch = grower.pending.items[--grower.pending.count];
        if (branch.depth && (branch.kind == KIND_END || (double)branch.total < smallest))
            continue;
        struct tree_node node = {kind_at(&grower, branch.kind)->name,
                                 NO_ID,
                                 NO_ID,
                                 branch.depth,
                                 .total = branch.total,
                                 .samples = branch.samples};
        if (!options->has_only_names)
            describe_node(&grower, branch, &node);
        size_t first_child = grower.pending.count;
        if (!split(&grower, branch))
            return false;
        for (size_t i = first_child; i < grower.pending.count; i++) {
            const struct branch *child = &grower.pending.items[i];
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
    while (grow(tree, profile, view, options)) {
        if (!options->most_nodes || tree->count <= options->most_nodes)
            return true;
        tree->count = 0;
        options->smallest_share = 2 * options->smallest_share + 1e-9;
    }
    return false;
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
