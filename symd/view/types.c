#include "symd/view/types.h"

#include "symd/base/affix.h"
#include "symd/view/containers.h"
#include "symd/view/frames.h"

/* The strings of a profile move as it grows, so the methods point into a copy that does not. */
static struct method *find_methods(const struct profile *profile, const char *strings)
{
    AUTO_FREE uint32_t *homes = find_home_frames(profile);
    struct method *methods = homes ? allocate_zeroed(profile->frames.count, sizeof *methods) : NULL;
    for (uint32_t id = 0; methods && id < profile->frames.count; id++) {
        const struct profile_frame *frame = profile_frame(profile, homes[id]);
        if (frame->line)
            methods[id] = method_of(strings + frame->file, strings + frame->name,
                                    starts_with(strings + frame->linkage_name, "_R"));
    }
    return methods;
}

/* A container of containers calls these for its items; only a wrapper clones by cloning. */
static bool serves_an_item(const struct method *inner, const struct method *outer)
{
    return inner->is_default || (inner->is_clone && !outer->is_clone);
}

/* The compiler keeps one copy of equal code, under any one of its types; nearly always a RawVec's.
 */
static bool may_serve_other_types(const struct profile *profile, const struct path_step *step,
                                  enum container container)
{
    return profile->locations.items[step->location].identical_code ||
           (container == CONTAINER_BUFFER &&
            !(profile_frame(profile, step->frame)->flags & FRAME_INLINED));
}

/* What these call is the global allocator, whoever wrote it. */
static bool only_gets_room(enum container container)
{
    return container == CONTAINER_ALLOCATOR || container == CONTAINER_BUFFER;
}

/* Its container is CONTAINER_ALLOCATOR if the path does not say. */
static struct method find_type(const struct profile *profile, const struct method *methods,
                               const call_path *path)
{
    struct method type = {.container = CONTAINER_ALLOCATOR};
    size_t at = path->count;
    while (at && !only_gets_room(methods[path->items[at - 1].frame].container))
        at--;
    for (const struct method *inner = &type; at--;) {
        const struct path_step *step = &path->items[at];
        const struct method *outer = &methods[step->frame];
        bool is_same = outer->container == type.container;
        if (serves_an_item(inner, outer) ||
            !(is_same || container_is_built_on(outer->container, type.container)))
            break;
        /* A Vec's helpers outside its own file leave the argument to its buffer. */
        if (!is_same && outer->container != CONTAINER_VEC)
            type.arguments.length = 0;
        type.container = outer->container;
        if (outer->arguments.length && !may_serve_other_types(profile, step, outer->container))
            type.arguments = outer->arguments;
        inner = outer;
    }
    return type;
}

uint32_t *types_find(struct derived *derived, bool keeps_modules)
{
    struct profile *profile = &derived->profile;
    AUTO_TEXT struct text strings = {0}, name = {0};
    text_append(&strings, profile->strings.bytes.items, profile->strings.bytes.count);
    AUTO_FREE struct method *methods = strings.failed ? NULL : find_methods(profile, strings.data);
    AUTO_VECTOR call_path path = {0};
    uint32_t *types = methods ? allocate_zeroed(profile->samples.count, sizeof *types) : NULL;
    for (size_t i = 0; types && i < profile->samples.count && !profile->failed; i++) {
        profile->failed |= !call_path_of_stack(&path, profile, profile->samples.items[i].stack);
        struct method type = find_type(profile, methods, &path);
        if (type.container == CONTAINER_ALLOCATOR)
            continue;
        name.length = 0;
        container_spell(&name, type.container, type.arguments, keeps_modules);
        types[i] = profile_add_string(profile, text_terminated(&name));
        profile->failed |= name.failed;
    }
    return types;
}

struct rooter {
    struct profile *profile;
    const uint32_t *types;
    uint32_t unknown; /* string */
    bool has_type;
};

static bool root_path(void *context, const struct profile_sample *sample, call_path *path)
{
    struct rooter *rooter = context;
    uint32_t type = rooter->types[sample - rooter->profile->samples.items];
    rooter->has_type |= type != 0;
    struct profile_frame root = {.name = type ?: rooter->unknown,
                                 .flags = FRAME_MADE_UP | FRAME_ROOT};
    return call_path_prepend(
        path, (struct path_step){.frame = profile_store_frame(rooter->profile, root)});
}

bool types_root_stacks(struct derived *derived, const uint32_t *types,
                       const struct notifier *notifier)
{
    struct rooter rooter = {.profile = &derived->profile,
                            .types = types,
                            .unknown = profile_add_string(&derived->profile, "[unknown type]")};
    if (!derived_edit_paths(derived, root_path, &rooter))
        return false;
    if (!rooter.has_type)
        notify_warning(notifier, "no stack shows a type; that takes a Rust program's allocations, "
                                 "and debug = \"line-tables-only\" or more in its Cargo profile");
    return true;
}
