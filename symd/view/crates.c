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

struct survey {
    const struct profile *profile;
    struct crates *crates;
    struct id_map facts;    /* a crate and a fact, if that is true of it */
    struct id_map vote_ids; /* by the name of a local file or package folder */
    VECTOR(struct vote) votes;
    struct text scratch;
    bool failed;
};

static void survey_free(struct survey *survey)
{
    id_map_free(&survey->facts);
    id_map_free(&survey->vote_ids);
    vector_free(&survey->votes);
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

static void learn(struct survey *survey, uint32_t crate, enum crate_fact fact)
{
    uint32_t *slot = id_map_slot(&survey->facts, (uint64_t)crate << 2 | fact);
    survey->failed |= !slot;
    if (slot)
        *slot = 0;
}

static bool knows(const struct survey *survey, uint32_t crate, enum crate_fact fact)
{
    return id_map_find(&survey->facts, (uint64_t)crate << 2 | fact) != NO_ID;
}

static bool is_rust_file(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcmp(dot, ".rs") == 0;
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

/* The crate that a Rust function's name starts with, or 0. */
static uint32_t crate_in_name(struct survey *survey, const struct profile_frame *frame)
{
    enum symd_mangling mangling = SYMD_MANGLING_NONE;
    const char *name =
        frame_spelling(&survey->scratch, survey->profile, frame, SYMD_DEMANGLE_SHORT, &mangling);
    size_t length = strcspn(name, ":<[(&* ");
    if ((mangling != SYMD_MANGLING_RUST_LEGACY && mangling != SYMD_MANGLING_RUST_V0) ||
        name[length] != ':' || is_type(name, length))
        return 0;
    uint32_t crate = add_name(survey, name, length);
    if (strcmp(name + length, "::main") == 0)
        learn(survey, crate, IS_OWN);
    return crate;
}

/* The length of the part of a local path that is its package's folder. */
static size_t package_length(const char *path)
{
    const char *end = strrchr(path, '/') ?: path;
    for (const char *at = path; (at = strstr(at, "/src/")); at++)
        end = at;
    return (size_t)(end - path);
}

/* The vote on the crate of the first `length` bytes of a path; valid until the next call. */
static struct vote *vote_on(struct survey *survey, const char *path, size_t length)
{
    uint32_t *id = id_map_slot(&survey->vote_ids, add_name(survey, path, length) + UINT64_C(1));
    if (id && *id == NO_ID && vector_push(&survey->votes, {0}))
        *id = (uint32_t)survey->votes.count - 1;
    if (id && *id != NO_ID)
        return &survey->votes.items[*id];
    survey->failed = true;
    return &survey->votes.items[0];
}

static void cast(struct vote *vote, uint32_t crate)
{
    if (!vote->lead)
        vote->leader = crate;
    vote->lead = vote->leader == crate ? vote->lead + 1 : vote->lead - 1;
}

static const char *file_of(const struct profile *profile, const struct profile_frame *frame)
{
    return profile_string(profile, frame->line ? frame->file : 0);
}

/* What a frame says by itself. */
static struct frame_crate first_guess(struct survey *survey, const struct profile_frame *frame)
{
    const char *file = file_of(survey->profile, frame);
    struct origin origin = origin_of_path(file);
    if (origin.kind != ORIGIN_LOCAL) {
        /* A repository may hold many crates, and be called after none of them. */
        uint32_t crate = origin.kind == ORIGIN_GIT ? crate_in_name(survey, frame) : 0;
        if (!crate || knows(survey, crate, IS_FOREIGN))
            crate = add_name(survey, origin.package, (size_t)origin.name_length);
        if (origin.kind != ORIGIN_GIT)
            learn(survey, crate, IS_FOREIGN);
        return (struct frame_crate){crate, false};
    }
    bool is_own = *file && !(frame->flags & (FRAME_KERNEL | FRAME_STANDARD)) &&
                  !origin_is_system(profile_module_path(survey->profile, frame->module), file);
    return (struct frame_crate){crate_in_name(survey, frame), is_own};
}

/* A function is named after its type, which may be another crate's; most in a file are not. */
static uint32_t elected_crate(struct survey *survey, const char *file)
{
    size_t end = package_length(file), start = end;
    while (start && file[start - 1] != '/')
        start--;
    uint32_t crate = vote_on(survey, file, strlen(file))->leader;
    if (!crate)
        crate = vote_on(survey, file, end)->leader;
    return crate ?: add_name(survey, file + start, end - start);
}

static void settle_local_crates(struct survey *survey)
{
    const struct profile *profile = survey->profile;
    struct frame_crate *crates = survey->crates->of_frame;
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        const char *file = file_of(profile, profile_frame(profile, id));
        if (crates[id].is_own && crates[id].name && !knows(survey, crates[id].name, IS_FOREIGN)) {
            cast(vote_on(survey, file, strlen(file)), crates[id].name);
            cast(vote_on(survey, file, package_length(file)), crates[id].name);
        }
    }
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        const char *file = file_of(profile, profile_frame(profile, id));
        if (crates[id].is_own && is_rust_file(file)) {
            crates[id].name = elected_crate(survey, file);
            learn(survey, crates[id].name, IS_OWN);
        }
    }
}

static void settle_the_rest(struct survey *survey)
{
    const struct profile *profile = survey->profile;
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        const struct profile_frame *frame = profile_frame(profile, id);
        struct frame_crate *crate = &survey->crates->of_frame[id];
        const char *module = path_base_name(profile_module_path(profile, frame->module));
        if (crate->name && !frame->line) {
            crate->is_own = knows(survey, crate->name, IS_OWN) ||
                            crate->name == add_name(survey, module, strlen(module));
        } else if (!crate->name) {
            char name[256];
            snprintf(name, sizeof name, *module == '[' ? "%s" : "[%s]", module);
            crate->name = add_name(survey, name, strlen(name));
        }
    }
}

bool crates_find(struct crates *crates, const struct profile *profile)
{
    static const char *const standard[] = {"std", "core", "alloc"};
    CLEANUP(survey_free) struct survey survey = {.profile = profile, .crates = crates};
    crates->of_frame = calloc(profile->frames.count, sizeof *crates->of_frame);
    AUTO_FREE uint32_t *homes = find_home_frames(profile);
    if (!homes || !crates->of_frame || !vector_push(&survey.votes, {0}))
        return false;
    add_name(&survey, "", 0);
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        learn(&survey, add_name(&survey, standard[i], strlen(standard[i])), IS_FOREIGN);
    for (uint32_t id = 0; id < profile->frames.count; id++)
        crates->of_frame[id] = first_guess(&survey, profile_frame(profile, id));
    settle_local_crates(&survey);
    settle_the_rest(&survey);
    for (uint32_t id = 0; id < profile->frames.count; id++)
        crates->of_frame[id] = crates->of_frame[homes[id]];
    return !survey.failed && !survey.scratch.failed;
}
