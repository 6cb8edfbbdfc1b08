#include "symd/view/tasks.h"

#include "symd/view/frames.h"

static uint32_t kind_of(struct text *buffer, const struct profile *profile,
                        const struct profile_frame *frame)
{
    buffer->length = 0;
    name_drop_arguments(buffer, profile_string(profile, frame->name));
    const char *name = text_terminated(buffer) ?: "", *last = strrchr(name, ':');
    if (last && starts_with(last, ":{async_"))
        return FRAME_ASYNC;
    /* Executors call a spawned future through a table of functions, which they all name so. */
    if (strstr(name, "::RawTask") && !(frame->flags & FRAME_OWN))
        return FRAME_EXECUTOR;
    if (!last || strcmp(last, ":poll") != 0)
        return 0;
    return strstr(frame_spelling(buffer, profile, frame, 0, NULL), "future::Future") ? FRAME_POLL
                                                                                     : 0;
}

bool tasks_mark_futures(struct derived *derived)
{
    AUTO_TEXT struct text buffer = {0};
    CLEANUP(id_map_free) struct id_map kinds = {0};
    for (uint32_t id = 0; id < derived->profile.frames.count; id++) {
        struct profile_frame *frame = derived_frame(derived, id);
        uint32_t *kind = id_map_slot(&kinds, frame_function_key(frame));
        if (!kind)
            return false;
        if (*kind == NO_ID)
            *kind = kind_of(&buffer, &derived->profile, frame);
        frame->flags |= *kind;
    }
    return !buffer.failed;
}

struct rooter {
    struct derived *derived;
    const struct crates *crates;
    struct path_step outside;
    bool has_task;
};

static uint32_t flags_at(const struct rooter *rooter, const struct path_step *step)
{
    return profile_frame(&rooter->derived->profile, step->frame)->flags;
}

/* The standard library's futures only wrap others. */
static bool is_future(uint32_t flags)
{
    return (flags & (FRAME_ASYNC | FRAME_POLL)) && !(flags & FRAME_STANDARD);
}

static uint32_t crate_at(const struct rooter *rooter, const struct path_step *step)
{
    return rooter->crates->frames.items[step->frame].name;
}

/* `last` is the innermost future. NULL if all are the executor's own machinery. */
static const struct path_step *find_root(const struct rooter *rooter, const struct path_step *first,
                                         const struct path_step *last)
{
    /* Executors nest, as when one's future runs local tasks; the innermost counts. */
    const struct path_step *executor = last;
    while (executor > first && !(flags_at(rooter, executor) & FRAME_EXECUTOR))
        executor--;
    while (executor < last &&
           (flags_at(rooter, executor) & (FRAME_LIBRARY | FRAME_STANDARD)) != FRAME_LIBRARY &&
           !is_future(flags_at(rooter, executor)))
        executor++;
    bool is_known = !is_future(flags_at(rooter, executor));

    const struct path_step *fallback = NULL;
    for (const struct path_step *step = executor; step <= last; step++) {
        uint32_t flags = flags_at(rooter, step);
        if (!is_future(flags))
            continue;
        if (!is_known || crate_at(rooter, step) != crate_at(rooter, executor))
            return step;
        if (!fallback && (flags & FRAME_ASYNC))
            fallback = step;
    }
    return fallback;
}

/* A future that was written by hand goes by its type, not by its poll function. */
static uint32_t name_future(struct derived *derived, uint32_t id, uint32_t more_flags)
{
    struct profile *profile = &derived->profile;
    struct profile_frame frame = *profile_frame(profile, id);
    frame.flags |= more_flags;
    if (frame.flags & FRAME_POLL) {
        AUTO_TEXT struct text name = {0};
        const char *brief = frame_spelling(&name, profile, &frame, SYMD_DEMANGLE_SHORT, NULL);
        const char *own = name_own_part(brief);
        name.length = own > brief + 2 ? (size_t)(own - brief) - strlen("::") : name.length;
        frame.name = profile_add_string(profile, text_terminated(&name));
        profile->failed |= name.failed;
    }
    return profile_store_frame(profile, frame);
}

static bool root_path(void *context, const struct profile_sample *sample, call_path *path)
{
    (void)sample;
    struct rooter *rooter = context;
    const struct path_step *end = path->items + path->count, *last = end - 1;
    while (last > path->items && !is_future(flags_at(rooter, last)))
        last--;
    const struct path_step *root =
        is_future(flags_at(rooter, last)) ? find_root(rooter, path->items, last) : NULL;
    if (!root)
        return call_path_prepend(path, rooter->outside);

    rooter->has_task = true;
    path->count = 0;
    for (const struct path_step *at = root; at < end; at++) {
        uint32_t flags = flags_at(rooter, at);
        bool only_polls = at < last ? (flags & (FRAME_LIBRARY | FRAME_ASYNC)) == FRAME_LIBRARY
                                    : (flags & FRAME_POLL) && !is_future(flags);
        if (only_polls && at > root && at + 1 < end)
            continue;
        struct path_step step = *at;
        if (at == root || (flags & FRAME_POLL))
            step.frame = name_future(rooter->derived, step.frame, at == root ? FRAME_ROOT : 0);
        path->items[path->count++] = step;
    }
    return true;
}

bool tasks_root_stacks(struct derived *derived, const struct crates *crates,
                       const struct notifier *notifier)
{
    struct rooter rooter = {
        .derived = derived,
        .crates = crates,
        .outside = derived_make_step(derived, "[outside any task]", FRAME_MADE_UP | FRAME_ROOT),
    };
    if (!derived_edit_paths(derived, root_path, &rooter))
        return false;
    if (!rooter.has_task)
        notify_warning(notifier, "no sample is in an async task; if some should be, build with "
                                 "debug information and record with -g");
    return true;
}
