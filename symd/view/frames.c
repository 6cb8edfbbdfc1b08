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

static int compare_strings(const struct profile *profile, uint32_t a, uint32_t b)
{
    return a == b ? 0 : strcmp(profile_string(profile, a), profile_string(profile, b));
}

int frame_compare(const struct profile *profile, uint32_t left, uint32_t right)
{
    const struct profile_frame *a = profile_frame(profile, left),
                               *b = profile_frame(profile, right);
    const struct profile_module *modules = profile->modules.items;
    return compare_strings(profile, a->name, b->name)
               ?: compare_strings(profile, a->file, b->file)
               ?: compare_u64(a->line, b->line)
               ?: compare_strings(profile, modules[a->module].path, modules[b->module].path)
               ?: compare_strings(profile, a->linkage_name, b->linkage_name)
               ?: compare_u64(a->flags, b->flags);
}

const char *frame_origin(const struct profile_frame *frame)
{
    static const struct {
        uint32_t flag;
        const char *name;
    } origins[] = {
        {FRAME_LABEL, "wait"},
        {FRAME_OWN, "own"},
        {FRAME_MADE_UP, "folded"},
        {FRAME_KERNEL, "kernel"},
        {FRAME_UNRESOLVED, "unresolved"},
        {FRAME_STANDARD, "standard"},
        {FRAME_LIBRARY, "dependency"},
    };
    for (size_t i = 0; i < COUNT_OF(origins); i++)
        if (frame->flags & origins[i].flag)
            return origins[i].name;
    return "other";
}

static unsigned rank_as_leader(uint32_t flags)
{
    if (flags & FRAME_OWN)
        return 3;
    if (flags & (FRAME_KERNEL | FRAME_LABEL | FRAME_MADE_UP))
        return 0;
    return flags & (FRAME_STANDARD | FRAME_UNRESOLVED) ? 1 : 2;
}

struct leading_frames find_leading_frames(const struct profile *profile, uint32_t stack_id)
{
    struct id_list stack = profile_stack(profile, stack_id);
    struct leading_frames best = {0, NO_ID};
    uint32_t callee = NO_ID;
    unsigned best_rank = 0;
    for (uint32_t i = 0; i < stack.count && best_rank < rank_as_leader(FRAME_OWN); i++) {
        struct id_list chain = profile_chain(profile, stack.ids[i]);
        for (const uint32_t *frame = chain.ids; frame < chain.ids + chain.count; frame++) {
            uint32_t flags = profile_frame(profile, *frame)->flags;
            if (rank_as_leader(flags) > best_rank || !best_rank) {
                best = (struct leading_frames){*frame, callee};
                best_rank = rank_as_leader(flags);
            }
            callee = flags & FRAME_LABEL ? NO_ID : *frame;
        }
    }
    return best;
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

uint32_t *find_home_frames_from(const struct profile *profile, uint32_t first)
{
    CLEANUP(id_map_free) struct id_map earliest = {0};
    for (uint32_t id = first; id < profile->frames.count; id++) {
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
    uint32_t *homes = allocate_zeroed(profile->frames.count - first, sizeof *homes);
    for (uint32_t id = first; homes && id < profile->frames.count; id++) {
        const struct profile_frame *frame = profile_frame(profile, id);
        uint32_t home = frame->line ? NO_ID : id_map_find(&earliest, function_key(frame));
        bool is_same_code = home != NO_ID && profile_frame(profile, home)->module == frame->module;
        homes[id - first] = is_same_code ? home : id;
    }
    return homes;
}
