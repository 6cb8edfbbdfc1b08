#include "symd/resolve/map_provider.h"

#include "symd/base/file.h"
#include "symd/resolve/evidence.h"
#include "symd/resolve/naming.h"
#include "symd/resolve/opening.h"

static void parse_maps(void *state, struct resolver *resolver)
{
    given_maps *maps = state;
    vector_each(map, maps)
        resolver->profile->failed |= !symbol_list_parse_perf_map(&map->list);
}

static size_t count_covered(const struct naming *naming, const struct symbol_list *list)
{
    size_t count = 0;
    vector_each(id, &naming->unnamed)
        count += symbol_list_at(list, offset_to_name(naming, *id)) != NULL;
    return count;
}

static bool is_of_recorded_process(const struct resolver *resolver, const struct given_map *map)
{
    vector_each(image, &resolver->images.all)
        if (image->identity.kind == IMAGE_JIT &&
            strcmp(map->name, path_base_name(image->path)) == 0)
            return true;
    return false;
}

/* Processes lay out their memory at random, so another's map lies elsewhere. */
static bool lies_in_process(const struct naming *naming, const struct symbol_list *list)
{
    const struct image *image = naming->image;
    size_t inside = 0;
    vector_each(symbol, &list->symbols)
        inside += symbol->address >= image->lowest_offset && symbol->address < image->extent;
    return inside * 2 > list->symbols.count;
}

/* Several containers may each have written a perf-1.map, so even a name may not be enough. */
static struct given_map *choose_given(given_maps *maps, const struct naming *naming, bool by_name)
{
    struct given_map *best = NULL, *rival = NULL;
    size_t most = 0;
    vector_each(map, maps) {
        if (by_name != (strcmp(map->name, path_base_name(naming->image->path)) == 0))
            continue;
        size_t count = count_covered(naming, &map->list);
        if ((best && count < most) ||
            (!by_name && (!count || is_of_recorded_process(naming->resolver, map) ||
                          !lies_in_process(naming, &map->list))))
            continue;
        rival = best && count == most ? map : NULL;
        best = rival ? best : map;
        most = count;
    }
    if (!rival || by_name)
        return best;
    for (size_t i = 0; i < 2; i++)
        named_inputs_object(&naming->resolver->named, (i ? rival : best)->named,
                            "another map fits process %d as well; rename the right one to %s",
                            naming->image->pid, path_base_name(naming->image->path));
    return NULL;
}

static bool name_from_given(given_maps *maps, struct naming *naming, bool by_name)
{
    const struct given_map *map = choose_given(maps, naming, by_name);
    if (!map)
        return false;
    if (!by_name)
        resolver_warn(naming->resolver, "%s: taken to be the map of process %d, by its addresses",
                      map->name, naming->image->pid);
    named_inputs_use(&naming->resolver->named, map->named);
    name_from_list(naming, &map->list, 0, "");
    return true;
}

static enum cause name_from_path(struct naming *naming, const char *root, const char *place)
{
    struct resolver *resolver = naming->resolver;
    const struct image *image = naming->image;
    AUTO_SYMBOL_LIST struct symbol_list list = {0};
    AUTO_FREE char *path = string_format("%s%s", root, place);
    enum cause cause =
        resolver->options.trust_paths || !path
            ? CAUSE_NONE
            : judge_jit_file(image_recording(&resolver->images, image), path, image->first_time);
    if (cause || !path || !load_symbol_text(resolver, &list.text, path))
        return cause ?: CAUSE_JIT_NO_MAP;
    resolver->profile->failed |= !symbol_list_parse_perf_map(&list);
    name_from_list(naming, &list, 0, "");
    return CAUSE_NONE;
}

/* A process that still runs tells its own number, and has its own /tmp. */
static bool name_through_process(struct naming *naming)
{
    const struct image *image = naming->image;
    AUTO_TEXT struct text status = {0};
    AUTO_FREE char *path = string_format("/proc/%d/status", image->pid);
    if (!path || !may_be_of_this_host(image_recording(&naming->resolver->images, image)) ||
        !load_symbol_text(naming->resolver, &status, path) || !text_terminated(&status))
        return false;
    char *line = strstr(status.data, "\nNSpid:\t");
    if (!line)
        return false;
    line[1 + strcspn(line + 1, "\n")] = '\0';
    AUTO_FREE char *map =
        string_format("/proc/%d/root/tmp/perf-%s.map", image->pid, strrchr(line, '\t') + 1);
    return map && !name_from_path(naming, "", map);
}

static bool name(void *state, struct naming *naming)
{
    struct image *image = naming->image;
    if (image->identity.kind != IMAGE_JIT)
        return false;
    enum cause cause = CAUSE_NONE;
    if (!name_from_given(state, naming, true) && !name_from_given(state, naming, false))
        cause = name_from_path(naming, trusted_root(naming->resolver), image->path);
    if (cause && !name_through_process(naming))
        image->cause = cause == CAUSE_JIT_NO_MAP && image->covers_file ? CAUSE_REMAPPED : cause;
    else if (naming->unnamed.count)
        image->cause = CAUSE_JIT_NOT_IN_MAP;
    return true;
}

static void free_state(void *state)
{
    given_maps *maps = state;
    vector_each(map, maps) {
        free(map->name);
        symbol_list_free(&map->list);
    }
    vector_free(maps);
}

const struct provider_calls map_provider_calls = {
    .prepare = parse_maps, .name = name, .free = free_state};
