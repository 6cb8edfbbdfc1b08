/* symd cache find */
#include "symd/cli/cache/subcommands.h"
#include "symd/cli/common/console.h"

#include <symd/cache.h>

static char *find_index(const struct store *store, const struct build_id *id,
                        struct symd_error *error)
{
    struct store_entry entry;
    error_set(error, SYMD_ERROR_NOT_FOUND, "build-id %s has no index; 'symd cache add' builds one",
              build_id_format(id).hex);
    return store_read_entry(store, id, &entry) && store_entry_has(&entry, STORE_INDEX)
               ? store_path(store, id, STORE_INDEX)
               : NULL;
}

/* The richest file that there is. The error is that of the first attempt. */
static char *find_any(struct symd_symbolizer *symbolizer, const char *id, struct symd_error *error)
{
    char *path = symd_cache_find(symbolizer, id, SYMD_FILE_DEBUGINFO, error);
    if (!path)
        path = symd_cache_find(symbolizer, id, SYMD_FILE_KALLSYMS, NULL);
    return path ? path : symd_cache_find(symbolizer, id, SYMD_FILE_EXECUTABLE, NULL);
}

int cache_find(struct cache_request *request)
{
    static const char *const kinds[] = {[SYMD_FILE_EXECUTABLE] = "executable",
                                        [SYMD_FILE_DEBUGINFO] = "debuginfo",
                                        [SYMD_FILE_KALLSYMS] = "kallsyms",
                                        "index"};
    if (request->argument_count == 0 || request->argument_count > 2)
        return console_usage_error("cache",
                                   "'cache find' takes one entry, and perhaps a kind of file");
    const char *wanted = request->argument_count == 2 ? request->arguments[1] : NULL;
    size_t kind = 0;
    while (wanted && strcmp(kinds[kind], wanted) != 0)
        if (++kind == COUNT_OF(kinds))
            return console_usage_error(
                "cache", "'%s' is not debuginfo, executable, kallsyms or index", wanted);
    struct build_id id = cache_select_one(request->store, request->arguments[0]);
    if (!id.size)
        return EXIT_BAD_INPUT;

    struct symd_symbolizer *symbolizer = request->search.symbolizer;
    struct symd_error error;
    AUTO_FREE char *path = NULL;
    if (!wanted)
        path = find_any(symbolizer, build_id_format(&id).hex, &error);
    else if (kind <= SYMD_FILE_KALLSYMS)
        path = symd_cache_find(symbolizer, build_id_format(&id).hex, (enum symd_file_kind)kind,
                               &error);
    else
        path = find_index(request->store, &id, &error);
    if (!path) {
        console_message("%s", error.message);
        return EXIT_BAD_INPUT;
    }
    console_print(path);
    return console_print("\n");
}
