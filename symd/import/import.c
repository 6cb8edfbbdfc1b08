#include "symd/import/import.h"

#include "symd/core/symbolizer.h"

void arrival_free(struct arrival *arrival)
{
    free(arrival->path);
    free(arrival->origin);
    free(arrival->name);
}

void arrival_list_free(arrival_list *list)
{
    vector_each(arrival, list)
        arrival_free(arrival);
    vector_free(list);
}

void import_init(struct import *import, struct symd_symbolizer *symbolizer,
                 const struct symd_cache_add_options *options)
{
    *import = (struct import){.search = {.store = &symbolizer->store,
                                         .options = &symbolizer->options,
                                         .upstreams = &symbolizer->upstreams}};
    copy_options(&import->options, sizeof import->options, options);
    if (!import->options.max_unpacked)
        import->options.max_unpacked = SYMD_DEFAULT_MAX_UNPACKED;
}

void import_free(struct import *import)
{
    arrival_list_free(&import->arrivals);
    arrival_list_free(&import->kallsyms);
    workspace_close(&import->workspace);
}

struct workspace *import_workspace(struct import *import, struct symd_error *error)
{
    if (once_begin(&import->workspace_opened)) {
        workspace_open(&import->workspace, import->search.store, &import->workspace_error);
        once_end(&import->workspace_opened);
    }
    if (import->workspace.folder)
        return &import->workspace;
    *error = import->workspace_error;
    return NULL;
}

void import_fail(struct import *import, const struct symd_error *error)
{
    HOLD_LOCK(&import->lock);
    /* A cache that cannot be written fails every file in the same words. */
    if (strcmp(import->first_failure.message, error->message) == 0)
        return;
    if (import->first_failure.status == SYMD_OK)
        import->first_failure = *error;
    if (import->options.failed)
        import->options.failed(import->options.context, error);
}

void import_report(struct import *import, const struct symd_cache_addition *addition)
{
    HOLD_LOCK(&import->lock);
    if (import->options.added)
        import->options.added(import->options.context, addition);
}

void import_begin_stage(struct import *import, const char *stage, uint64_t total)
{
    import->stage = stage;
    import->done = 0;
    import->total = total;
    import_advance(import, 0);
}

void import_advance(struct import *import, uint64_t bytes)
{
    if (!import->options.progress)
        return;
    HOLD_LOCK(&import->lock);
    import->done += bytes;
    import->options.progress(import->options.context, import->stage, import->done,
                             max_u64(import->total, import->done));
}

void name_origin_in(struct symd_error *error, const struct arrival *arrival)
{
    if (!arrival->path || !starts_with(error->message, arrival->path) ||
        error->message[strlen(arrival->path)] != ':')
        return;
    struct symd_error original = *error;
    error_set(error, original.status, "%s%s", arrival->origin,
              original.message + strlen(arrival->path));
}
