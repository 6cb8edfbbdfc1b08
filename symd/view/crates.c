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
    bool has_local_main;
    struct text scratch;
    bool failed;
};

static void survey_free(struct survey *survey)
{
    id_map_free(&survey->facts);
    id_map_free(&survey->source_ids);
    id_map_free(&survey->package_ids);
    id_map_free(&survey->function_ids);
    vector_free(&survey->sources);
    vector_free(&survey->packages);
    vector_free(&survey->functions);
    text_free(&survey->scratch);
}

void crates_free(struct crates *crates)
{
    interner_free(&crates->names);
    free(crates->of_frame);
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

/* Valid until the next call. */
static struct source *source_of(struct survey *survey, const struct profile_frame *frame)
{
    uint32_t id = frame->line && frame->file ? id_map_find(&survey->source_ids, frame->file) : 0;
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

/* The standard library's frames need no demangling, and are most of them. */
static void find_main(struct survey *survey, const struct profile_frame *frame)
{
    struct source *source = source_of(survey, frame);
    if (source->kind == ORIGIN_RUST)
        return;
    struct function function = function_of(survey, frame);
    if (!function.is_main)
        return;
    package_of(survey, source)->has_main = true;
    if (source->kind == ORIGIN_LOCAL) {
        survey->has_local_main = true;
        learn(survey, function.crate, IS_OWN);
    }
}

/* Packagers and `cargo install` build a program in a folder that looks like a dependency's. */
static void settle_origins(struct survey *survey)
{
    vector_each(source, &survey->sources) {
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
        return (struct frame_crate){package->name, .is_dependency = true};

    const char *leader = (const char *)survey->crates->names.bytes.items + package->vote.leader;
    if (crate_is_standard(leader))
        return (struct frame_crate){package->vote.leader, .is_dependency = true};
    uint32_t crate = source->is_rust ? source->vote.leader ?: package->vote.leader ?: package->name
                                     : function_of(survey, frame).crate;
    bool is_own = source->kind == ORIGIN_LOCAL &&
                  !(frame->flags & (FRAME_KERNEL | FRAME_STANDARD)) &&
                  !origin_is_system(profile_module_path(survey->profile, frame->module),
                                    profile_string(survey->profile, frame->file));
    if (is_own && source->is_rust)
        learn(survey, crate, IS_OWN);
    return (struct frame_crate){crate, is_own, source->kind == ORIGIN_GIT};
}

static void judge_by_name(struct survey *survey, const struct profile_frame *frame,
                          struct frame_crate *crate)
{
    const char *module = path_base_name(profile_module_path(survey->profile, frame->module));
    if (crate->name && !frame->line) {
        crate->is_own = knows(survey, crate->name, IS_OWN) ||
                        crate->name == add_name(survey, module, strlen(module));
        crate->is_dependency = !crate->is_own && survey->has_local_main;
    } else if (!crate->name) {
        char name[256];
        snprintf(name, sizeof name, *module == '[' ? "%s" : "[%s]", module);
        crate->name = add_name(survey, name, strlen(name));
    }
}

bool crates_find(struct crates *crates, const struct profile *profile)
{
    static const char *const standard[] = {"std", "core", "alloc"};
    CLEANUP(survey_free) struct survey survey = {.profile = profile, .crates = crates};
    uint32_t count = crates->frame_count = (uint32_t)profile->frames.count;
    crates->of_frame = calloc(count, sizeof *crates->of_frame);
    AUTO_FREE uint32_t *homes = find_home_frames(profile);
    add_name(&survey, "", 0);
    if (!homes || !crates->of_frame || survey.failed || !vector_push(&survey.sources, {0}) ||
        !vector_push(&survey.packages, {0}))
        return false;
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        learn(&survey, add_name(&survey, standard[i], strlen(standard[i])), IS_FOREIGN);
    for (uint32_t id = 0; id < count; id++)
        find_main(&survey, profile_frame(profile, id));
    settle_origins(&survey);
    for (uint32_t id = 0; id < count; id++)
        vote_on_crate(&survey, profile_frame(profile, id));
    for (uint32_t id = 0; id < count; id++)
        crates->of_frame[id] = judge_by_source(&survey, profile_frame(profile, id));
    for (uint32_t id = 0; id < count; id++)
        judge_by_name(&survey, profile_frame(profile, id), &crates->of_frame[id]);
    for (uint32_t id = 0; id < count; id++)
        crates->of_frame[id] = crates->of_frame[homes[id]];
    return !survey.failed && !survey.scratch.failed;
}
