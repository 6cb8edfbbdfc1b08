#include "symd/cli/common/additions.h"

#include "symd/cli/common/console.h"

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

struct symd_cache_add_options additions_on_console(void)
{
    return (struct symd_cache_add_options){
        .size = sizeof(struct symd_cache_add_options),
        .added = show_addition,
        .failed = show_failure,
        .progress = isatty(STDERR_FILENO) ? show_progress : NULL,
    };
}
