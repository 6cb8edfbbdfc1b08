#include "symd/cli/common/search_options.h"

#include "symd/base/parallel.h"
#include "symd/cli/common/console.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* Shorter runs of hexadecimal digits are more likely a mistyped file name. */
enum {
    SHORTEST_LIKELY_BUILD_ID = 8
};

static bool parse_threads(const char *value, unsigned *threads)
{
    size_t digits = strspn(value, "0123456789");
    unsigned long count = digits && !value[digits] ? strtoul(value, NULL, 10) : 0;
    *threads = (unsigned)min_u64(count, PARALLEL_MAX_THREADS);
    return count != 0;
}

/* A folder that is mistyped would otherwise look like one that has nothing. */
static void warn_unless_folder(const char *flag, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        console_message("%s %s: %s", flag, path, strerror(errno));
    else if (!S_ISDIR(status.st_mode))
        console_message("%s %s: is not a folder; give a file to 'symd cache add'", flag, path);
}

bool search_options_take(struct search_options *search, const char *command, int option,
                         const char *value)
{
    switch (option) {
    case OPTION_CACHE_DIR:
        search->options.cache_dir = value;
        return true;
    case OPTION_DEBUG_DIR:
        warn_unless_folder("--debug-dir", value);
        if (!vector_push(&search->debug_dirs, value))
            console_out_of_memory();
        return true;
    case OPTION_SYSROOT:
        warn_unless_folder("--sysroot", value);
        search->options.sysroot = value;
        return true;
    case OPTION_FETCH:
        search->options.fetch = true;
        return true;
    case OPTION_NO_INDEX:
        search->options.ignore_index = true;
        return true;
    case OPTION_VERBOSE:
        search->verbose = true;
        return true;
    case OPTION_THREADS:
        if (parse_threads(value, &search->options.threads))
            return true;
        console_usage_error(command, "--threads needs a number from 1 up, not '%s'", value);
        return false;
    default:
        return false;
    }
}

static void show_notice(void *context, enum symd_notice kind, const char *message)
{
    struct search_options *search = context;
    if (kind == SYMD_NOTICE_DAMAGE)
        atomic_store(&search->met_damage, true);
    if (kind != SYMD_NOTICE_SEARCH || search->verbose)
        console_message("%s", message);
}

bool threads_from_environment(unsigned *count)
{
    const char *threads = getenv("SYMD_THREADS");
    if (!threads || !*threads || parse_threads(threads, count))
        return true;
    console_message("SYMD_THREADS needs a number from 1 up, not '%s'", threads);
    return false;
}

/* A drop-in is started by another program, so the environment is its user's only say. */
static bool apply_environment(struct symd_options *options)
{
    const char *fetch = getenv("SYMD_FETCH");
    options->fetch |= fetch && strcmp(fetch, "1") == 0;
    return options->threads || threads_from_environment(&options->threads);
}

struct symd_symbolizer *search_options_start(struct search_options *search)
{
    struct symd_options *options = &search->options;
    if (search->symbolizer || !apply_environment(options))
        return search->symbolizer;
    if (!vector_push(&search->debug_dirs, NULL))
        console_out_of_memory();
    options->size = sizeof *options;
    options->threads = parallel_thread_count(options->threads);
    options->debug_dirs = search->debug_dirs.items;
    options->notify = show_notice;
    options->notify_context = search;
    struct symd_error error;
    search->symbolizer = symd_symbolizer_new(options, &error);
    if (!search->symbolizer)
        console_message("%s", error.message);
    return search->symbolizer;
}

bool names_build_id(const char *name)
{
    return strlen(name) >= SHORTEST_LIKELY_BUILD_ID &&
           !name[strspn(name, "0123456789abcdefABCDEF")] && access(name, F_OK) != 0;
}

struct symd_module *search_options_open(struct search_options *search, const char *name)
{
    struct symd_symbolizer *symbolizer = search_options_start(search);
    if (!symbolizer)
        return NULL;
    struct symd_error error;
    struct symd_module *module = names_build_id(name)
                                     ? symd_module_open_build_id(symbolizer, name, &error)
                                     : symd_module_open(symbolizer, name, &error);
    if (!module)
        console_message("%s", error.message);
    return module;
}

void search_options_free(struct search_options *search)
{
    symd_symbolizer_free(search->symbolizer);
    vector_free(&search->debug_dirs);
}
