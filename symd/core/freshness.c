/* What a program that keeps modules open for long needs to know: when to close one. */
#include "symd/core/freshness.h"

#include "symd/core/module.h"

static bool is_unchanged(const struct elf_file *file)
{
    return !file || !file->stamp.inode || file_has_stamp(file->path, &file->stamp);
}

bool symd_module_is_current(const struct symd_module *module)
{
    /* The cache never writes to a file in place, so any change shows in the folder. */
    bool is_current =
        is_unchanged(module->files.named) &&
        (!module->cache_entry || file_has_stamp(module->cache_entry, &module->cache_entry_stamp));
    if (once_is_done(&module->located))
        vector_each(file, &module->files.owned)
            is_current = is_current && is_unchanged(*file);
    return is_current;
}

static bool is_overwritten(const struct elf_file *file)
{
    if (!file || !file->stamp.inode)
        return false;
    struct file_stamp then = file->stamp, now = file_stamp_of_path(file->path);
    return now.device == then.device && now.inode == then.inode &&
           (now.size != then.size || now.modified != then.modified);
}

const char *module_overwritten_file(const struct symd_module *module)
{
    if (is_overwritten(module->files.named))
        return module->files.named->path;
    if (once_is_done(&module->located))
        vector_each(file, &module->files.owned)
            if (is_overwritten(*file))
                return (*file)->path;
    return NULL;
}

static uint64_t decoder_memory(struct decoder *decoder)
{
    uint64_t size = decoder->dwarf ? dwarf_reader_memory(decoder->dwarf) : 0;
    if (once_is_done(&decoder->symbols_read))
        size += vector_bytes(&decoder->symbols.symbols) + arena_size(&decoder->symbols.names);
    return size;
}

static uint64_t locked_arena_size(pthread_mutex_t *lock, const struct arena *arena)
{
    HOLD_LOCK(lock);
    return arena_size(arena);
}

uint64_t symd_module_memory(struct symd_module *module)
{
    uint64_t size = sizeof *module + elf_file_memory(module->files.named);
    if (module->index)
        size += module->index->image.size;
    if (once_is_done(&module->located))
        vector_each(file, &module->files.owned)
            size += elf_file_memory(*file);
    if (once_is_done(&module->decoder_opened) && module->decoder)
        size += decoder_memory(module->decoder);
    for (size_t i = 0; i < COUNT_OF(module->names); i++)
        size += pool_size(&module->names[i].pool);
    for (size_t i = 0; i < COUNT_OF(module->symbol_names); i++)
        size += locked_arena_size(&module->symbol_names[i].lock, &module->symbol_names[i].arena);
    return size;
}
