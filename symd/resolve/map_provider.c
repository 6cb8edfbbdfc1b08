#include "symd/resolve/map_provider.h"

#include "symd/base/file.h"
#include "symd/resolve/evidence.h"
#include "symd/resolve/naming.h"
#include "symd/resolve/opening.h"

static enum cause load_map(const given_maps *maps, struct resolver *resolver,
                           const struct image *image, struct text *text)
{
    vector_each(map, maps) {
        if (strcmp(map->name, path_base_name(image->path)) == 0) {
            text_append(text, map->contents.data, map->contents.length);
            return CAUSE_NONE;
        }
    }
    enum cause cause = resolver->options.trust_paths
                           ? CAUSE_NONE
                           : judge_perf_map(image_recording(&resolver->images, image), image);
    AUTO_FREE char *path = string_format("%s%s", trusted_root(resolver), image->path);
    return cause || (path && load_symbol_text(resolver, text, path)) ? cause : CAUSE_JIT_NO_MAP;
}

static bool name(void *state, struct naming *naming)
{
    struct image *image = naming->image;
    if (image->identity.kind != IMAGE_JIT)
        return false;
    AUTO_SYMBOL_LIST struct symbol_list list = {0};
    image->cause = load_map(state, naming->resolver, image, &list.text);
    if (image->cause)
        return true;
    naming->resolver->profile->failed |= list.text.failed || !symbol_list_parse_perf_map(&list);
    name_from_list(naming, &list, 0, "");
    if (naming->unnamed.count)
        image->cause = CAUSE_JIT_NOT_IN_MAP;
    return true;
}

static void free_state(void *state)
{
    given_maps *maps = state;
    vector_each(map, maps) {
        free(map->name);
        text_free(&map->contents);
    }
    vector_free(maps);
}

const struct provider_calls map_provider_calls = {.name = name, .free = free_state};
