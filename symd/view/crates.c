#include "symd/view/crates.h"

#include "symd/base/ascii.h"
#include "symd/base/file.h"
#include "symd/source/origin.h"
#include "symd/view/frames.h"

#include <stdio.h>

/* Boyer and Moore's vote, which finds a majority in one pass. */
struct vote {
    uint32_t leader;
    uint32_t lead;
};

enum crate_fact {
    IS_FOREIGN = 1,
    IS_OWN
};

struct package {
    uint32_t name; /* of its folder */
    struct vote vote;
    bool has_main;
};

/* A source file. Source 0 stands for none. */
struct source {
    enum origin_kind kind;
    uint32_t package;
    bool is_rust;
    struct vote vote;
};

/* What a function's name says. */
struct function {
    uint32_t crate;
    bool is_main;
};

struct survey {
    const struct profile *profile;
    struct crates *crates;
    struct id_map facts; /* a crate and a fact, if that is true of it */
    struct id_map source_ids, package_ids, function_ids;
    VECTOR(struct source) sources;
    VECTOR(struct package) packages;
    VECTOR(struct function) functions;
    struct id_map own_modules; /* those with lines of own code */
    size_t settled_sources;
    bool has_local_main;
    struct text scratch;
    bool failed;
};

void crates_free(struct crates *crates)
{
    struct survey *survey = crates->survey;
    interner_free(&crates->names);
    vector_free(&crates->frames);
    if (!survey)
        return;
    id_map_free(&survey->facts);
    id_map_free(&survey->source_ids);
    id_map_free(&survey->package_ids);
    id_map_free(&survey->function_ids);
    id_map_free(&survey->own_modules);
    vector_free(&survey->sources);
    vector_free(&survey->packages);
    vector_free(&survey->functions);
    text_free(&survey->scratch);
    free(survey);
}

static const char *const standard_crates[] = {"std", "core", "alloc"};

static bool is_standard(const struct survey *survey, uint32_t crate)
{
    for (size_t i = 0; i < COUNT_OF(standard_crates); i++)
        if (strcmp((const char *)survey->crates->names.bytes.items + crate, standard_crates[i]) ==
            0)
            return true;
    return false;
}

/* Spells it as rustc would, with underscores for dashes. Name 0 is "". */
static uint32_t add_name(struct survey *survey, const char *name, size_t length)
{
    char copy[1024];
    length = min_u64(length, sizeof copy - 1);
    for (size_t i = 0; i < length; i++)
        copy[i] = (char)(name[i] == '-' && *name != '[' ? '_' : name[i]);
    copy[length] = '\0';
    uint32_t id = intern(&survey->crates->names, copy, length + 1);
    survey->failed |= id == NO_ID;
    return id == NO_ID ? 0 : id;
}

static void remember(struct survey *survey, struct id_map *map, uint64_t key, size_t id)
{
    uint32_t *slot = id_map_slot(map, key);
    survey->failed |= !slot;
    if (slot)
        *slot = (uint32_t)id;
}

static void learn(struct survey *survey, uint32_t crate, enum crate_fact fact)
{
    remember(survey, &survey->facts, (uint64_t)crate << 2 | fact, 0);
}

static bool knows(const struct survey *survey, uint32_t crate, enum crate_fact fact)
{
    return id_map_find(&survey->facts, (uint64_t)crate << 2 | fact) != NO_ID;
}

/* A short name starts with a type instead of a crate if that is built in, or a parameter. */
static bool is_type(const char *name, size_t length)
{
    char word[16];
    snprintf(word, sizeof word, " %.*s ", (int)min_u64(length, 12), name);
    return (length == 1 && is_upper(*name)) ||
           strstr(" bool char str usize isize u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f32 f64 ",
                  word);
}

static struct function function_of(struct survey *survey, const struct profile_frame *frame)
{
    uint32_t id = id_map_find(&survey->function_ids, frame_function_key(frame));
    if (id != NO_ID)
        return survey->functions.items[id];
    enum symd_mangling mangling = SYMD_MANGLING_NONE;
    const char *name =
        frame_spelling(&survey->scratch, survey->profile, frame, SYMD_DEMANGLE_SHORT, &mangling);
    size_t length = strcspn(name, ":<[(&* ");
    struct function function = {0};
    if ((mangling == SYMD_MANGLING_RUST_LEGACY || mangling == SYMD_MANGLING_RUST_V0) &&
        name[length] == ':' && !is_type(name, length)) {
        const char *rest = name + length;
        function = (struct function){add_name(survey, name, length),
                                     strcmp(rest, "::main") == 0 || starts_with(rest, "::main::{")};
    }
    if (vector_push(&survey->functions, function))
        remember(survey, &survey->function_ids, frame_function_key(frame),
                 survey->functions.count - 1);
    else
        survey->failed = true;
    return function;
}

static uint32_t find_package(struct survey *survey, const char *path, struct origin origin)
{
    bool is_named = origin.kind == ORIGIN_RUST || origin.kind == ORIGIN_REGISTRY;
    size_t end = is_named ? (size_t)(origin.rest - path) : origin_package_length(path), start = end;
    uint64_t key = add_name(survey, path, end) + UINT64_C(1);
    uint32_t id = id_map_find(&survey->package_ids, key);
    if (id != NO_ID)
        return id;
    while (start && path[start - 1] != '/')
        start--;
    struct package package = {.name =
                                  origin.name_length && path + end == origin.rest
                                      ? add_name(survey, origin.package, (size_t)origin.name_length)
                                      : add_name(survey, path + start, end - start)};
    if (!vector_push(&survey->packages, package)) {
        survey->failed = true;
        return 0;
    }
    remember(survey, &survey->package_ids, key, survey->packages.count - 1);
    return (uint32_t)survey->packages.count - 1;
}

/* The file of line 0 may be any; that of an inferred frame is where its function starts. */
static bool has_source(const struct profile_frame *frame)
{
    return frame->file && (frame->line || (frame->flags & FRAME_INFERRED));
}

/* Valid until the next call. */
static struct source *source_of(struct survey *survey, const struct profile_frame *frame)
{
    uint32_t id = has_source(frame) ? id_map_find(&survey->source_ids, frame->file) : 0;
    if (id != NO_ID)
        return &survey->sources.items[id];
    const char *path = profile_string(survey->profile, frame->file), *dot = strrchr(path, '.');
    struct origin origin = origin_of_path(path);
    struct source source = {origin.kind, find_package(survey, path, origin),
                            .is_rust = dot && strcmp(dot, ".rs") == 0};
    if (vector_push(&survey->sources, source))
        remember(survey, &survey->source_ids, frame->file, survey->sources.count - 1);
    else
        survey->failed = true;
    return vector_last(&survey->sources);
}

static struct package *package_of(const struct survey *survey, const struct source *source)
{
    return &survey->packages.items[source->package];
}

static bool is_name_of_module(struct survey *survey, uint32_t crate, uint32_t module)
{
    const char *name = path_base_name(profile_module_path(survey->profile, module));
    return crate == add_name(survey, name, strlen(name));
}

/* The standard library's frames need no demangling, and are most of them. */
static void find_main(struct survey *survey, const struct profile_frame *frame)
{
    struct source *source = source_of(survey, frame);
    if (source->kind == ORIGIN_RUST)
        return;
    struct function function = function_of(survey, frame);
    struct package *package = package_of(survey, source);
    /* Only worker threads may have been sampled, but a program is called after its package. */
    if (!package->has_main &&
        (function.is_main || (source->kind == ORIGIN_REGISTRY &&
                              is_name_of_module(survey, package->name, frame->module)))) {
        package->has_main = true;
        survey->settled_sources = 0;
    }
    if (function.is_main && source->kind == ORIGIN_LOCAL) {
        survey->has_local_main = true;
        learn(survey, function.crate, IS_OWN);
    }
}

/* Packagers and `cargo install` build a program in a folder that looks like a dependency's. */
static void settle_origins(struct survey *survey)
{
    while (survey->settled_sources < survey->sources.count) {
        struct source *source = &survey->sources.items[survey->settled_sources++];
        const struct package *package = package_of(survey, source);
        if (source->kind != ORIGIN_RUST && package->has_main && !survey->has_local_main)
            source->kind = ORIGIN_LOCAL;
        if (source->kind == ORIGIN_RUST || source->kind == ORIGIN_REGISTRY)
            learn(survey, package->name, IS_FOREIGN);
    }
}

static void cast(struct vote *vote, uint32_t crate)
{
    if (!vote->lead)
        vote->leader = crate;
    vote->lead = vote->leader == crate ? vote->lead + 1 : vote->lead - 1;
}

/* A function is named after its type, which may be another crate's; most in a file are not. */
static void vote_on_crate(struct survey *survey, const struct profile_frame *frame)
{
    struct source *source = source_of(survey, frame);
    if (!source->is_rust || (source->kind != ORIGIN_LOCAL && source->kind != ORIGIN_GIT))
        return;
    struct package *package = package_of(survey, source);
    uint32_t crate = function_of(survey, frame).crate;
    bool is_foreign = knows(survey, crate, IS_FOREIGN);
    if (crate && !is_foreign)
        cast(&source->vote, crate);
    /* A folder "core" that is full of core's functions is the standard library, wherever it is. */
    if (crate && (!is_foreign || crate == package->name))
        cast(&package->vote, crate);
}

static struct frame_crate judge_by_source(struct survey *survey, const struct profile_frame *frame)
{
    const struct source *source = source_of(survey, frame);
    const struct package *package = package_of(survey, source);
    if (source == survey->sources.items)
        return (struct frame_crate){.name = function_of(survey, frame).crate};
    if (source->kind == ORIGIN_RUST || source->kind == ORIGIN_REGISTRY)
        return (struct frame_crate){package->name, .is_library = true};

    if (is_standard(survey, package->vote.leader))
        return (struct frame_crate){package->vote.leader, .is_library = true};
    uint32_t crate = source->is_rust ? source->vote.leader ?: package->vote.leader ?: package->name
                                     : function_of(survey, frame).crate;
    bool is_own = source->kind == ORIGIN_LOCAL &&
                  !(frame->flags & (FRAME_KERNEL | FRAME_STANDARD)) &&
                  !origin_is_system(profile_module_path(survey->profile, frame->module),
                                    profile_string(survey->profile, frame->file));
    if (is_own && source->is_rust)
        learn(survey, crate, IS_OWN);
    if (is_own)
        remember(survey, &survey->own_modules, frame->module + UINT64_C(1), 0);
    return (struct frame_crate){crate, is_own, .is_library = source->kind == ORIGIN_GIT};
}

static void judge_by_name(struct survey *survey, const struct profile_frame *frame,
                          struct frame_crate *crate)
{
    const char *module = path_base_name(profile_module_path(survey->profile, frame->module));
    if (crate->name && !has_source(frame)) {
        crate->is_own = knows(survey, crate->name, IS_OWN) ||
                        is_name_of_module(survey, crate->name, frame->module);
        crate->is_library = !crate->is_own && survey->has_local_main;
    } else if (!crate->name) {
        char name[256];
        snprintf(name, sizeof name, *module == '[' ? "%s" : "[%s]", module);
        crate->name = add_name(survey, name, strlen(name));
    }
}

/* Where a program has debug information, what lacks it was linked in from elsewhere. */
static void judge_by_module(const struct survey *survey, const struct profile_frame *frame,
                            struct frame_crate *crate)
{
    if (crate->is_own || (frame->flags & FRAME_KERNEL) || frame->module == PROFILE_UNKNOWN) {
        crate->is_library = false;
        return;
    }
    crate->is_standard = (frame->flags & FRAME_STANDARD) || is_standard(survey, crate->name);
    crate->is_library |= crate->is_standard ||
                         id_map_find(&survey->own_modules, frame->module + UINT64_C(1)) != NO_ID ||
                         origin_is_system(profile_module_path(survey->profile, frame->module), "");
}

/* NULL if out of memory. */
static struct survey *open_survey(struct crates *crates, const struct profile *profile)
{
    struct survey *survey = crates->survey = crates->survey ?: calloc(1, sizeof *survey);
    if (!survey || survey->failed)
        return NULL;
    survey->profile = profile;
    survey->crates = crates;
    if (survey->sources.count)
        return survey;
    add_name(survey, "", 0);
    for (size_t i = 0; i < COUNT_OF(standard_crates); i++)
        learn(survey, add_name(survey, standard_crates[i], strlen(standard_crates[i])), IS_FOREIGN);
    survey->failed |= !vector_push(&survey->sources, {0}) || !vector_push(&survey->packages, {0});
    return survey->failed ? NULL : survey;
}

bool crates_find(struct crates *crates, const struct profile *profile)
{
    uint32_t first = (uint32_t)crates->frames.count, end = (uint32_t)profile->frames.count;
    struct survey *survey = open_survey(crates, profile);
    AUTO_FREE uint32_t *homes = find_home_frames_from(profile, first);
    if (!survey || !homes || !vector_reserve(&crates->frames, end - first))
        return false;
    struct frame_crate *verdicts = crates->frames.items;
    crates->frames.count = end;
    for (uint32_t id = first; id < end; id++)
        find_main(survey, profile_frame(profile, id));
    settle_origins(survey);
    for (uint32_t id = first; id < end; id++)
        vote_on_crate(survey, profile_frame(profile, id));
    for (uint32_t id = first; id < end; id++)
        verdicts[id] = judge_by_source(survey, profile_frame(profile, id));
    for (uint32_t id = first; id < end; id++) {
        judge_by_name(survey, profile_frame(profile, id), &verdicts[id]);
        judge_by_module(survey, profile_frame(profile, id), &verdicts[id]);
    }
    for (uint32_t id = first; id < end; id++)
        verdicts[id] = verdicts[homes[id - first]];
    return !survey->failed && !survey->scratch.failed;
}
