#include "symd/resolve/tables.h"

#include <symd/cache.h>

static struct elf_file *open_file(struct resolver *resolver, const char *path)
{
    struct symd_error error;
    struct elf_file *file = elf_file_open(path, &error);
    resolver->profile->failed |= !file && error.status == SYMD_ERROR_MEMORY;
    return file;
}

static struct elf_file *find_file(struct resolver *resolver, const char *build_id,
                                  enum symd_file_kind kind)
{
    struct symd_error error = {.status = SYMD_OK};
    AUTO_FREE char *path =
        build_id ? symd_cache_find(resolver->options.symbolizer, build_id, kind, &error) : NULL;
    resolver->profile->failed |= !path && error.status == SYMD_ERROR_MEMORY;
    return path ? open_file(resolver, path) : NULL;
}

struct elf_file *open_executable(struct resolver *resolver, const struct symd_module *module)
{
    /* A module that was not opened by a path is named by its build-id. */
    const struct symd_module_info *info = symd_module_info(module);
    bool has_path = !info->build_id || !starts_with(info->build_id, info->name);
    struct elf_file *file = has_path ? open_file(resolver, info->name) : NULL;
    if (file && (file->holdings & ELF_HOLDS_CODE))
        return file;
    elf_file_close(file);
    return find_file(resolver, info->build_id, SYMD_FILE_EXECUTABLE);
}

struct unwind_table *table_of_image(struct resolver *resolver, struct image *image)
{
    if (image->has_sought_table || image->identity.kind == IMAGE_NONE)
        return image->table;
    image->has_sought_table = true;
    vector_each(provider, &resolver->providers)
        if (provider->calls->open_table &&
            provider->calls->open_table(provider->state, resolver, image))
            break;
    return image->table;
}

/* Stripping moves .debug_frame to the debug file, which few modules need for this. */
static void seek_debug_frame(struct resolver *resolver, struct image *image)
{
    if (image->has_sought_debug_frame || image->table->debug_frame)
        return;
    image->has_sought_debug_frame = true;
    const struct build_id *id = &image->table->file->build_id;
    AUTO_ELF struct elf_file *file =
        id->size ? find_file(resolver, build_id_format(id).hex, SYMD_FILE_DEBUGINFO) : NULL;
    if (file)
        unwind_table_add_debug_frame(image->table, file);
}

struct unwind_table *table_at(struct resolver *resolver, struct profile_location location,
                              uint64_t *address)
{
    struct image *image = image_of_module(&resolver->images, location.module);
    struct unwind_table *table = table_of_image(resolver, image);
    if (!table ||
        !unwind_table_address(table, location.offset - location.is_return_address, address))
        return NULL;
    if (!unwind_table_covers(table, *address))
        seek_debug_frame(resolver, image);
    resolver->profile->failed |= table->failed;
    return table;
}
