#include "symd/resolve/resolver.h"

#include "symd/unwind/table.h"

#include "symd/base/sort.h"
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
    rehearsal_end(&resolver->rehearsal);
    vector_each(image, &resolver->images.all) {
        symd_module_close(image->file);
        unwind_table_close(image->table);
    }
    vector_each(provider, &resolver->providers)
        if (provider->calls->free)
            provider->calls->free(provider->state);
    vector_free(&resolver->providers);
    named_inputs_free(&resolver->named);
    images_free(&resolver->images);
}

void resolver_prepare(struct resolver *resolver)
{
    images_settle(&resolver->images);
    vector_each(provider, &resolver->providers)
        if (provider->calls->prepare)
            provider->calls->prepare(provider->state, resolver);
}

static void name_image(struct resolver *resolver, struct naming *naming)
{
    struct image *image = naming->image;
    vector_each(provider, &resolver->providers)
        if (resolver->profile->failed || provider->calls->name(provider->state, naming))
            break;
    vector_each(provider, &resolver->providers)
        if (provider->calls->explain)
            provider->calls->explain(provider->state, resolver, image);
    resolver->profile->modules.items[image->module].cause = cause_text(image->cause)->code;
    if (resolver->options.keeps_files)
        return;
    /* What was decoded is the larger part of all memory, so one file's goes before the next. */
    if (image->file == resolver->rehearsal.module)
        rehearsal_end(&resolver->rehearsal);
    symd_module_close(image->file);
    image->file = NULL;
    image->has_sought_file = false;
}

/* By module and offset. The kernel comes last, as its symbols may still be being read. */
static bool sort_new_locations(const struct resolver *resolver, keyed_list *sorted)
{
    const struct profile *profile = resolver->profile;
    const struct profile_location *locations = profile->locations.items;
    for (uint32_t id = resolver->named_count; id < profile->locations.count; id++)
        if (locations[id].module != PROFILE_UNKNOWN && !locations[id].frame_count &&
            !vector_push(sorted, {locations[id].offset, id}))
            return false;
    if (!keyed_sort(sorted))
        return false;
    vector_each(entry, sorted) {
        uint64_t is_kernel = profile_is_in_kernel(profile, (uint32_t)entry->value);
        entry->key = is_kernel << 32 | locations[entry->value].module;
    }
    return keyed_sort(sorted);
}

bool resolver_name_new(struct resolver *resolver, struct symd_error *error)
{
    struct profile *profile = resolver->profile;
    AUTO_VECTOR keyed_list sorted = {0};
    profile->failed |= !sort_new_locations(resolver, &sorted);
    resolver->rehearsal.is_cut_short = true;
    for (size_t next = 0, started = 0; next < sorted.count && !profile->failed;) {
        uint64_t key = sorted.items[next].key;
        struct naming naming = {resolver, image_of_module(&resolver->images, (uint32_t)key), {0}};
        for (; next < sorted.count && sorted.items[next].key == key; next++)
            profile->failed |= !vector_push(&naming.unnamed, (uint32_t)sorted.items[next].value);
        char stage[64];
        snprintf(stage, sizeof stage, "resolving module %zu of %zu", ++started,
                 profile->modules.count - 1);
        resolver->options.progress(stage, 0, 0);
        name_image(resolver, &naming);
        vector_free(&naming.unnamed);
    }
    rehearsal_end(&resolver->rehearsal);
    profile_name_unresolved(profile, resolver->named_count);
    resolver->named_count = (uint32_t)profile->locations.count;
    return !profile->failed || fail_memory(error);
}
