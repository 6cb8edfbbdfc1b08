#include "symd/view/module_names.h"

#include "symd/base/text.h"

enum {
    MOST_PARTS = 6, /* of a path, before it is shown whole */
    SHARED = NO_ID - 1,
};

static const char *last_parts(const char *path, unsigned count)
{
    const char *start = path + strlen(path);
    while (start > path && (start[-1] != '/' || --count))
        start--;
    return start == path + 1 && *path == '/' && count ? path : start;
}

/* Notes that `name` stands for `thing`, or is SHARED by several. */
static bool claim(struct id_map *owners, uint32_t name, uint32_t thing)
{
    uint32_t *owner = id_map_slot(owners, name + UINT64_C(1));
    if (owner)
        *owner = *owner == NO_ID || *owner == thing ? thing : SHARED;
    return owner != NULL;
}

static bool is_shared(const struct id_map *owners, uint32_t name)
{
    return id_map_find(owners, name + UINT64_C(1)) == SHARED;
}

static uint32_t add_name(struct profile *profile, const char *name, const char *build_id)
{
    AUTO_TEXT struct text copy = {0}; /* both may point into the profile */
    text_string(&copy, name);
    if (*build_id)
        text_format(&copy, " (%.8s)", build_id);
    uint32_t id = profile_add_string(profile, text_terminated(&copy));
    profile->failed |= copy.failed;
    return id;
}

/* Gives this many parts of its path to each module whose name is not yet its own. */
static void lengthen(struct profile *profile, uint32_t *names, struct id_map *paths, unsigned parts)
{
    struct id_map longer = {0};
    for (uint32_t id = 0; id < profile->modules.count; id++) {
        if (parts > 1 && !is_shared(paths, names[id]))
            continue;
        const char *path = profile_module_path(profile, id);
        names[id] = add_name(profile, parts > MOST_PARTS ? path : last_parts(path, parts), "");
        profile->failed |= !claim(&longer, names[id], profile->modules.items[id].path);
    }
    id_map_free(paths);
    *paths = longer;
}

uint32_t *name_modules(struct profile *profile)
{
    uint32_t *names = calloc(profile->modules.count, sizeof *names);
    CLEANUP(id_map_free) struct id_map paths = {0};
    CLEANUP(id_map_free) struct id_map builds = {0};
    if (!names)
        return NULL;
    for (unsigned parts = 1; parts <= MOST_PARTS + 1; parts++)
        lengthen(profile, names, &paths, parts);
    vector_each(module, &profile->modules)
        if (module->build_id)
            profile->failed |= !claim(&builds, module->path, module->build_id);
    for (uint32_t id = 0; id < profile->modules.count; id++) {
        const struct profile_module *module = &profile->modules.items[id];
        if (is_shared(&builds, module->path))
            names[id] = add_name(profile, profile_string(profile, names[id]),
                                 profile_string(profile, module->build_id));
    }
    if (!profile->failed)
        return names;
    free(names);
    return NULL;
}
