#include "symd/view/tree.h"

/* A node while the tree grows. Parents come before their children. */
struct branch {
    struct tree_node node;
    uint32_t parent;
    uint32_t size;     /* of the subtree, in nodes */
    uint32_t position; /* in depth-first order */
    uint64_t heaviest; /* the weight of `node.frame` */
};

/* One frame under one parent. Several lead to a branch, one for each line of its function. */
struct edge {
    uint32_t frame;
    uint32_t branch;
    uint64_t weight;
};

/* One location under one parent: all its inlined frames in one stride. */
struct stride {
    uint32_t parent;
    uint32_t location;
    uint32_t branch;
    uint64_t weight; /* of all but its first use, which its edges get at the end */
};

struct builder {
    const struct profile *profile;
    uint32_t distinct;
    bool has_threads;
    bool picks_frames;
    VECTOR(struct branch) branches;
    VECTOR(struct edge) edges;
    struct interner branch_keys; /* of every branch but the root */
    struct id_map edge_ids;
    VECTOR(struct stride) strides;
    struct id_map stride_ids;
};

static void builder_free(struct builder *builder)
{
    vector_free(&builder->branches);
    vector_free(&builder->edges);
    interner_free(&builder->branch_keys);
    id_map_free(&builder->edge_ids);
    vector_free(&builder->strides);
    id_map_free(&builder->stride_ids);
}

static uint32_t find_branch(struct builder *builder, uint32_t parent, uint32_t name, uint32_t flags)
{
    const uint32_t key[] = {parent, name, flags & builder->distinct};
    uint32_t offset = intern(&builder->branch_keys, key, sizeof key);
    if (offset == NO_ID)
        return NO_ID;
    uint32_t id = offset / (uint32_t)sizeof key + 1;
    struct tree_node node = {
        .name = name, .frame = NO_ID, .depth = builder->branches.items[parent].node.depth + 1};
    if (id == builder->branches.count &&
        !vector_push(&builder->branches, {.node = node, .parent = parent}))
        return NO_ID;
    return id;
}

/* Steps from `parent` to the branch of `frame`. */
static uint32_t descend(struct builder *builder, uint32_t parent, uint32_t frame, uint64_t weight)
{
    const struct profile_frame *called = profile_frame(builder->profile, frame);
    if (!builder->picks_frames)
        return find_branch(builder, parent, called->name, called->flags);
    uint32_t *id = id_map_slot(&builder->edge_ids, (uint64_t)parent << 32 | frame);
    if (!id)
        return NO_ID;
    if (*id == NO_ID) {
        uint32_t branch = find_branch(builder, parent, called->name, called->flags);
        if (branch == NO_ID || !vector_push(&builder->edges, {.frame = frame, .branch = branch}))
            return NO_ID;
        *id = (uint32_t)builder->edges.count - 1;
    }
    builder->edges.items[*id].weight += weight;
    return builder->edges.items[*id].branch;
}

static uint32_t descend_chain(struct builder *builder, uint32_t branch, uint32_t location,
                              uint64_t weight)
{
    struct id_list chain = profile_chain(builder->profile, location);
    for (uint32_t i = chain.count; i-- && branch != NO_ID;)
        branch = descend(builder, branch, chain.ids[i], weight);
    return branch;
}

static uint32_t take_stride(struct builder *builder, uint32_t parent, uint32_t location,
                            uint64_t weight)
{
    uint32_t *id = id_map_slot(&builder->stride_ids, (uint64_t)parent << 32 | (location + 1));
    if (!id)
        return NO_ID;
    if (*id == NO_ID) {
        uint32_t branch = descend_chain(builder, parent, location, weight);
        *id = (uint32_t)builder->strides.count;
        return vector_push(&builder->strides, {parent, location, branch, 0}) ? branch : NO_ID;
    }
    builder->strides.items[*id].weight += weight;
    return builder->strides.items[*id].branch;
}

static bool add_sample(struct builder *builder, const struct profile_sample *sample,
                       uint64_t weight)
{
    const struct profile *profile = builder->profile;
    uint32_t thread = profile_thread(profile, sample->thread)->name;
    uint32_t branch = builder->has_threads ? find_branch(builder, 0, thread, 0) : 0;
    struct id_list stack = profile_stack(profile, sample->stack);
    for (uint32_t i = stack.count; i-- && branch != NO_ID;)
        branch = take_stride(builder, branch, stack.ids[i], weight);
    if (branch != NO_ID)
        builder->branches.items[branch].node.self += weight;
    return branch != NO_ID;
}

static void sum_up(struct builder *builder)
{
    struct branch *branches = builder->branches.items;
    vector_each(edge, &builder->edges) {
        if (profile_frame(builder->profile, edge->frame)->flags & FRAME_INFERRED)
            branches[edge->branch].node.inferred += edge->weight;
        if (edge->weight > branches[edge->branch].heaviest) {
            branches[edge->branch].heaviest = edge->weight;
            branches[edge->branch].node.frame = edge->frame;
        }
    }
    for (size_t i = builder->branches.count; i--;) {
        branches[i].node.total += branches[i].node.self;
        branches[i].size++;
        if (i) {
            branches[branches[i].parent].node.total += branches[i].node.total;
            branches[branches[i].parent].size += branches[i].size;
        }
    }
}

static int compare_siblings(const void *left, const void *right, void *context)
{
    const struct builder *builder = context;
    const struct branch *a = &builder->branches.items[*(const uint32_t *)left];
    const struct branch *b = &builder->branches.items[*(const uint32_t *)right];
    if (a->parent != b->parent)
        return compare_u64(a->parent, b->parent);
    int order = strcmp(profile_string(builder->profile, a->node.name),
                       profile_string(builder->profile, b->node.name));
    return order ? order : (a > b) - (a < b);
}

/* Places each subtree after its elder siblings', which needs no recursion however deep it is. */
static bool lay_out(struct builder *builder, call_tree *tree)
{
    size_t count = builder->branches.count;
    struct branch *branches = builder->branches.items;
    AUTO_FREE uint32_t *order = allocate_zeroed(count, sizeof *order);
    if (!order || !vector_reserve(tree, count))
        return false;
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order + 1, count - 1, sizeof *order, compare_siblings, builder);

    tree->count = count;
    tree->items[0] = branches[0].node;
    uint32_t parent = NO_ID, next = 0;
    for (size_t i = 1; i < count; i++) {
        struct branch *branch = &branches[order[i]];
        if (branch->parent != parent) {
            parent = branch->parent;
            next = branches[parent].position + 1;
        }
        branch->position = next;
        tree->items[next] = branch->node;
        next += branch->size;
    }
    return true;
}

static bool build(call_tree *tree, const struct profile *profile, const struct view *view,
                  uint32_t distinct, bool picks_frames)
{
    CLEANUP(builder_free)
    struct builder builder = {.profile = profile,
                              .distinct = distinct,
                              .has_threads = !view->is_compared,
                              .picks_frames = picks_frames};
    if (!vector_push(&builder.branches, {.node.frame = NO_ID}))
        return false;
    vector_each(sample, &profile->samples) {
        uint64_t weight = view_weight(view, sample);
        if (weight && profile_is_selected(profile, sample) && !add_sample(&builder, sample, weight))
            return false;
    }
    vector_each(stride, &builder.strides)
        if (stride->weight && picks_frames &&
            descend_chain(&builder, stride->parent, stride->location, stride->weight) == NO_ID)
            return false;
    sum_up(&builder);
    return lay_out(&builder, tree);
}

bool call_tree_build(call_tree *tree, const struct profile *profile, const struct view *view,
                     uint32_t distinct)
{
    return build(tree, profile, view, distinct, true);
}

bool call_tree_build_names(call_tree *tree, const struct profile *profile, const struct view *view)
{
    return build(tree, profile, view, 0, false);
}
