#include "symd/resolve/resolver.h"

#include "symd/unwind/table.h"

#include <stdio.h>

static void expect_image(void *context, const struct image *image)
{
    struct resolver *resolver = context;
    vector_each(provider, &resolver->providers)
        if (provider->calls->expect)
            provider->calls->expect(provider->state, resolver, image);
}

static void ignore_progress(const char *stage, uint64_t done, uint64_t total)
{
    (void)stage, (void)done, (void)total;
}

bool resolver_init(struct resolver *resolver, struct profile *profile,
                   const struct resolver_options *options, const struct provider *providers,
                   size_t count)
{
    *resolver = (struct resolver){.options = *options, .profile = profile};
    resolver->options.progress = options->progress ?: ignore_progress;
    bool has_room = images_init(&resolver->images, profile);
    resolver->images.first_used = expect_image;
    resolver->images.context = resolver;
    for (size_t i = 0; i < count; i++)
        has_room = has_room && vector_push(&resolver->providers, providers[i]);
    return has_room;
}

void resolver_free(struct resolver *resolver)
{
    vector_each(image, &resolver->images.all) {
        symd_module_close(image->file);
        unwind_table_close(image->table);
    }
    vector_each(provider, &resolver->providers)
        if (provider->calls->free)
            provider->calls->free(provider->state);
    vector_free(&resolver->providers);
    images_free(&resolver->images);
}

void resolver_prepare(struct resolver *resolver)
{
    images_settle(&resolver->images);
    vector_each(provider, &resolver->providers)
        if (provider->calls->prepare)
            provider->calls->prepare(provider->state, resolver);
}

static bool list_locations(struct naming *naming)
{
    const struct id_map *maps = naming->image->locations;
    for (size_t i = 0; i < LOCATION_KINDS; i++)
        for (size_t slot = 0; slot < maps[i].capacity; slot++)
            if (maps[i].slots[slot].key && !vector_push(&naming->unnamed, maps[i].slots[slot].id))
                return false;
    vector_each(id, &naming->image->adopted)
        if (!vector_push(&naming->unnamed, *id))
            return false;
    return true;
}

static void name_image(struct resolver *resolver, struct image *image)
{
    struct naming naming = {.resolver = resolver, .image = image};
    resolver->profile->failed |= !list_locations(&naming);
    vector_each(provider, &resolver->providers)
        if (resolver->profile->failed || !naming.unnamed.count ||
            provider->calls->name(provider->state, &naming))
            break;
    vector_each(provider, &resolver->providers)
        if (provider->calls->explain)
            provider->calls->explain(provider->state, resolver, image);
    vector_free(&naming.unnamed);
    /* What was decoded is the larger part of all memory, so one file's goes before the next. */
    symd_module_close(image->file);
    image->file = NULL;
    image->has_sought_file = false;
}

bool resolver_name_all(struct resolver *resolver, struct symd_error *error)
{
    struct profile *profile = resolver->profile;
    images_settle(&resolver->images);
    size_t started = 0;
    /* The kernel comes last, since another thread may still be reading its symbols. */
    for (int is_kernel = false; is_kernel <= true; is_kernel++) {
        for (uint32_t id = 1; id < profile->modules.count && !profile->failed; id++) {
            struct image *image = image_of_module(&resolver->images, id);
            if (profile->modules.items[id].is_kernel != is_kernel || !image_is_in_use(image))
                continue;
            char stage[64];
            snprintf(stage, sizeof stage, "resolving module %zu of %zu", ++started,
                     profile->modules.count - 1);
            resolver->options.progress(stage, 0, 0);
            name_image(resolver, image);
        }
    }
    profile_name_unresolved(profile);
    return !profile->failed || fail_memory(error);
}
