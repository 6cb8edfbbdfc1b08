#include "symd/doctor/chains.h"

#include "symd/base/file.h"
#include "symd/source/origin.h"

enum {
    KERNEL_LIMIT = 127 /* the default of kernel.perf_event_max_stack */
};

static const char *module_name(const struct profile *profile, const struct profile_frame *frame)
{
    return path_base_name(profile_string(profile, profile->modules.items[frame->module].path));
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

/* Of one location, or of a stack up to its root or the first address that is junk. */
struct chain_end {
    bool is_known;
    bool has_root;
    bool has_loader;
    bool leaves_module;
    uint32_t frame; /* the outermost in user space, or NO_ID */
};

/* Each has a place for every one of the profile's. */
struct known_ends {
    struct chain_end *of_frames, *of_locations;
};

static struct chain_end end_of_location(const struct profile *profile, uint32_t location,
                                        struct known_ends known)
{
    struct chain_end end = {.is_known = true, .frame = NO_ID};
    struct id_list chain = profile_chain(profile, location);
    for (uint32_t depth = 0; depth < chain.count; depth++) {
        const struct profile_frame *frame = profile_frame(profile, chain.ids[depth]);
        if (frame->flags & FRAME_KERNEL)
            break;
        struct chain_end *own = &known.of_frames[chain.ids[depth]];
        if (!own->is_known)
            *own = (struct chain_end){
                .is_known = true,
                .has_root = is_root(profile, frame),
                .has_loader = origin_is_loader(profile_module_path(profile, frame->module))};
        end.has_root |= own->has_root;
        end.has_loader |= own->has_loader;
        end.frame = chain.ids[depth];
    }
    return end;
}

static struct chain_end end_of_stack(const struct profile *profile, struct id_list stack,
                                     struct known_ends known)
{
    struct chain_end end = {.frame = NO_ID};
    for (uint32_t i = 0; i < stack.count && stack.ids[i] != PROFILE_UNKNOWN && !end.has_root; i++) {
        struct chain_end *next = &known.of_locations[stack.ids[i]];
        if (!next->is_known)
            *next = end_of_location(profile, stack.ids[i], known);
        if (next->frame == NO_ID)
            continue;
        end.has_root = next->has_root;
        end.has_loader |= next->has_loader;
        end.leaves_module = end.leaves_module ||
                            (end.frame != NO_ID && profile_frame(profile, end.frame)->module !=
                                                       profile_frame(profile, next->frame)->module);
        end.frame = next->frame;
    }
    return end;
}

/* A frame without a name may be where a thread starts, unless no other module was reached. */
static bool can_judge(const struct profile *profile, struct chain_end end)
{
    const struct profile_frame *last = profile_frame(profile, end.frame);
    return end.has_root || !(last->flags & FRAME_UNRESOLVED) ||
           (!end.leaves_module && strstr(module_name(profile, last), ".so"));
}

static void blame(struct chain_survey *survey, const struct profile *profile,
                  const uint64_t *by_frame)
{
    AUTO_FREE uint64_t *by_module = allocate_zeroed(profile->modules.count, sizeof *by_module);
    uint32_t worst = 0;
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        uint32_t module = profile_frame(profile, id)->module;
        by_module[module] += by_frame[id];
        worst = by_module[module] > by_module[worst] ? module : worst;
    }
    survey->in_worst_module = by_module[worst];
    CLEANUP(id_map_free) struct id_map by_name = {0};
    for (uint32_t id = 0, most = 0; id < profile->frames.count; id++) {
        const struct profile_frame *frame = profile_frame(profile, id);
        if (!by_frame[id] || frame->module != worst)
            continue;
        uint32_t *count = id_map_slot(&by_name, frame->name + 1ULL);
        *count = (uint32_t)min_u64((*count == NO_ID ? 0 : *count) + by_frame[id], NO_ID - 1);
        if (*count > most) {
            most = *count;
            survey->worst_frame = id;
        }
    }
}

struct chain_survey survey_chains(const struct profile *profile)
{
    struct chain_survey survey = {0};
    AUTO_FREE struct chain_end *ends =
        allocate_zeroed(profile->frames.count + profile->locations.count, sizeof *ends);
    struct known_ends known = {ends, ends + profile->frames.count};
    AUTO_FREE uint64_t *broken = allocate_zeroed(profile->frames.count, sizeof *broken);
    vector_each(sample, &profile->samples) {
        if (!profile_is_selected(profile, sample))
            continue;
        struct id_list stack = profile_stack(profile, sample->stack);
        struct chain_end end = end_of_stack(profile, stack, known);
        if (end.frame == NO_ID || (end.has_loader && !end.has_root)) {
            survey.before_main += sample->count;
            continue;
        }
        if (!can_judge(profile, end))
            continue;
        survey.judged += sample->count;
        if (end.has_root)
            continue;
        survey.broken += sample->count;
        survey.at_limit += stack.count >= KERNEL_LIMIT ? sample->count : 0;
        broken[end.frame] += sample->count;
    }
    blame(&survey, profile, broken);
    return survey;
}
