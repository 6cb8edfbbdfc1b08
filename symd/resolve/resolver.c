#include "symd/resolve/resolver.h"

#include "symd/base/sort.h"
#include "symd/core/module.h"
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

unsigned resolver_threads_at_hand(const struct resolver *resolver)
{
    return parallel_threads_left(resolver->options.symbolizer->options.threads,
                                 resolver->busy_threads);
}

void resolver_prepare(struct resolver *resolver)
{
    images_settle(&resolver->images);
    vector_each(provider, &resolver->providers)
        if (provider->calls->prepare)
            provider->calls->prepare(provider->state, resolver);
}

/* What was decoded is the larger part of all memory, so one file's goes before the next. */
static void close_file(struct resolver *resolver, struct image *image)
{
    if (resolver->options.keeps_files)
        return;
    if (image->file == resolver->rehearsal.module)
        rehearsal_end(&resolver->rehearsal);
    symd_module_close(image->file);
    image->file = NULL;
    image->has_sought_file = false;
}

static void name_image(struct resolver *resolver, struct naming *naming)
{
    struct image *image = naming->image;
    enum cause earlier = image->was_named_early ? image->cause : CAUSE_NONE;
    vector_each(provider, &resolver->providers)
        if (resolver->profile->failed || provider->calls->name(provider->state, naming))
            break;
    image->cause = image->cause ?: earlier;
    vector_each(provider, &resolver->providers)
        if (provider->calls->explain)
            provider->calls->explain(provider->state, resolver, image);
    resolver->profile->modules.items[image->module].cause = cause_text(image->cause)->code;
    image->was_named_early = naming->is_early;
    if (!naming->is_early)
        close_file(resolver, image);
}

/* An observer expects each file once, and a program without a build-id is confirmed by its code. */
static bool may_name_early(const struct resolver *resolver, const struct image *image)
{
    return image->file && image->file->index && !image->named && !resolver->options.observer.file;
}

/* By module and offset. The kernel comes last, as its symbols may still be being read. */
static bool sort_new_locations(const struct resolver *resolver, bool is_early, keyed_list *sorted)
{
    const struct profile *profile = resolver->profile;
    for (uint32_t id = resolver->named_count; id < profile->locations.count; id++) {
        const struct profile_location *location = &profile->locations.items[id];
        if (location->module == PROFILE_UNKNOWN || location->frame_count ||
            (is_early &&
             !may_name_early(resolver, image_of_module(&resolver->images, location->module))))
            continue;
        if (!vector_push(sorted, {location->offset, (uint64_t)location->module << 32 | id}))
            return false;
    }
    if (!keyed_sort(sorted))
        return false;
    vector_each(entry, sorted) {
        uint32_t module = (uint32_t)(entry->value >> 32);
        entry->key = (uint64_t)profile->modules.items[module].is_kernel << 32 | module;
    }
    return keyed_sort(sorted);
}

static void name_images(struct resolver *resolver, bool is_early)
{
    struct profile *profile = resolver->profile;
    AUTO_VECTOR keyed_list sorted = {0};
    profile->failed |= !sort_new_locations(resolver, is_early, &sorted);
    resolver->rehearsal.is_cut_short = true;
    for (size_t next = 0, started = 0; next < sorted.count && !profile->failed;) {
        uint64_t key = sorted.items[next].key;
        struct naming naming = {resolver, image_of_module(&resolver->images, (uint32_t)key),
                                .is_early = is_early};
        for (; next < sorted.count && sorted.items[next].key == key; next++)
            profile->failed |= !vector_push(&naming.unnamed, (uint32_t)sorted.items[next].value);
        char stage[64];
        snprintf(stage, sizeof stage, "resolving module %zu of %zu", ++started,
                 profile->modules.count - 1);
        resolver->options.progress(stage, 0, 0);
        name_image(resolver, &naming);
        vector_free(&naming.unnamed);
    }
}

bool resolver_has_early_work(const struct resolver *resolver)
{
    const size_t worth_a_thread = 1024;
    size_t count = 0;
    vector_each(image, &resolver->images.all)
        count += may_name_early(resolver, image) ? image->locations[LOCATION_SAMPLED].count : 0;
    return count >= worth_a_thread;
}

void resolver_name_early(struct resolver *resolver)
{
    images_settle(&resolver->images);
    name_images(resolver, true);
}

bool resolver_name_new(struct resolver *resolver, struct symd_error *error)
{
    struct profile *profile = resolver->profile;
    name_images(resolver, false);
    rehearsal_end(&resolver->rehearsal);
    vector_each(image, &resolver->images.all)
        if (image->was_named_early)
            close_file(resolver, image);
    profile_name_unresolved(profile, resolver->named_count);
    resolver->named_count = (uint32_t)profile->locations.count;
    return !profile->failed || fail_memory(error);
}
