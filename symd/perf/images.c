#include "symd/perf/images.h"

#include "symd/perf/pack.h"

void system_name_image(struct system *system, struct image *image, enum image_kind kind,
                       const char *path, const char *symbol)
{
    image->kind = kind;
    image->path = profile_add_string(&system->session->profile, path);
    image->symbol = profile_add_string(&system->session->profile, symbol);
}

/* Mappings that perf found already in place have no generation. */
static bool is_same_file(const struct image *a, const struct image *b)
{
    return a->inode == b->inode &&
           (a->generation == b->generation || !a->generation || !b->generation);
}

/* perf reads build-ids at the end, by path, so they describe only the last file at each path. */
static void note_path(struct system *system, uint32_t index)
{
    struct mapped_image *images = system->images.items;
    if (!images[index].image.inode)
        return;
    uint32_t *latest = id_map_slot(&system->latest_image_by_path, images[index].image.path + 1ULL);
    if (!latest) {
        system_out_of_memory(system);
        return;
    }
    *latest = index;
}

uint32_t system_add_image(struct system *system, const struct image *image, uint64_t base,
                          uint64_t extent, uint64_t time)
{
    uint32_t offset = intern(&system->image_keys, image, sizeof *image);
    uint32_t index = offset / (uint32_t)sizeof *image;
    if (offset == NO_ID || index > system->images.count ||
        (index == system->images.count &&
         !vector_push(&system->images,
                      {.image = *image, .base = base, .first_time = time, .module = NO_ID}))) {
        system_out_of_memory(system);
        return NO_ID;
    }
    system->images.items[index].extent = max_u64(system->images.items[index].extent, extent);
    note_path(system, index);
    return index;
}

static const struct listed_build_id *listed_id(const struct system *system,
                                               const struct image *image)
{
    if (image->build_id.size || image->kind == IMAGE_KERNEL_SYMBOL)
        return NULL;
    return header_find_build_id(system->header,
                                profile_string(&system->session->profile, image->path));
}

/* Images with a build-id are one module across recordings; others are judged by their own. */
static uint32_t add_module(struct system *system, const struct mapped_image *mapped)
{
    struct session *session = system->session;
    struct image key = mapped->image;
    const struct listed_build_id *listed = listed_id(system, &key);
    if (listed)
        key.build_id = listed->id;
    /* What a pack says of a build must not reach the samples of other recordings. */
    const struct pack *pack = pack_of_recording(session, system->recording);
    uint32_t circle = pack ? (uint32_t)pack->first_recording + 1 : 0;
    key.recording = key.build_id.size ? circle : system->recording;
    uint32_t offset = intern(&session->module_keys, &key, sizeof key);
    uint32_t id = offset / (uint32_t)sizeof key + 1;
    if (offset != NO_ID && id < session->modules.count)
        return id;

    struct module module = {.image = key, .first_time = mapped->first_time};
    module.image.recording = system->recording;
    struct profile_module shown = {
        .path = key.path,
        .build_id = profile_add_string(&session->profile, build_id_format(&key.build_id).hex),
        .base = mapped->base,
        .is_kernel = key.kind >= IMAGE_KERNEL && key.kind <= IMAGE_KERNEL_SYMBOL,
    };
    if (offset == NO_ID || profile_add_module(&session->profile, shown) != id ||
        !vector_push(&session->modules, module)) {
        system_out_of_memory(system);
        return PROFILE_UNKNOWN;
    }
    return id;
}

static void finish_module(struct system *system, const struct mapped_image *mapped)
{
    if (mapped->module == NO_ID || mapped->module == PROFILE_UNKNOWN)
        return;
    struct module *module = &system->session->modules.items[mapped->module];
    module->extent = max_u64(module->extent, mapped->extent);
    const struct listed_build_id *listed = listed_id(system, &mapped->image);
    uint32_t latest = id_map_find(&system->latest_image_by_path, mapped->image.path + 1ULL);
    bool was_replaced =
        latest != NO_ID && !is_same_file(&mapped->image, &system->images.items[latest].image);
    module->is_ambiguous |= listed && (listed->is_ambiguous || was_replaced);
}

static uint32_t locate_in_image(struct system *system, uint32_t image, uint64_t offset,
                                bool is_return_address)
{
    if (image == NO_ID || offset == UINT64_MAX)
        return PROFILE_UNKNOWN;
    struct mapped_image *mapped = &system->images.items[image];
    if (unlikely(mapped->module == NO_ID)) {
        mapped->module = add_module(system, mapped);
        if (system->is_finished)
            finish_module(system, mapped);
    }
    struct module *module = &system->session->modules.items[mapped->module];
    enum location_kind kind = is_return_address ? LOCATION_RETURN_ADDRESS : LOCATION_SAMPLED;
    uint32_t *id = id_map_slot(&module->locations[kind], offset + 1);
    if (unlikely(!id)) {
        system_out_of_memory(system);
        return PROFILE_UNKNOWN;
    }
    if (unlikely(*id == NO_ID))
        *id =
            profile_add_location(&system->session->profile,
                                 (struct profile_location){.offset = offset,
                                                           .module = mapped->module,
                                                           .is_return_address = is_return_address});
    return *id;
}

/* perf's mapping of the kernel leaves parts out, and in old recordings it is plainly wrong. */
static uint32_t locate_in_kernel(struct system *system, uint64_t address, bool is_return_address)
{
    if (address < max_u64(min_u64(system->kernel.base, 1ULL << 63), 1 << 16))
        return PROFILE_UNKNOWN;
    if (!system->kernel_image) {
        if (!system->kernel.kind)
            system_name_image(system, &system->kernel, IMAGE_KERNEL, KERNEL_PATH, NULL);
        system->kernel_image = system_add_image(system, &system->kernel, system->kernel.base,
                                                system->kernel_extent, 0) +
                               1;
    }
    return locate_in_image(system, system->kernel_image - 1, address - system->kernel.base,
                           is_return_address);
}

uint32_t system_locate(struct system *system, const struct space *space, unsigned mode,
                       uint64_t address, bool is_return_address)
{
    if (unlikely(mode > PERF_RECORD_MISC_USER)) {
        struct image guest = {0};
        system_name_image(system, &guest, IMAGE_GUEST,
                          mode == PERF_RECORD_MISC_HYPERVISOR ? "[hypervisor]" : "[guest]", NULL);
        return locate_in_image(system, system_add_image(system, &guest, 0, 0, 0), address, false);
    }
    bool is_kernel = mode == PERF_RECORD_MISC_KERNEL;
    const struct mapping *mapping =
        space_find(is_kernel ? system->kernel_space : space, address - is_return_address);
    if (mapping)
        return locate_in_image(system, mapping->image, address - mapping->base, is_return_address);
    return is_kernel ? locate_in_kernel(system, address, is_return_address) : PROFILE_UNKNOWN;
}

const struct build_id *system_kernel_id(const struct system *system)
{
    const struct listed_build_id *listed = listed_id(system, &system->kernel);
    return listed ? &listed->id : &system->kernel.build_id;
}

void system_finish(struct system *system)
{
    vector_each(mapped, &system->images)
        finish_module(system, mapped);
    system->is_finished = true;
    system->kernel.build_id = *system_kernel_id(system);
}
