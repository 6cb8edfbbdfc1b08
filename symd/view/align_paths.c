/* Finding a source file or a module of one profile under its other path in the second. */
#include "symd/base/file.h"
#include "symd/base/text.h"
#include "symd/view/align.h"

enum path_kind {
    SOURCE_PATH,
    MODULE_PATH
};

/* Paths are strings of the profile that they belong to. */
struct matcher {
    enum path_kind kind;
    struct profile *before;
    const struct profile *after;
    struct interner keys;
    struct id_map sides;       /* by path: a bit for each profile that has it */
    struct id_map after_paths; /* by function */
    struct id_map twins;       /* a path of BEFORE, to that of AFTER */
    struct text key;
    bool failed;
};

static void matcher_free(struct matcher *matcher)
{
    interner_free(&matcher->keys);
    id_map_free(&matcher->sides);
    id_map_free(&matcher->after_paths);
    id_map_free(&matcher->twins);
    text_free(&matcher->key);
}

/* The slot of a string in one of the maps; NULL if out of memory. */
static uint32_t *find_slot(struct matcher *matcher, struct id_map *map, const char *key)
{
    uint32_t id = key ? intern(&matcher->keys, key, strlen(key) + 1) : NO_ID;
    uint32_t *slot = id == NO_ID ? NULL : id_map_slot(map, id + UINT64_C(1));
    matcher->failed |= !slot;
    return slot;
}

/* 0 if the frame is no evidence: inlined and standard code turns up in any module. */
static uint32_t path_of(const struct matcher *matcher, const struct profile *profile,
                        const struct profile_frame *frame)
{
    if (matcher->kind == SOURCE_PATH)
        return frame->line ? frame->file : 0;
    bool is_evidence = !(frame->flags & (FRAME_INLINED | FRAME_STANDARD | FRAME_UNRESOLVED));
    return is_evidence ? profile->modules.items[frame->module].path : 0;
}

static void note_paths(struct matcher *matcher, const struct profile *profile, uint32_t bit)
{
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        uint32_t path = path_of(matcher, profile, profile_frame(profile, id));
        uint32_t *bits = find_slot(matcher, &matcher->sides, profile_string(profile, path));
        if (bits)
            *bits = *bits == NO_ID ? bit : *bits | bit;
    }
}

/* Where AFTER has a frame's function; NULL unless only the frame's own profile has its path. */
static uint32_t *find_after_path(struct matcher *matcher, const struct profile *profile,
                                 const struct profile_frame *frame)
{
    const char *path = profile_string(profile, path_of(matcher, profile, frame));
    const uint32_t *bits = find_slot(matcher, &matcher->sides, path);
    if (!*path || !bits || __builtin_popcount(*bits) != 1)
        return NULL;
    matcher->key.length = 0;
    text_format(&matcher->key, "%s/%s", profile_string(profile, frame->name),
                matcher->kind == SOURCE_PATH ? path_base_name(path) : "");
    return find_slot(matcher, &matcher->after_paths, text_terminated(&matcher->key));
}

static size_t common_ending(const char *a, const char *b)
{
    size_t lengths[] = {strlen(a), strlen(b)}, count = 0;
    while (count < lengths[0] && count < lengths[1] &&
           a[lengths[0] - count - 1] == b[lengths[1] - count - 1])
        count++;
    return count;
}

/* Short names are not unique, so of several candidates the most similar path wins. */
static void propose_twin(struct matcher *matcher, uint32_t path, uint32_t candidate)
{
    const char *text = profile_string(matcher->before, path);
    uint32_t *twin = id_map_slot(&matcher->twins, path);
    matcher->failed |= !twin;
    if (twin && (*twin == NO_ID || common_ending(text, profile_string(matcher->after, candidate)) >
                                       common_ending(text, profile_string(matcher->after, *twin))))
        *twin = candidate;
}

static void find_twins(struct matcher *matcher)
{
    const struct profile *before = matcher->before, *after = matcher->after;
    note_paths(matcher, before, 1);
    note_paths(matcher, after, 2);
    for (uint32_t id = 0; id < after->frames.count; id++) {
        uint32_t *path = find_after_path(matcher, after, profile_frame(after, id));
        if (path)
            *path = path_of(matcher, after, profile_frame(after, id));
    }
    for (uint32_t id = 0; id < before->frames.count; id++) {
        const uint32_t *path = find_after_path(matcher, before, profile_frame(before, id));
        if (path && *path != NO_ID)
            propose_twin(matcher, path_of(matcher, before, profile_frame(before, id)), *path);
    }
}

/* What a path of BEFORE is to be called. */
static uint32_t aligned_path(struct matcher *matcher, uint32_t path)
{
    uint32_t twin = path ? id_map_find(&matcher->twins, path) : NO_ID;
    return twin == NO_ID
               ? path
               : profile_add_string(matcher->before, profile_string(matcher->after, twin));
}

bool align_modules(struct profile *before, const struct profile *after)
{
    CLEANUP(matcher_free)
    struct matcher matcher = {.kind = MODULE_PATH, .before = before, .after = after};
    find_twins(&matcher);
    vector_each(module, &before->modules)
        module->path = aligned_path(&matcher, module->path);
    return !matcher.failed && !before->failed;
}

bool align_files(struct profile *before, const struct profile *after)
{
    CLEANUP(matcher_free)
    struct matcher matcher = {.kind = SOURCE_PATH, .before = before, .after = after};
    find_twins(&matcher);
    size_t count = before->frames.count;
    AUTO_FREE uint32_t *moved = calloc(count, sizeof *moved);
    if (!moved)
        return false;
    for (uint32_t id = 0; id < count; id++) {
        struct profile_frame frame = *profile_frame(before, id);
        frame.file = aligned_path(&matcher, frame.file);
        moved[id] = profile_store_frame(before, frame);
    }
    vector_each(id, &before->chains)
        *id = moved[*id];
    return !matcher.failed && !before->failed;
}
