#include "symd/view/frames.h"

#include "symd/base/demangled.h"
#include "symd/base/file.h"

const char *frame_spelling(struct text *buffer, const struct profile *profile,
                           const struct profile_frame *frame, unsigned flags,
                           enum symd_mangling *mangling)
{
    const char *symbol = profile_string(profile, frame->linkage_name ?: frame->name);
    buffer->length = 0;
    enum symd_mangling found = text_demangled(buffer, symbol, strlen(symbol), flags);
    if (mangling)
        *mangling = found;
    return text_terminated(buffer) ?: "";
}

const char *frame_origin(const struct profile_frame *frame)
{
    static const struct {
        uint32_t flag;
        const char *name;
    } origins[] = {
        {FRAME_OWN, "own"},           {FRAME_MADE_UP, "folded"},
        {FRAME_KERNEL, "kernel"},     {FRAME_UNRESOLVED, "unresolved"},
        {FRAME_STANDARD, "standard"}, {FRAME_LIBRARY, "dependency"},
    };
    for (size_t i = 0; i < COUNT_OF(origins); i++)
        if (frame->flags & origins[i].flag)
            return origins[i].name;
    return "other";
}

struct name_span frame_name_in_c_library(const struct profile *profile,
                                         const struct profile_frame *frame)
{
    const char *module = path_base_name(profile_module_path(profile, frame->module));
    return name_in_c_library(profile_string(profile, frame->name),
                             starts_with(module, "libc.so") || starts_with(module, "libc-2.") ||
                                 starts_with(module, "libpthread"));
}

static uint64_t function_key(const struct profile_frame *frame)
{
    return ((uint64_t)(frame->linkage_name ?: frame->name) << 32 | frame->declaration_line) + 1;
}

/* A function's lines in another file come from macros, and seldom follow its declaration. */
static bool is_nearer_the_start(const struct profile_frame *a, const struct profile_frame *b)
{
    return a->line - a->declaration_line < b->line - b->declaration_line;
}

uint32_t *find_home_frames(const struct profile *profile)
{
    CLEANUP(id_map_free) struct id_map earliest = {0};
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        const struct profile_frame *frame = profile_frame(profile, id);
        if (!frame->line)
            continue;
        uint32_t *home = id_map_slot(&earliest, function_key(frame));
        if (!home)
            return NULL;
        /* On a tie the later one wins, as it may be a view's replacement for the earlier. */
        if (*home == NO_ID || !is_nearer_the_start(profile_frame(profile, *home), frame))
            *home = id;
    }
    uint32_t *homes = calloc(max_u64(profile->frames.count, 1), sizeof *homes);
    for (uint32_t id = 0; homes && id < profile->frames.count; id++) {
        const struct profile_frame *frame = profile_frame(profile, id);
        uint32_t home = frame->line ? NO_ID : id_map_find(&earliest, function_key(frame));
        bool is_same_code = home != NO_ID && profile_frame(profile, home)->module == frame->module;
        homes[id] = is_same_code ? home : id;
    }
    return homes;
}
