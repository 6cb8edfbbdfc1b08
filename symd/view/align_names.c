/* Giving one function the same name under either of Rust's manglings, and without symbols. */
#include "symd/base/file.h"
#include "symd/view/align.h"
#include "symd/view/frames.h"

#include <ctype.h>

struct aligner {
    struct interner strings;
    struct id_map legacy_names; /* by the place of a definition; all are in `strings` */
    struct text spelling;
    struct text key;
    bool failed;
};

static void aligner_free(struct aligner *aligner)
{
    interner_free(&aligner->strings);
    id_map_free(&aligner->legacy_names);
    text_free(&aligner->spelling);
    text_free(&aligner->key);
}

static uint32_t add_string(struct aligner *aligner, const char *string)
{
    uint32_t id = string ? intern(&aligner->strings, string, strlen(string) + 1) : NO_ID;
    aligner->failed |= id == NO_ID;
    return id;
}

/* Where the method starts in TYPE::method or TYPE::method::{closure}; 0 if there is no type. */
static size_t owner_length(const char *name)
{
    const char *closure = strstr(name, "::{");
    size_t length = closure ? (size_t)(closure - name) : strlen(name);
    const char *colon = memrchr(name, ':', length);
    return colon && colon > name ? (size_t)(colon - name) - 1 : 0;
}

/*
 * The slot for the definition of a frame's function, if the frame has this mangling and is shown by
 * its short name. Otherwise NULL. `home` is a frame of the function that has a line.
 */
static uint32_t *find_definition(struct aligner *aligner, const struct profile *profile,
                                 const struct profile_frame *home, enum symd_mangling wanted)
{
    enum symd_mangling mangling = SYMD_MANGLING_NONE;
    const char *name =
        frame_spelling(&aligner->spelling, profile, home, SYMD_DEMANGLE_SHORT, &mangling);
    if (mangling != wanted || !home->declaration_line ||
        strcmp(name, profile_string(profile, home->name)) != 0)
        return NULL;
    /* Checkouts lie in different folders. */
    const char *file = path_base_name(profile_string(profile, home->file));
    aligner->key.length = 0;
    text_format(&aligner->key, "%s:%u %s", file, home->declaration_line, name + owner_length(name));
    uint32_t key = add_string(aligner, text_terminated(&aligner->key));
    uint32_t *slot = id_map_slot(&aligner->legacy_names, key + UINT64_C(1));
    aligner->failed |= !slot;
    return slot;
}

static void note_legacy_names(struct aligner *aligner, const struct profile *profile)
{
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        const struct profile_frame *frame = profile_frame(profile, id);
        uint32_t *name = find_definition(aligner, profile, frame, SYMD_MANGLING_RUST_LEGACY);
        if (name)
            *name = add_string(aligner, profile_string(profile, frame->name));
    }
}

/* Whether a type is or holds a parameter, as T, [T] and &mut I do. */
static bool is_generic(const char *type, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (isupper((uint8_t)type[i]) && (i == 0 || strchr("[(& ,", type[i - 1])) &&
            !isalnum((uint8_t)type[i + 1]))
            return true;
    return false;
}

/* A macro defines many functions in one place, so the names must bear the match out. */
static bool is_same_function(struct aligner *aligner, const struct profile *profile,
                             const struct profile_frame *frame, const char *legacy)
{
    size_t length = owner_length(legacy);
    aligner->key.length = 0;
    text_format(&aligner->key, " as %.*s", (int)length, legacy);
    return is_generic(legacy, length) ||
           strstr(frame_spelling(&aligner->spelling, profile, frame, 0, NULL),
                  text_terminated(&aligner->key) ?: "");
}

/* The string that is to name a frame. */
static uint32_t aligned_name(struct aligner *aligner, struct profile *profile, uint32_t id,
                             uint32_t home)
{
    const struct profile_frame *frame = profile_frame(profile, id);
    const char *module = path_base_name(profile_module_path(profile, frame->module));
    if ((frame->flags & FRAME_UNRESOLVED) &&
        strcmp(module, profile_string(profile, frame->name)) != 0) {
        aligner->key.length = 0;
        text_format(&aligner->key, UNRESOLVED_NAME, module);
        return profile_add_string(profile, text_terminated(&aligner->key));
    }
    const uint32_t *name =
        find_definition(aligner, profile, profile_frame(profile, home), SYMD_MANGLING_RUST_V0);
    if (!name || *name == NO_ID)
        return frame->name;
    const char *legacy = (const char *)aligner->strings.bytes.items + *name;
    return is_same_function(aligner, profile, frame, legacy) ? profile_add_string(profile, legacy)
                                                             : frame->name;
}

static bool rename_frames(struct aligner *aligner, struct profile *profile)
{
    size_t count = profile->frames.count;
    AUTO_FREE uint32_t *homes = find_home_frames(profile);
    AUTO_FREE uint32_t *renamed = calloc(count, sizeof *renamed);
    if (!homes || !renamed)
        return false;
    for (uint32_t id = 0; id < count; id++) {
        struct profile_frame frame = *profile_frame(profile, id);
        frame.name = aligned_name(aligner, profile, id, homes[id]);
        renamed[id] = profile_store_frame(profile, frame);
    }
    vector_each(id, &profile->chains)
        *id = renamed[*id];
    return !profile->failed;
}

bool align_names(struct profile *before, struct profile *after)
{
    CLEANUP(aligner_free) struct aligner aligner = {0};
    note_legacy_names(&aligner, before);
    note_legacy_names(&aligner, after);
    return rename_frames(&aligner, before) && rename_frames(&aligner, after) && !aligner.failed &&
           !aligner.spelling.failed && !aligner.key.failed;
}
