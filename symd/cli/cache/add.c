/* symd cache add */
#include "symd/cli/cache/subcommands.h"
#include "symd/cli/common/console.h"

#include <symd/cache.h>
#include <unistd.h>

static void show_addition(void *context, const struct symd_cache_addition *addition)
{
    (void)context;
    AUTO_TEXT struct text line = {0};
    text_format(&line, "%s  %s  ", addition->build_id, addition->changed ? "added  " : "present");
    text_printable(&line, *addition->name ? addition->name : "?");
    text_format(&line, " (%s)\n", addition->contents);
    console_end_progress();
    console_write(&line);
}

static void show_failure(void *context, const struct symd_error *error)
{
    (void)context;
    console_message("%s", error->message);
}

static void show_progress(void *context, const char *stage, uint64_t done, uint64_t total)
{
    (void)context;
    console_progress(stage, done, total);
}

int cache_add(struct cache_request *request)
{
    if (request->argument_count == 0)
        return console_usage_error("cache", "name a file, a folder or an archive to add");
    struct symd_cache_add_options options = {
        .size = sizeof options,
        .max_unpacked = request->max_unpacked,
        .added = show_addition,
        .failed = show_failure,
        .progress = isatty(STDERR_FILENO) ? show_progress : NULL,
    };
    bool ok = symd_cache_add(request->search.symbolizer, (const char *const *)request->arguments,
                             request->argument_count, &options, NULL);
    console_end_progress();
    return ok && !request->search.met_damage ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
