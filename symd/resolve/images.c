#include "symd/resolve/images.h"

#include <fnmatch.h>

static uint32_t out_of_memory(struct images *images)
{
    images->profile->failed = true;
    return NO_ID;
}

bool images_init(struct images *images, struct profile *profile)
{
    *images = (struct images){.profile = profile};
    profile->modules.items[PROFILE_UNKNOWN].cause = cause_text(CAUSE_NO_MAPPING)->code;
    return vector_push(&images->all, {.path = "[unknown]", .cause = CAUSE_NO_MAPPING});
}

static void forget_locations(struct image *image)
{
    for (size_t i = 0; i < LOCATION_KINDS; i++)
        id_map_free(&image->locations[i]);
}

void images_free(struct images *images)
{
    vector_each(image, &images->all)
        forget_locations(image);
    vector_free(&images->all);
    space_pool_free(&images->spaces);
    interner_free(&images->identities);
    interner_free(&images->builds);
    vector_free(&images->first_of_build);
    vector_free(&images->image_of_mapping);
    arena_free(&images->paths);
}

void identity_name(struct identity *identity, struct profile *profile, enum image_kind kind,
                   const char *path, const char *symbol)
{
    identity->kind = (uint16_t)kind;
    identity->path = profile_add_string(profile, path);
    identity->symbol = profile_add_string(profile, symbol);
}

uint32_t images_add(struct images *images, struct identity identity, uint64_t base, uint64_t extent,
                    uint64_t time)
{
    identity.recording = (uint32_t)images->profile->recordings.count - 1;
    uint32_t offset = intern(&images->identities, &identity, sizeof identity);
    uint32_t id = offset / (uint32_t)sizeof identity + 1;
    if (offset == NO_ID || id > images->all.count)
        return out_of_memory(images);
    if (id == images->all.count) {
        /* A copy, since the profile's strings move as names are added. */
        const char *parts[] = {profile_string(images->profile, identity.path), NULL};
        struct image image = {.identity = identity,
                              .path = arena_join(&images->paths, parts),
                              .base = base,
                              .lowest_offset = UINT64_MAX,
                              .first_time = time,
                              .last_mapping = NO_ID,
                              .served_by = NO_ID,
                              .module = NO_ID};
        if (!image.path || !vector_push(&images->all, image))
            return out_of_memory(images);
    }
    images->all.items[id].extent = max_u64(images->all.items[id].extent, extent);
    return id;
}

uint32_t images_map(struct images *images, struct space **space, struct identity identity,
                    struct profile_mapping where, uint64_t base)
{
    struct mapping mapping = {where.start, where.end, base, NO_ID};
    if (identity.kind != IMAGE_NONE) {
        mapping.image = images_add(images, identity, base, where.end - base, where.time);
        where.path = identity.path;
        if (mapping.image == NO_ID || !vector_reserve(&images->image_of_mapping, 1) ||
            !vector_push(&images->profile->mappings, where))
            return out_of_memory(images);
        images->image_of_mapping.items[images->image_of_mapping.count++] = mapping.image;
        struct image *image = &images->all.items[mapping.image];
        image->lowest_offset = min_u64(image->lowest_offset, where.start - base);
        image->pid = image->last_mapping == NO_ID ? where.pid : image->pid;
        image->last_mapping = (uint32_t)images->profile->mappings.count - 1;
    }
    return space_map(&images->spaces, space, mapping) ? mapping.image : out_of_memory(images);
}

/* A build-id says which code it is. What a pack says of a build stays with its own recordings. */
static uint32_t first_of_build(struct images *images, uint32_t id)
{
    const struct image *image = &images->all.items[id];
    if (!image->identity.build_id.size)
        return id;
    struct identity key = image->identity;
    key.recording = image_recording(images, image)->pack;
    if (key.kind == IMAGE_FILE) /* a tool may have moved its segments between two recordings */
        key.base = image->lowest_offset;
    uint32_t offset = intern(&images->builds, &key, sizeof key);
    size_t index = offset / sizeof key;
    if (index == images->first_of_build.count && !vector_push(&images->first_of_build, id))
        out_of_memory(images);
    return index < images->first_of_build.count ? images->first_of_build.items[index] : id;
}

static void pass_on_evidence(struct images *images, const struct image *image)
{
    struct image *first = &images->all.items[image->served_by];
    first->lowest_offset = min_u64(first->lowest_offset, image->lowest_offset);
    first->extent = max_u64(first->extent, image->extent);
    first->is_ambiguous |= image->is_ambiguous;
}

static void add_module(struct images *images, uint32_t id)
{
    struct image *image = &images->all.items[id];
    const struct identity *identity = &image->identity;
    struct profile_module module = {
        .path = identity->path,
        .build_id = profile_add_string(images->profile, build_id_format(&identity->build_id).hex),
        .base = image->base,
        .image = id,
        .is_kernel = identity->kind >= IMAGE_KERNEL && identity->kind <= IMAGE_KERNEL_SYMBOL,
    };
    image->module = profile_add_module(images->profile, module);
    if (images->first_used)
        images->first_used(images->context, image);
}

struct image *images_server(struct images *images, uint32_t id)
{
    struct image *image = &images->all.items[id];
    if (image->served_by == NO_ID) {
        image->served_by = first_of_build(images, id);
        pass_on_evidence(images, image);
    }
    return &images->all.items[image->served_by];
}

static struct image *put_to_use(struct images *images, uint32_t id)
{
    struct image *first = images_server(images, id);
    if (!image_is_in_use(first))
        add_module(images, images->all.items[id].served_by);
    return first;
}

uint32_t images_add_named_location(struct images *images, uint32_t id, uint64_t offset)
{
    uint32_t module = id == NO_ID ? PROFILE_UNKNOWN : put_to_use(images, id)->module;
    return profile_add_location(images->profile,
                                (struct profile_location){.offset = offset, .module = module});
}

uint32_t images_locate_offset(struct images *images, uint32_t id, uint64_t offset,
                              enum location_kind kind)
{
    if (id == NO_ID || offset == UINT64_MAX)
        return PROFILE_UNKNOWN;
    struct image *image = put_to_use(images, id);
    uint32_t *location = id_map_slot(&image->locations[kind], offset + 1);
    if (unlikely(!location)) {
        out_of_memory(images);
        return PROFILE_UNKNOWN;
    }
    if (unlikely(*location == NO_ID))
        *location = profile_add_location(
            images->profile,
            (struct profile_location){.offset = offset,
                                      .module = image->module,
                                      .is_return_address = kind == LOCATION_RETURN_ADDRESS,
                                      .is_inferred = kind == LOCATION_INFERRED});
    return *location;
}

uint32_t images_locate(struct images *images, const struct space *space, uint64_t address,
                       bool is_return_address)
{
    const struct mapping *mapping = space_find(space, address - is_return_address);
    return mapping ? images_locate_offset(images, mapping->image, address - mapping->base,
                                          is_return_address ? LOCATION_RETURN_ADDRESS
                                                            : LOCATION_SAMPLED)
                   : PROFILE_UNKNOWN;
}

void images_unite(struct images *images, uint32_t first_id, uint32_t twin_id)
{
    struct image *twin = &images->all.items[twin_id];
    images->all.items[first_id].served_by = twin->served_by = first_id;
    if (!image_is_in_use(twin))
        return;
    uint32_t module = put_to_use(images, first_id)->module;
    for (const struct id_map *map = twin->locations; map < twin->locations + LOCATION_KINDS; map++)
        for (size_t i = 0; i < map->capacity; i++)
            if (map->slots[i].key)
                images->profile->locations.items[map->slots[i].id].module = module;
    forget_locations(twin);
    twin->module = NO_ID;
}

void images_settle(struct images *images)
{
    struct profile *profile = images->profile;
    vector_each(image, &images->all)
        if (image->served_by != NO_ID)
            pass_on_evidence(images, image);
    for (size_t i = 0; i < images->image_of_mapping.count; i++) {
        const struct image *image = &images->all.items[images->image_of_mapping.items[i]];
        uint32_t module =
            image->served_by == NO_ID ? NO_ID : images->all.items[image->served_by].module;
        struct profile_mapping *mapping = &profile->mappings.items[i];
        mapping->module = module == NO_ID ? PROFILE_UNKNOWN : module;
        mapping->build_id =
            image->identity.build_id.size
                ? profile_add_string(profile, build_id_format(&image->identity.build_id).hex)
                : 0;
    }
}

bool image_is_injected(const struct image *image)
{
    return fnmatch("*jitted-[0-9]*-[0-9]*.so", image->path, 0) == 0;
}
