/* symd/space.h: a resolver that is fed by a caller outside, a few stacks at a time. */
#include "symd/base/file.h"
#include "symd/catalog/stacks.h"
#include "symd/core/symbolizer.h"
#include "symd/formats/maps/maps.h"
#include "symd/resolve/naming.h"
#include "symd/resolve/opening.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <symd/module.h>
#include <symd/space.h>
#include <sys/stat.h>
#include <unistd.h>

struct symd_space {
    struct profile profile;
    struct resolver resolver;
    struct symd_stacks stacks;
    struct space *mapped;
    struct id_map descriptors; /* by image: of the files of live processes */
    size_t settled_count;      /* of mappings and modules, when they were last matched */
    id_vector stack;
};

/* A list of mappings has no build-ids, so the inode is all the evidence that there is. */
static struct symd_module *open_listed(struct symd_space *space, struct image *image)
{
    struct resolver *resolver = &space->resolver;
    uint32_t descriptor = id_map_find(&space->descriptors, image->served_by);
    struct symd_error error;
    struct stat status;
    image->cause = CAUSE_UNREADABLE;
    if (descriptor != NO_ID)
        return symd_module_open_descriptor(resolver->options.symbolizer, (int)descriptor,
                                           image->path, &error);
    image->cause = CAUSE_NO_ID_CHANGED;
    bool is_other_file = image->identity.inode && stat(image->path, &status) == 0 &&
                         (image->is_ambiguous || status.st_ino != image->identity.inode);
    return is_other_file && !resolver->options.trust_paths ? NULL : open_at_path(resolver, image);
}

static bool name_image(void *state, struct naming *naming)
{
    struct image *image = naming->image;
    if (image->identity.kind != IMAGE_FILE) {
        image->cause = image->identity.kind == IMAGE_JIT ? CAUSE_JIT_NO_MAP : CAUSE_VDSO_STRIPPED;
        return true;
    }
    if (!image->has_sought_file)
        image->file = image->identity.build_id.size
                          ? open_build(naming->resolver, image, (const char *[]){image->path, NULL})
                          : open_listed(state, image);
    image->has_sought_file = true;
    if (image->file)
        name_from_file(naming, image->file, (struct placement){.is_file_offset = true});
    return true;
}

static const struct provider_calls provider_calls = {.name = name_image};

struct symd_space *symd_space_new(struct symd_symbolizer *symbolizer,
                                  const struct symd_space_options *options,
                                  struct symd_error *error)
{
    struct symd_space_options chosen;
    if (!TAKE_OPTIONS(struct symd_space_options, trust_paths, &chosen, options, error))
        return NULL;
    struct resolver_options settings = {
        .symbolizer = symbolizer,
        .names = chosen.names,
        .trust_paths = chosen.trust_paths,
        .wants_symbol_offsets = true,
        .wants_columns = true,
        .keeps_files = true,
        .notifier = NOTIFIER_OF(&symbolizer->options),
    };
    struct symd_space *space = calloc(1, sizeof *space);
    if (space && profile_init(&space->profile) && vector_push(&space->profile.recordings, {0}) &&
        resolver_init(&space->resolver, &space->profile, &settings,
                      &(struct provider){&provider_calls, space}, 1)) {
        space->stacks.profile = &space->profile;
        return space;
    }
    symd_space_free(space);
    (void)fail_memory(error);
    return NULL;
}

void symd_space_free(struct symd_space *space)
{
    if (!space)
        return;
    for (size_t i = 0; i < space->descriptors.capacity; i++)
        if (space->descriptors.slots[i].key)
            close_descriptor(&(int){(int)space->descriptors.slots[i].id});
    id_map_free(&space->descriptors);
    stacks_free(&space->stacks);
    resolver_free(&space->resolver);
    profile_free(&space->profile);
    vector_free(&space->stack);
    free(space);
}

/* Returns the image, or NO_ID. */
static uint32_t map_range(struct symd_space *space, struct identity identity, uint64_t start,
                          uint64_t end, uint64_t offset)
{
    struct profile_mapping where = {.start = start, .end = end, .offset = offset, .pid = -1};
    return images_map(&space->resolver.images, &space->mapped, identity, where, start - offset);
}

bool symd_space_add(struct symd_space *space, const struct symd_space_mapping *mapping,
                    struct symd_error *error)
{
    struct symd_space_mapping given;
    if (!TAKE_OPTIONS(struct symd_space_mapping, offset, &given, mapping, error))
        return false;
    struct identity identity = {.build_id = build_id_parse(given.build_id ?: "")};
    if (given.build_id && !identity.build_id.size)
        return fail(error, SYMD_ERROR_ARGUMENT, "'%s' is not a build-id in hexadecimal",
                    given.build_id);
    if ((!given.path && !given.build_id) || given.start >= given.end)
        return fail(error, SYMD_ERROR_ARGUMENT,
                    "a mapping needs a path or a build-id, and an end above its start");
    identity_name(&identity, &space->profile, IMAGE_FILE, given.path ?: given.build_id, NULL);
    map_range(space, identity, given.start, given.end, given.offset);
    return !space->profile.failed || fail_memory(error);
}

static uint32_t add_entry(struct symd_space *space, const struct maps_entry *entry)
{
    struct identity identity = {.device = (uint64_t)entry->device_major << 32 | entry->device_minor,
                                .inode = entry->inode};
    enum image_kind kind = strcmp(entry->path, "[vdso]") == 0 ? IMAGE_VDSO
                           : *entry->path == '/'              ? IMAGE_FILE
                                                              : IMAGE_JIT;
    identity_name(&identity, &space->profile, entry->is_executable ? kind : IMAGE_NONE,
                  *entry->path ? entry->path : "[anon]", NULL);
    uint64_t offset = kind == IMAGE_JIT ? entry->start : entry->offset;
    uint32_t image = map_range(space, identity, entry->start, entry->end, offset);
    if (image != NO_ID)
        space->resolver.images.all.items[image].is_ambiguous = entry->is_deleted;
    return kind == IMAGE_FILE ? image : NO_ID;
}

/* The first needs a privilege; the others may lead to a later file, so the inode must agree. */
static int open_mapped_file(const char *folder, const struct maps_entry *entry)
{
    AUTO_FREE char *exact =
        string_format("%s/map_files/%" PRIx64 "-%" PRIx64, folder, entry->start, entry->end);
    AUTO_FREE char *under_root = string_format("%s/root%s", folder, entry->path);
    AUTO_FREE char *program = string_format("%s/exe", folder);
    const char *const paths[] = {exact, under_root, program};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct stat status;
        int descriptor = paths[i] ? file_open_regular(paths[i], NULL) : -1;
        if (descriptor >= 0 &&
            (i == 0 || (fstat(descriptor, &status) == 0 && status.st_ino == entry->inode)))
            return descriptor;
        close_descriptor(&descriptor);
    }
    return -1;
}

/* `folder` is the process's in /proc, or NULL for one that is gone. */
static bool add_maps(struct symd_space *space, struct bytes text, const char *folder,
                     struct symd_error *error)
{
    CLEANUP(maps_free) struct maps maps = {0};
    if (!maps_parse(&maps, text))
        return fail_memory(error);
    if (!maps.entries.count)
        return fail(error, SYMD_ERROR_FORMAT, "%s: has no line of the form of /proc/PID/maps",
                    folder ?: "the list of mappings");
    vector_each(entry, &maps.entries) {
        uint32_t image = add_entry(space, entry);
        if (image == NO_ID || !folder)
            continue;
        uint32_t *descriptor = id_map_slot(&space->descriptors, image);
        space->profile.failed |= !descriptor;
        if (descriptor && *descriptor == NO_ID)
            *descriptor = (uint32_t)open_mapped_file(folder, entry);
    }
    return !space->profile.failed || fail_memory(error);
}

bool symd_space_add_maps(struct symd_space *space, const char *text, size_t size,
                         struct symd_error *error)
{
    return add_maps(space, (struct bytes){(const uint8_t *)text, size}, NULL, error);
}

bool symd_space_add_process(struct symd_space *space, int32_t pid, struct symd_error *error)
{
    char folder[32] = "/proc/self", path[48];
    if (pid)
        snprintf(folder, sizeof folder, "/proc/%" PRId32, pid);
    snprintf(path, sizeof path, "%s/maps", folder);
    AUTO_TEXT struct text text = {0};
    return symbol_text_load(&text, path, error) &&
           add_maps(space, (struct bytes){(const uint8_t *)text.data, text.length}, folder, error);
}

static uint32_t add_stack(struct symd_space *space, const uint64_t *addresses, uint32_t depth,
                          unsigned flags)
{
    space->stack.count = 0;
    for (uint32_t i = 0; i < depth; i++) {
        bool is_return_address =
            (flags & SYMD_STACK_ALL_RETURN_ADDRESSES) || (i && !(flags & SYMD_STACK_ALL_EXACT));
        uint32_t location =
            images_locate(&space->resolver.images, space->mapped, addresses[i], is_return_address);
        space->profile.failed |= !vector_push(&space->stack, location);
    }
    return space->profile.failed
               ? SYMD_NONE
               : stacks_add(&space->stacks,
                            profile_add_stack(&space->profile, id_list_of(&space->stack)));
}

bool symd_space_symbolize(struct symd_space *space, const uint64_t *addresses,
                          const uint32_t *depths, size_t count, unsigned flags, uint32_t *ids,
                          struct symd_error *error)
{
    if (flags > SYMD_STACK_ALL_EXACT)
        return fail(error, SYMD_ERROR_ARGUMENT, "the flags %#x are unknown or contradict", flags);
    for (size_t i = 0; i < count; i++)
        if (!depths[i])
            return fail(error, SYMD_ERROR_ARGUMENT, "stack %zu has no addresses", i);
    for (size_t i = 0; i < count; addresses += depths[i++])
        ids[i] = add_stack(space, addresses, depths[i], flags);

    size_t settled_count = space->profile.mappings.count + space->profile.modules.count;
    if (settled_count != space->settled_count)
        images_settle(&space->resolver.images);
    space->settled_count = settled_count;
    space->stacks.failed |= !resolver_name_new(&space->resolver, error);
    return stacks_update(&space->stacks) || fail_memory(error);
}

const struct symd_stacks *symd_space_stacks(const struct symd_space *space)
{
    return &space->stacks;
}
