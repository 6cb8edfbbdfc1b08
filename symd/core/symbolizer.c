#include "symd/core/symbolizer.h"

#include "symd/base/parallel.h"

static bool keep_string(struct arena *arena, const char **string)
{
    if (!*string)
        return true;
    *string = arena_join(arena, (const char *[]){*string, NULL});
    return *string != NULL;
}

static bool keep_strings(struct arena *arena, struct symd_options *options)
{
    size_t count = 0;
    while (options->debug_dirs && options->debug_dirs[count])
        count++;
    const char **folders = arena_allocate(arena, (count + 1) * sizeof *folders);
    if (!folders)
        return false;
    for (size_t i = 0; i < count; i++) {
        folders[i] = options->debug_dirs[i];
        if (!keep_string(arena, &folders[i]))
            return false;
    }
    folders[count] = NULL;
    options->debug_dirs = folders;
    return keep_string(arena, &options->cache_dir) && keep_string(arena, &options->sysroot);
}

static bool set_up(struct symd_symbolizer *symbolizer, const struct symd_options *options)
{
    copy_options(&symbolizer->options, sizeof symbolizer->options, options);
    symbolizer->options.threads = parallel_thread_count(symbolizer->options.threads);
    symbolizer->search = (struct search){.store = &symbolizer->store,
                                         .options = &symbolizer->options,
                                         .upstreams = &symbolizer->upstreams};
    return keep_strings(&symbolizer->strings, &symbolizer->options) &&
           store_init(&symbolizer->store, symbolizer->options.cache_dir);
}

struct symd_symbolizer *symd_symbolizer_new(const struct symd_options *options,
                                            struct symd_error *error)
{
    struct symd_symbolizer *symbolizer = calloc(1, sizeof *symbolizer);
    if (symbolizer && set_up(symbolizer, options))
        return symbolizer;
    symd_symbolizer_free(symbolizer);
    (void)fail_memory(error);
    return NULL;
}

void symd_symbolizer_free(struct symd_symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    listing_free(&symbolizer->stored_ids);
    listing_free(&symbolizer->debuginfod_ids);
    upstreams_free(&symbolizer->upstreams);
    store_free(&symbolizer->store);
    arena_free(&symbolizer->strings);
    free(symbolizer);
}
