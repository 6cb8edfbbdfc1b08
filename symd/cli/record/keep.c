#include "symd/cli/record/keep.h"

#include "cache/collect.h"
#include "symd/base/size.h"
#include "symd/cli/common/console.h"
#include "symd/core/symbolizer.h"
#include "symd/doctor/binary.h"

#include <symd/cache.h>

/* None unless it is an ELF file. */
static struct build_id build_id_at(const char *path)
{
    struct symd_error error;
    AUTO_ELF struct elf_file *file = elf_file_open(path, &error);
    return file ? file->build_id : (struct build_id){0};
}

static bool lacks_build_id(const char *path)
{
    struct symd_error error;
    AUTO_ELF struct elf_file *file = elf_file_open(path, &error);
    return file && !file->build_id.size;
}

static bool store(struct symd_symbolizer *symbolizer, const path_list *paths,
                  struct symd_error *error)
{
    struct symd_cache_add_options options = {
        .size = sizeof options, .skip_index = true, .automatic = true};
    return !paths->count || symd_cache_add(symbolizer, (const char *const *)paths->items,
                                           paths->count, &options, error);
}

void keep_programs(struct symd_symbolizer *symbolizer, const struct subject *subject)
{
    CLEANUP(path_list_free) path_list paths = {0};
    vector_each(program, &subject->programs)
        if (!is_system_path(*program) && build_id_at(*program).size)
            path_list_add(&paths, strdup(*program));
    struct symd_error error;
    store(symbolizer, &paths, &error); /* what fails now fails again later, and is told then */
}

/* A recording has at most the first 20 bytes of a build-id. */
static bool is_build(const char *path, const char *recorded)
{
    struct build_id id = build_id_at(path);
    return starts_with(build_id_format(&id).hex, recorded);
}

/* Where the build that ran is now, for the caller to free; or NULL. */
static char *find_build(struct symd_symbolizer *symbolizer, const struct subject *subject,
                        const char *path, const char *build_id)
{
    if (is_build(path, build_id))
        return strdup(path);
    vector_each(pid, &subject->pids) {
        AUTO_FREE char *inside = string_format("/proc/%d/root%s", *pid, path);
        if (is_build(inside, build_id))
            return strdup(inside);
    }
    struct symd_error error;
    return symd_cache_find(symbolizer, build_id, SYMD_FILE_EXECUTABLE, &error);
}

static void stay_within(struct symd_symbolizer *symbolizer, const path_list *kept, uint64_t budget)
{
    struct collection collection = {budget, UINT64_MAX, .only_automatic = true};
    struct symd_error error;
    if (!store_collect(&symbolizer->store, &collection, &error)) {
        console_message("%s", error.message);
        return;
    }
    vector_each(path, kept) {
        struct build_id id = build_id_at(*path);
        struct store_entry entry;
        if (collection.entries_removed && !store_read_entry(&symbolizer->store, &id, &entry))
            console_message("%s is not kept, since the files of this run are over the budget of "
                            "%s; raise SYMD_RECORD_BUDGET, or keep it with 'symd cache add'",
                            *path, size_format(budget).text);
    }
}

void keep_modules(struct symd_symbolizer *symbolizer, const struct subject *subject,
                  const struct profile *profile, uint64_t budget)
{
    CLEANUP(path_list_free) path_list paths = {0};
    vector_each(module, &profile->modules) {
        const char *path = profile_string(profile, module->path);
        const char *build_id = profile_string(profile, module->build_id);
        if (module->is_kernel || *path != '/')
            continue;
        char *found = *build_id ? find_build(symbolizer, subject, path, build_id) : NULL;
        if (found)
            path_list_add(&paths, found);
        else if (!*build_id && lacks_build_id(path))
            console_message("%s has no build-id, so it cannot be kept; link it with "
                            "-Wl,--build-id, or run 'symd pack' before it changes",
                            path);
    }
    struct symd_error error;
    if (!store(symbolizer, &paths, &error))
        console_message("%s; the recording may lose its names at the next build", error.message);
    stay_within(symbolizer, &paths, budget);
}
