#include "symd/view/own_code.h"

#include "symd/source/origin.h"
#include "symd/view/frames.h"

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

/* Marks the frames of a crate, or for NULL those that were guessed. False if there are none. */
static bool mark_crate(struct derived *derived, const struct crates *crates, const char *wanted)
{
    bool is_found = false;
    for (uint32_t id = 0; id < derived->profile.frames.count; id++) {
        if (wanted ? is_called(crate_of_frame(crates, id), wanted)
                   : crates->frames.items[id].is_own) {
            derived_frame(derived, id)->flags |= FRAME_OWN;
            is_found = true;
        }
    }
    return is_found;
}

/* What would have been own code is a library if the user named other crates. */
static void mark_libraries(struct derived *derived, const struct crates *crates)
{
    for (uint32_t id = 0; id < derived->profile.frames.count; id++) {
        struct profile_frame *frame = derived_frame(derived, id);
        if (frame->flags & FRAME_LABEL)
            frame->flags |= FRAME_MADE_UP;
        const struct frame_crate *crate = &crates->frames.items[id];
        if (!(frame->flags & FRAME_OWN) && (crate->is_library || crate->is_own))
            frame->flags |= FRAME_LIBRARY | (crate->is_standard ? FRAME_STANDARD : 0);
    }
}

static bool has_callers(const struct profile *profile)
{
    vector_each(sample, &profile->samples)
        if (profile_is_selected(profile, sample) && profile_stack(profile, sample->stack).count > 1)
            return true;
    return false;
}

bool own_code_mark(struct derived *derived, const struct crates *crates, const struct view *view,
                   const struct notifier *notifier, struct symd_error *error)
{
    const name_list *wanted = &view->crates;
    if (view->keeps_only_own_code && !has_callers(&derived->profile))
        notify_warning(notifier, "the samples have no callers, so only what was inlined can be "
                                 "charged to your code; record with -g");
    bool has_any = !wanted->count && mark_crate(derived, crates, NULL);
    vector_each(name, wanted) {
        if (mark_crate(derived, crates, *name))
            has_any = true;
        else if (wanted->count > 1)
            notify_warning(notifier, "no sample is in a crate '%s'", *name);
    }
    mark_libraries(derived, crates);
    if (has_any || !view->keeps_only_own_code)
        return true;
    if (wanted->count)
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "no sample is in a crate '%s'; 'symd perf --by crate' lists them",
                    wanted->items[0]);
    return fail(error, SYMD_ERROR_NOT_FOUND,
                "no frame looks like your own code; build with debug information, or pass "
                "--crate a name from 'symd perf --by crate'");
}

bool own_code_place_line_zero(struct derived *derived)
{
    AUTO_FREE uint32_t *homes = find_home_frames(&derived->profile);
    for (uint32_t id = 0; homes && id < derived->profile.frames.count; id++) {
        struct profile_frame *frame = derived_frame(derived, id);
        const struct profile_frame *home = derived_frame(derived, homes[id]);
        if (frame->line || (frame->flags & (FRAME_OWN | FRAME_INFERRED)) != FRAME_OWN)
            continue;
        if (home->line) {
            frame->file = home->file;
            frame->line = frame->declaration_line ?: home->line;
            frame->flags =
                (frame->flags & ~(uint32_t)FRAME_STANDARD) | (home->flags & FRAME_STANDARD);
        } else if (frame->flags & FRAME_INLINED) {
            frame->flags &= ~(uint32_t)FRAME_OWN; /* the line of the call is the nearest known */
        }
    }
    return homes != NULL;
}

struct reducer {
    const struct profile *profile;
    struct path_step outside;
};

static bool keep_own_steps(void *context, const struct profile_sample *sample, call_path *path)
{
    (void)sample;
    const struct reducer *reducer = context;
    size_t count = 0;
    vector_each(step, path)
        if (profile_frame(reducer->profile, step->frame)->flags & (FRAME_OWN | FRAME_ROOT))
            path->items[count++] = *step;
    path->count = count;
    return count || vector_push(path, reducer->outside);
}

bool own_code_reduce(struct derived *derived)
{
    struct reducer reducer = {&derived->profile,
                              derived_make_step(derived, "[outside own code]", FRAME_MADE_UP)};
    return derived_edit_paths(derived, keep_own_steps, &reducer);
}

/* How much of `folder` is whole folders that `path` starts with too. */
static size_t shared_folders(const char *folder, size_t length, const char *path)
{
    size_t shared = 0;
    for (size_t i = 0; i < length && folder[i] == path[i]; i++)
        shared = folder[i] == '/' ? i + 1 : shared;
    return shared;
}

void own_code_find_workspace(struct text *folder, const struct profile *profile)
{
    const char *first = NULL, *program = NULL;
    size_t length = 0;
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        const struct profile_frame *frame = profile_frame(profile, id);
        const char *file = profile_string(profile, frame->file);
        if (!(frame->flags & FRAME_OWN) || !frame->line || *file != '/')
            continue;
        if (!first) {
            first = file;
            program = profile_module_path(profile, frame->module);
            length = SIZE_MAX;
        }
        const char *climb = strstr(file, "/../");
        length = min_u64(length, origin_package_length(file) + 1);
        length =
            shared_folders(first, min_u64(length, climb ? (size_t)(climb - file) : length), file);
    }
    if (!first)
        return;
    /* If only one member of a workspace was sampled, cargo's target folder still tells its root. */
    size_t shared = shared_folders(first, length, program);
    if (starts_with(program + shared, "target/"))
        length = shared;
    text_append(folder, first, length > 1 ? length : 0);
}
