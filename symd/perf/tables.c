#include "symd/perf/tables.h"

#include "symd/perf/pack_names.h"

#include <symd/cache.h>

static struct elf_file *open_file(struct session *session, const char *path)
{
    struct symd_error error;
    struct elf_file *file = elf_file_open(path, &error);
    session->profile.failed |= !file && error.status == SYMD_ERROR_MEMORY;
    return file;
}

static struct elf_file *find_file(struct session *session, const char *build_id,
                                  enum symd_file_kind kind)
{
    struct symd_error error = {.status = SYMD_OK};
    AUTO_FREE char *path =
        build_id ? symd_cache_find(session->options.symbolizer, build_id, kind, &error) : NULL;
    session->profile.failed |= !path && error.status == SYMD_ERROR_MEMORY;
    return path ? open_file(session, path) : NULL;
}

/* A module that was not opened by a path is named by its build-id. */
static struct elf_file *open_executable(struct session *session,
                                        const struct symd_module_info *info)
{
    bool has_path = !info->build_id || !starts_with(info->build_id, info->name);
    struct elf_file *file = has_path ? open_file(session, info->name) : NULL;
    if (file && (file->holdings & ELF_HOLDS_CODE))
        return file;
    elf_file_close(file);
    return find_file(session, info->build_id, SYMD_FILE_EXECUTABLE);
}

struct unwind_table *perf_table(struct session *session, uint32_t id)
{
    struct module *module = &session->modules.items[id];
    if (!module->has_sought_table) {
        module->has_sought_table = true;
        const struct symd_module *file =
            table_from_pack(session, module) ? NULL : perf_open_module(session, id);
        if (file)
            module->table = unwind_table_open(open_executable(session, symd_module_info(file)));
    }
    return module->table;
}

/* Stripping moves .debug_frame to the debug file, which few modules need for this. */
static void seek_debug_frame(struct session *session, struct module *module)
{
    if (module->has_sought_debug_frame || module->table->debug_frame)
        return;
    module->has_sought_debug_frame = true;
    const struct build_id *id = &module->table->file->build_id;
    AUTO_ELF struct elf_file *file =
        id->size ? find_file(session, build_id_format(id).hex, SYMD_FILE_DEBUGINFO) : NULL;
    if (file)
        unwind_table_add_debug_frame(module->table, file);
}

struct unwind_table *perf_table_at(struct session *session, struct profile_location location,
                                   uint64_t *address)
{
    struct unwind_table *table = perf_table(session, location.module);
    if (!table ||
        !unwind_table_address(table, location.offset - location.is_return_address, address))
        return NULL;
    if (!unwind_table_covers(table, *address))
        seek_debug_frame(session, &session->modules.items[location.module]);
    session->profile.failed |= table->failed;
    return table;
}
