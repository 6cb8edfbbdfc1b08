#include "symd/view/own_code.h"

#include "symd/view/crates.h"
#include "symd/view/frames.h"
#include <stdio.h>

struct reducer {
    struct profile *profile;
    struct crates crates;
    uint32_t frame_count; /* before any were added */
    uint32_t *kept;       /* by frame: what stands for it, or NO_ID */
    bool *has_own_frame;  /* by location */
};

static void reducer_free(struct reducer *reducer)
{
    crates_free(&reducer->crates);
    free(reducer->kept);
    free(reducer->has_own_frame);
}

/* People type a package's dashes, and a module without its brackets. */
static bool is_called(const char *crate, const char *wanted)
{
    bool skips_brackets = *crate == '[' && *wanted != '[';
    crate += skips_brackets;
    for (; *wanted; crate++, wanted++)
        if (*crate != *wanted && !(*crate == '_' && *wanted == '-'))
            return false;
    return strcmp(crate, skips_brackets ? "]" : "") == 0;
}

static bool keep_crate(struct reducer *reducer, const char *wanted)
{
    bool is_found = false;
    for (uint32_t id = 0; id < reducer->frame_count; id++) {
        if (is_called(crate_of_frame(&reducer->crates, id), wanted)) {
            reducer->kept[id] = id;
            is_found = true;
        }
    }
    return is_found;
}

/* False if no frame is kept. */
static bool choose_frames(struct reducer *reducer, const struct own_code_options *options)
{
    const crate_list *wanted = options->wanted;
    bool has_any = false;
    for (uint32_t id = 0; id < reducer->frame_count; id++) {
        bool is_own = !wanted->count && reducer->crates.of_frame[id].is_own;
        reducer->kept[id] = is_own ? id : NO_ID;
        has_any |= is_own;
    }
    vector_each(name, wanted) {
        char message[256];
        snprintf(message, sizeof message, "no sample is in a crate '%s'", *name);
        if (keep_crate(reducer, *name))
            has_any = true;
        else if (wanted->count > 1)
            options->warn(options->context, message);
    }
    return has_any;
}

/* Own code on line 0 stays in its function, on the first line, if the file of that is known. */
static void place_line_zero(struct reducer *reducer)
{
    struct profile *profile = reducer->profile;
    AUTO_FREE uint32_t *homes = find_home_frames(profile);
    profile->failed |= !homes;
    for (uint32_t id = 0; homes && id < reducer->frame_count; id++) {
        struct profile_frame frame = *profile_frame(profile, id);
        if (frame.line || reducer->kept[id] == NO_ID)
            continue;
        const struct profile_frame *home = profile_frame(profile, homes[id]);
        if (home->line) {
            frame.file = home->file;
            frame.line = frame.declaration_line ?: home->line;
            frame.flags =
                (frame.flags & ~(uint32_t)FRAME_STANDARD) | (home->flags & FRAME_STANDARD);
            reducer->kept[id] = profile_store_frame(profile, frame);
        } else if (frame.flags & FRAME_INLINED) {
            reducer->kept[id] = NO_ID; /* the line of the call is the nearest that is known */
        }
    }
}

static void reduce_chains(struct reducer *reducer)
{
    struct profile *profile = reducer->profile;
    for (size_t id = 0; id < profile->locations.count; id++) {
        struct profile_location *location = &profile->locations.items[id];
        uint32_t *chain = profile->chains.items + location->first_frame, count = 0;
        for (uint32_t i = 0; i < location->frame_count; i++)
            if (reducer->kept[chain[i]] != NO_ID)
                chain[count++] = reducer->kept[chain[i]];
        reducer->has_own_frame[id] = count > 0;
        if (count)
            location->frame_count = count;
    }
}

static void reduce_stacks(struct reducer *reducer)
{
    struct profile *profile = reducer->profile;
    uint32_t name = profile_add_string(profile, "[outside own code]");
    uint32_t module = profile_add_module(profile, (struct profile_module){.path = name});
    uint32_t outside = profile_add_location(profile, (struct profile_location){.module = module});
    if (profile->failed)
        return;
    profile_add_frame(profile, outside,
                      (struct profile_frame){.name = name, .flags = FRAME_UNRESOLVED});

    AUTO_VECTOR VECTOR(uint32_t) kept = {0};
    vector_each(sample, &profile->samples) {
        struct id_list stack = profile_stack(profile, sample->stack);
        kept.count = 0;
        for (uint32_t i = 0; i < stack.count; i++)
            if (reducer->has_own_frame[stack.ids[i]])
                profile->failed |= !vector_push(&kept, stack.ids[i]);
        sample->stack = profile_add_stack(
            profile, kept.count ? (struct id_list){kept.items, (uint32_t)kept.count}
                                : (struct id_list){&outside, 1});
    }
}

static bool has_callers(const struct profile *profile)
{
    vector_each(sample, &profile->samples)
        if (profile_is_selected(profile, sample) && profile_stack(profile, sample->stack).count > 1)
            return true;
    return false;
}

bool profile_keep_own_code(struct profile *profile, const struct own_code_options *options,
                           struct symd_error *error)
{
    const crate_list *wanted = options->wanted;
    if (!has_callers(profile))
        options->warn(options->context, "the samples have no callers, so only what was inlined "
                                        "can be charged to your code; record with -g");
    CLEANUP(reducer_free)
    struct reducer reducer = {
        .profile = profile,
        .frame_count = (uint32_t)profile->frames.count,
        .kept = calloc(profile->frames.count, sizeof *reducer.kept),
        .has_own_frame = calloc(profile->locations.count, sizeof *reducer.has_own_frame),
    };
    if (!reducer.kept || !reducer.has_own_frame || !crates_find(&reducer.crates, profile))
        return fail_memory(error);
    if (!choose_frames(&reducer, options)) {
        if (wanted->count)
            return fail(error, SYMD_ERROR_NOT_FOUND,
                        "no sample is in a crate '%s'; 'symd perf --by crate' lists them",
                        wanted->items[0]);
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "no frame looks like your own code; build with debug information, or pass "
                    "--crate a name from 'symd perf --by crate'");
    }
    place_line_zero(&reducer);
    reduce_chains(&reducer);
    reduce_stacks(&reducer);
    return !profile->failed || fail_memory(error);
}
