/* The first stage of an import: listing the files among its inputs, and having each one read. */
#include "symd/base/parallel.h"
#include "symd/import/source.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

enum {
    SHORTEST_LIKELY_BUILD_ID = 4 /* bytes; fewer digits are more likely a mistyped file name */
};

struct gathering {
    struct import *import;
    VECTOR(struct import_file) sources;
};

static bool add_source(struct gathering *gathering, struct input *input, const char *path,
                       off_t size, struct symd_error *error)
{
    struct import_file source = {input, strdup(path), (uint64_t)size, path == input->name};
    if (source.path && vector_push(&gathering->sources, source))
        return true;
    free(source.path);
    return fail_memory(error);
}

/* Follows links to files but not to folders, and stays out of the cache itself. */
static bool list_folder(struct gathering *gathering, struct input *input, struct symd_error *error)
{
    struct stat cache = {0};
    const char *cache_path = gathering->import->search.store->directory;
    if (cache_path)
        stat(cache_path, &cache);
    char *roots[] = {(char *)input->name, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!tree)
        return fail_errno(error, "read", input->name);
    bool ok = true;
    for (FTSENT *item; ok && (item = fts_read(tree));) {
        struct stat *status = item->fts_statp;
        if (item->fts_info == FTS_SL && stat(item->fts_path, status) != 0)
            continue;
        if (item->fts_errno) {
            errno = item->fts_errno;
            error_set_from_errno(error, "read", item->fts_path);
            if (error->status != SYMD_ERROR_NOT_FOUND)
                import_fail_input(gathering->import, input, error);
        } else if (S_ISREG(status->st_mode) && status->st_size) {
            ok = add_source(gathering, input, item->fts_path, status->st_size, error);
        } else if (item->fts_level && status->st_dev == cache.st_dev &&
                   status->st_ino == cache.st_ino) {
            fts_set(tree, item, FTS_SKIP);
        }
    }
    fts_close(tree);
    return ok;
}

static bool list_input(struct gathering *gathering, struct input *input, struct symd_error *error)
{
    struct stat status = {0};
    if (strcmp(input->name, "-") == 0 || stat(input->name, &status) == 0)
        return S_ISDIR(status.st_mode)
                   ? list_folder(gathering, input, error)
                   : add_source(gathering, input, input->name, status.st_size, error);
    struct arrival arrival = {.id = build_id_parse(input->name)};
    if (arrival.id.size < SHORTEST_LIKELY_BUILD_ID)
        return fail_errno(error, "open", input->name);
    input->usable++;
    arrival.origin = strdup(input->name);
    arrival.name = strdup("");
    if (arrival.origin && arrival.name && vector_push(&gathering->import->arrivals, arrival))
        return true;
    arrival_free(&arrival);
    return fail_memory(error);
}

static void gather_source(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct gathering *gathering = context;
    import_read_source(gathering->import, &gathering->sources.items[index]);
}

void import_gather(struct import *import, const char *const *names, size_t count)
{
    struct gathering gathering = {.import = import};
    struct symd_error error;
    struct input *inputs = calloc(count + 1, sizeof *inputs);
    if (!inputs) {
        (void)fail_memory(&error);
        import_fail(import, &error);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        inputs[i].name = names[i];
        if (!list_input(&gathering, &inputs[i], &error))
            import_fail_input(import, &inputs[i], &error);
    }
    uint64_t total = 0;
    vector_each(source, &gathering.sources)
        total += source->size;
    import_begin_stage(import, "reading", total);
    parallel_for(import->options.other_file ? 1 : import->search.options->threads,
                 gathering.sources.count, gather_source, &gathering);
    for (size_t i = 0; i < count; i++)
        import_conclude_input(import, &inputs[i]);
    vector_each(source, &gathering.sources)
        free(source->path);
    vector_free(&gathering.sources);
    free(inputs);
}
