#include "symd/view/plumbing.h"

#include "symd/view/frames.h"
#include "symd/view/tree.h"

/*
 * What does not go on to a frame's heaviest callee is its self time or a branch. That is real if it
 * is this much of the frame, or of the whole profile.
 */
static const double real_part = 0.1, real_share = 0.01;

/* Below this share, there are too few samples to judge by. */
static const double smallest_share = 0.001;

enum {
    RECURSIVE = 3, /* times that one call must occur in a stack */
    MOST_CRATES = 2,
};

/* Beside each node of the call tree. */
struct verdict {
    uint32_t parent;
    uint32_t main_child; /* the heaviest, which most stacks go on to; 0 if none */
    uint64_t strongest; /* the most that leaves the main path at any frame on its way to own code */
    bool has_own_above, has_own_below, has_kept_above;
    bool is_kept;
};

struct sighting {
    uint32_t path; /* the last in which the frame was seen */
    uint32_t count;
};

struct folder {
    struct profile *profile;
    const struct crates *crates;
    bool has_threads;
    call_tree tree;
    VECTOR(struct verdict) verdicts;
    struct id_map nodes; /* by parent and name */
    struct interner run_keys;
    struct id_map runs; /* the frame that stands for each */
    id_vector key;
    VECTOR(struct sighting) sightings; /* by frame */
    uint32_t path_count;
    struct path_step recursion;
};

static void folder_free(struct folder *folder)
{
    vector_free(&folder->tree);
    vector_free(&folder->verdicts);
    id_map_free(&folder->nodes);
    interner_free(&folder->run_keys);
    id_map_free(&folder->runs);
    vector_free(&folder->key);
    vector_free(&folder->sightings);
}

static uint64_t node_key(uint32_t parent, uint32_t name)
{
    return (parent + UINT64_C(1)) << 32 | name;
}

static uint32_t flags_of(const struct folder *folder, uint32_t frame)
{
    return frame == NO_ID ? 0 : profile_frame(folder->profile, frame)->flags;
}

static uint64_t main_total(const struct folder *folder, const struct verdict *verdict)
{
    return verdict->main_child ? folder->tree.items[verdict->main_child].total : 0;
}

static bool link_nodes(struct folder *folder)
{
    const call_tree *tree = &folder->tree;
    AUTO_FREE uint32_t *ancestors = allocate_zeroed(tree->count + 1, sizeof *ancestors);
    if (!ancestors || !vector_push(&folder->verdicts, {0}))
        return false;
    for (uint32_t id = 1; id < tree->count; id++) {
        const struct tree_node *node = &tree->items[id];
        uint32_t parent = ancestors[node->depth - 1];
        uint32_t *slot = id_map_slot(&folder->nodes, node_key(parent, node->name));
        struct verdict *above = &folder->verdicts.items[parent];
        if (node->total > main_total(folder, above))
            above->main_child = id;
        bool has_own_above =
            above->has_own_above || (flags_of(folder, tree->items[parent].frame) & FRAME_OWN);
        if (!slot || !vector_push(&folder->verdicts, {parent, .has_own_above = has_own_above}))
            return false;
        *slot = ancestors[node->depth] = id;
    }
    return true;
}

/*
 * A scheduler branches many times before it reaches own code, which would then start far from the
 * root. So of the frames on that way, only the one with the strongest case stays.
 */
static void judge_nodes(struct folder *folder)
{
    const call_tree *tree = &folder->tree;
    struct verdict *verdicts = folder->verdicts.items;
    double whole = (double)tree->items[0].total;
    for (size_t id = tree->count - 1; id; id--) {
        const struct tree_node *node = &tree->items[id];
        struct verdict *verdict = &verdicts[id], *above = &verdicts[verdict->parent];
        uint32_t flags = flags_of(folder, node->frame);
        uint64_t leak = node->total - main_total(folder, verdict);
        verdict->is_kept =
            (flags & FRAME_LIBRARY) &&
            ((double)leak >= real_share * whole || (double)leak >= real_part * (double)node->total);
        if (verdict->is_kept && verdict->has_own_below && !verdict->has_own_above) {
            verdict->is_kept = leak >= verdict->strongest;
            verdict->strongest = max_u64(verdict->strongest, leak);
        }
        above->has_own_below |= verdict->has_own_below || (flags & FRAME_OWN);
        above->strongest = max_u64(above->strongest, verdict->strongest);
    }
    for (size_t id = 1; id < tree->count; id++) {
        struct verdict *verdict = &verdicts[id], *above = &verdicts[verdict->parent];
        verdict->has_kept_above = above->has_kept_above || above->is_kept;
        if (verdict->has_kept_above && verdict->has_own_below && !verdict->has_own_above)
            verdict->is_kept = false;
    }
}

/* The language's runtime is one crate here, and libc.so.6 is libc. */
static struct name_span crate_name(const struct folder *folder, uint32_t frame)
{
    const char *crate =
        frame < folder->crates->frames.count ? crate_of_frame(folder->crates, frame) : "async";
    bool is_shared_library = starts_with(crate, "[lib") || starts_with(crate, "[ld-");
    if ((flags_of(folder, frame) & FRAME_STANDARD) && !is_shared_library)
        crate = "std";
    if (*crate == '[')
        return (struct name_span){crate + 1, strcspn(crate + 1, ".]")};
    return (struct name_span){crate, strlen(crate)};
}

struct crate_count {
    struct name_span name;
    size_t frames;
};

static void describe_run(struct text *label, const struct folder *folder,
                         const struct path_step *steps, size_t count)
{
    struct crate_count crates[16] = {0}, *end = crates;
    for (size_t i = 0; i < count; i++) {
        struct name_span name = crate_name(folder, steps[i].frame);
        struct crate_count *at = crates;
        while (at < end && (at->name.length != name.length ||
                            memcmp(at->name.start, name.start, name.length) != 0))
            at++;
        if (at == crates + COUNT_OF(crates))
            continue;
        end += at == end;
        *at = (struct crate_count){name, at->frames + 1};
    }
    for (size_t shown = 0; shown < MOST_CRATES && crates + shown < end; shown++) {
        struct crate_count *most = crates;
        for (struct crate_count *at = crates; at < end; at++)
            most = at->frames > most->frames ? at : most;
        text_format(label, "%s%.*s", shown ? ", " : "[", (int)most->name.length, most->name.start);
        most->frames = 0;
    }
    text_format(label, "%s: %zu frames]", end - crates > MOST_CRATES ? ", ..." : "", count);
}

static uint32_t add_folded_frame(struct folder *folder, const struct path_step *steps, size_t count)
{
    struct profile *profile = folder->profile;
    AUTO_TEXT struct text label = {0};
    AUTO_TEXT struct text hidden = {0};
    describe_run(&label, folder, steps, count);
    for (size_t i = 0; i < count; i++) {
        text_string(&hidden, i ? "\n" : "");
        text_printable(&hidden,
                       profile_string(profile, profile_frame(profile, steps[i].frame)->name));
    }
    struct profile_frame frame = {
        .name = profile_add_string(profile, text_terminated(&label)),
        .linkage_name = profile_add_string(profile, text_terminated(&hidden)),
        .flags = FRAME_FOLDED | FRAME_LIBRARY | FRAME_MADE_UP,
    };
    profile->failed |= label.failed || hidden.failed;
    return profile_store_frame(profile, frame);
}

/* The step that stands for a run. A run of one stays as it is. */
static struct path_step fold_run(struct folder *folder, const struct path_step *steps, size_t count)
{
    if (count == 1)
        return *steps;
    uint32_t *frame = NULL;
    if (vector_reserve(&folder->key, count + 1)) {
        uint32_t *key = folder->key.items;
        key[0] = (uint32_t)count;
        for (size_t i = 0; i < count; i++)
            key[i + 1] = profile_frame(folder->profile, steps[i].frame)->name;
        uint32_t offset = intern(&folder->run_keys, key, (count + 1) * sizeof *key);
        frame = offset == NO_ID ? NULL : id_map_slot(&folder->runs, offset + UINT64_C(1));
    }
    if (frame && *frame == NO_ID)
        *frame = add_folded_frame(folder, steps, count);
    folder->profile->failed |= !frame;
    return (struct path_step){.frame = frame ? *frame : 0};
}

static uint32_t descend(const struct folder *folder, uint32_t node, uint32_t name)
{
    if (node == NO_ID)
        return NO_ID;
    uint32_t child = folder->verdicts.items[node].main_child;
    bool is_main = child && folder->tree.items[child].name == name;
    return is_main ? child : id_map_find(&folder->nodes, node_key(node, name));
}

static void fold_libraries(struct folder *folder, uint32_t node, call_path *path)
{
    struct path_step *steps = path->items;
    size_t count = 0, run = 0;
    bool is_called_by_own = false;
    for (size_t i = 0; i < path->count; i++) {
        struct profile_frame frame = *profile_frame(folder->profile, steps[i].frame);
        node = descend(folder, node, frame.name);
        bool stays = (frame.flags & (FRAME_LIBRARY | FRAME_ROOT)) != FRAME_LIBRARY ||
                     is_called_by_own || i + 1 == path->count ||
                     (node != NO_ID && folder->verdicts.items[node].is_kept);
        is_called_by_own = frame.flags & FRAME_OWN;
        if (!stays)
            continue;
        if (run < i)
            steps[count++] = fold_run(folder, steps + run, i - run);
        steps[count++] = steps[i];
        run = i + 1;
    }
    path->count = count;
}

/* How often the frame has now been seen since the count of paths last moved. */
static uint32_t sight(struct folder *folder, uint32_t frame)
{
    struct sighting *sighting = &folder->sightings.items[frame];
    if (sighting->path != folder->path_count)
        *sighting = (struct sighting){.path = folder->path_count};
    return ++sighting->count;
}

/* Keeping the first of each call, rather than cutting out loops, keeps every function's total. */
static bool fold_recursion(struct folder *folder, call_path *path)
{
    while (folder->sightings.count < folder->profile->frames.count)
        if (!vector_push(&folder->sightings, {0}))
            return false;
    bool is_recursive = false;
    folder->path_count++;
    vector_each(step, path)
        is_recursive |=
            sight(folder, step->frame) >= RECURSIVE && step->location != PROFILE_UNKNOWN;
    if (!is_recursive)
        return true;

    folder->path_count++;
    size_t count = 0;
    for (size_t i = 0; i < path->count; i++) {
        if (sight(folder, path->items[i].frame) == 1 || i + 1 == path->count)
            path->items[count++] = path->items[i];
        else if (path->items[count - 1].frame != folder->recursion.frame)
            path->items[count++] = folder->recursion;
    }
    path->count = count;
    return true;
}

static bool fold_path(void *context, const struct profile_sample *sample, call_path *path)
{
    struct folder *folder = context;
    uint32_t thread = profile_thread(folder->profile, sample->thread)->name;
    fold_libraries(folder, folder->has_threads ? descend(folder, 0, thread) : 0, path);
    return !folder->profile->failed && fold_recursion(folder, path);
}

bool fold_plumbing(struct derived *derived, const struct crates *crates, const struct view *view)
{
    struct tree_options options = tree_options_for(view);
    options.is_inverted = false;
    options.smallest_share = smallest_share;
    CLEANUP(folder_free)
    struct folder folder = {
        .profile = &derived->profile,
        .crates = crates,
        .has_threads = options.has_threads,
        .recursion = derived_make_step(derived, "[recursion]", FRAME_MADE_UP),
    };
    if (!call_tree_grow(&folder.tree, folder.profile, view, &options) || !link_nodes(&folder))
        return false;
    judge_nodes(&folder);
    return derived_edit_paths(derived, fold_path, &folder);
}
