#include "symd/resolve/allocator_frames.h"

#include "symd/base/file.h"

bool is_allocator_library(const char *path)
{
    const char *name = path_base_name(path);
    return starts_with(name, "libjemalloc") || starts_with(name, "libtcmalloc");
}

/* For an allocator that was linked in. malloc often ends in a jump, so inner names count too. */
static bool is_allocator_function(const char *name)
{
    static const char *const prefixes[] = {"_rjem_", "je_", "tc_", "__libc_"};
    static const char *const families[] = {"operator new", "tcmalloc::", "prof_backtrace",
                                           "prof_tctx_create", "prof_alloc_prep"};
    static const char *const names[] = {
        "malloc",  "calloc",         "realloc",    "mallocx",       "rallocx",
        "xallocx", "memalign",       "valloc",     "aligned_alloc", "posix_memalign",
        "pvalloc", "malloc_default", "do_rallocx", "new",           "newarray",
    };
    /* jemalloc's operator new jumps to this template, whose name starts with its result. */
    if (strstr(name, "fallbackNewImpl<") || strstr(name, "fallback_impl<"))
        return true;
    const char *rest = name;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        rest += starts_with(rest, prefixes[i]) ? strlen(prefixes[i]) : 0;
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (starts_with(rest, families[i]))
            return true;
    /* Line tables call any of Rust's constructors "new". */
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(rest, names[i]) == 0)
            return rest != name || !starts_with(name, "new");
    return false;
}

enum role {
    ROLE_NOT_ASKED,
    ROLE_CALLER,
    ROLE_IN_LIBRARY,
    ROLE_ALLOCATES,
};

static enum role role_of(const struct profile *profile, uint32_t location)
{
    struct id_list chain = profile_chain(profile, location);
    const struct profile_frame *outermost = profile_frame(profile, chain.ids[chain.count - 1]);
    const char *linkage_name = profile_string(profile, outermost->linkage_name);
    if (is_allocator_library(profile_module_path(profile, outermost->module)))
        return ROLE_IN_LIBRARY;
    return is_allocator_function(profile_string(profile, outermost->name)) ||
                   starts_with(linkage_name, "_Znw") || starts_with(linkage_name, "_Zna")
               ? ROLE_ALLOCATES
               : ROLE_CALLER;
}

/* The library may be further out too, as when it starts a thread: only its first run goes. */
static uint32_t count_allocator_frames(const struct profile *profile, struct id_list stack,
                                       uint8_t *roles)
{
    const uint32_t deepest_allocator = 16;
    uint32_t count = 0;
    for (uint32_t i = 0; i < stack.count && i < deepest_allocator; i++) {
        uint8_t *role = &roles[stack.ids[i]];
        *role = *role ?: (uint8_t)role_of(profile, stack.ids[i]);
        if (*role == ROLE_ALLOCATES || (*role == ROLE_IN_LIBRARY && count == i))
            count = i + 1;
    }
    return count;
}

void trim_allocator_frames(struct profile *profile)
{
    AUTO_FREE uint8_t *roles = NULL;
    vector_each(sample, &profile->samples) {
        const struct profile_event *event = &profile->events.items[sample->event];
        if (!event->is_summed || (event->unit != UNIT_BYTES && event->unit != UNIT_OBJECTS))
            continue;
        profile->failed |= !roles && !(roles = allocate_zeroed(profile->locations.count, 1));
        if (profile->failed)
            return;
        struct id_list stack = profile_stack(profile, sample->stack);
        /* A stack that never left the allocator keeps its last frame. */
        uint32_t count =
            (uint32_t)min_u64(count_allocator_frames(profile, stack, roles), stack.count - 1);
        if (count)
            sample->stack = profile_add_stack(
                profile, (struct id_list){stack.ids + count, stack.count - count});
    }
}
