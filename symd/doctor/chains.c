#include "symd/doctor/chains.h"

#include "symd/base/file.h"

enum {
    KERNEL_LIMIT = 127 /* the default of kernel.perf_event_max_stack */
};

static const char *module_name(const struct profile *profile, const struct profile_frame *frame)
{
    return path_base_name(profile_string(profile, profile->modules.items[frame->module].path));
}

static bool is_in_loader(const struct profile *profile, const struct profile_frame *frame)
{
    const char *module = module_name(profile, frame);
    return starts_with(module, "ld-linux") || starts_with(module, "ld-2.") ||
           starts_with(module, "ld64.so");
}

/* Beyond these a chain may hold anything, since the C library keeps no frame pointers. */
static bool is_root(const struct profile *profile, const struct profile_frame *frame)
{
    static const char *const roots[] = {
        "main",
        "_start",
        "__libc_start_main",
        "__libc_start_call_main",
        "start_thread",
        "clone",
        "clone3",
        "__clone",
        "__clone3",
        "runtime.goexit",
        "runtime.mstart",
        "execute_native_thread_routine",
    };
    const char *name = profile_string(profile, frame->name);
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (strcmp(name, roots[i]) == 0)
            return true;
    const char *after_crate = strstr(name, "::");
    return (after_crate && strcmp(after_crate, "::main") == 0) ||
           starts_with(name, "std::rt::lang_start") ||
           strstr(name, "__rust_begin_short_backtrace") || strstr(name, "::thread_start");
}

struct chain_end {
    bool has_root;
    bool has_loader;
    uint32_t frame; /* the outermost in user space that is not junk, or NO_ID */
};

static struct chain_end find_end(const struct profile *profile, struct id_list stack)
{
    struct chain_end end = {.frame = NO_ID};
    for (uint32_t i = 0; i < stack.count && stack.ids[i] != PROFILE_UNKNOWN && !end.has_root; i++) {
        struct id_list chain = profile_chain(profile, stack.ids[i]);
        for (uint32_t depth = 0; depth < chain.count; depth++) {
            const struct profile_frame *frame = profile_frame(profile, chain.ids[depth]);
            if (frame->flags & FRAME_KERNEL)
                break;
            end.has_root |= is_root(profile, frame);
            end.has_loader |= is_in_loader(profile, frame);
            end.frame = chain.ids[depth];
        }
    }
    return end;
}

bool survey_chains(struct chain_survey *survey, const struct profile *profile)
{
    CLEANUP(id_map_free) struct id_map counts_by_name = {0};
    uint32_t most = 0;
    vector_each(sample, &profile->samples) {
        if (!profile_is_selected(profile, sample))
            continue;
        struct id_list stack = profile_stack(profile, sample->stack);
        struct chain_end end = find_end(profile, stack);
        if (end.frame == NO_ID || (end.has_loader && !end.has_root)) {
            survey->before_main += sample->count;
            continue;
        }
        const struct profile_frame *last = profile_frame(profile, end.frame);
        if (!end.has_root && (last->flags & FRAME_UNRESOLVED))
            continue;
        survey->judged += sample->count;
        if (end.has_root)
            continue;
        survey->broken += sample->count;
        survey->at_limit += stack.count >= KERNEL_LIMIT ? sample->count : 0;
        uint32_t *count = id_map_slot(&counts_by_name, last->name + 1ULL);
        if (!count)
            return false;
        *count = (uint32_t)min_u64((*count == NO_ID ? 0 : *count) + sample->count, NO_ID - 1);
        if (*count > most) {
            most = *count;
            survey->worst_frame = end.frame;
        }
    }
    return true;
}
