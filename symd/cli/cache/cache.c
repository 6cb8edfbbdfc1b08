/* symd cache: its command line. */
#include "symd/cli/cache/subcommands.h"
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/quantity.h"
#include "symd/cli/common/suggestion.h"
#include "symd/core/symbolizer.h"

static const char help[] =
    "Usage: symd cache add [--max-unpacked SIZE] PATH...\n"
    "       symd cache list [--json] [ENTRY...]\n"
    "       symd cache find ENTRY [debuginfo|executable|kallsyms|index]\n"
    "       symd cache remove ENTRY... | --all\n"
    "       symd cache pin ENTRY...\n"
    "       symd cache unpin ENTRY...\n"
    "       symd cache check [--repair] [ENTRY...]\n"
    "       symd cache gc [--max-size SIZE] [--max-age AGE]\n"
    "\n"
    "Keeps programs and debug files by build-id, so that they resolve after they are deleted.\n"
    "\n"
    "  add      Store and index programs and debug files, with the .dwp, .dwo and dwz files\n"
    "           that they need. PATH may be a folder; a tar, zip, deb, rpm or 'perf archive'\n"
    "           file; - for standard input; or a build-id to search for. An archive may\n"
    "           unpack to 32 GiB, unless --max-unpacked says otherwise\n"
    "  list     Show each entry's name, contents, size, last use and labels\n"
    "  find     Print the path of a build's file, wherever the search finds it\n"
    "  remove   Delete entries\n"
    "  pin      Keep entries from gc and from a server's budget, as published ones are kept\n"
    "  unpin    Let them go again\n"
    "  check    Read every file and report damage. --repair deletes the files that are of no\n"
    "           use, and builds the indexes that are damaged or missing\n"
    "  gc       Clear what killed processes left, and delete entries unused for AGE. To get\n"
    "           under SIZE, delete the entries that are not pinned, least recently used first\n"
    "\n"
    "ENTRY is a build-id or its first digits, a name or label from the list, or a file's path.\n"
    "SIZE is like 500M or 2GiB, and AGE like 12h, 30d or 8w.\n"
    "\n" SEARCH_HELP "\n"
    "Examples:\n"
    "  symd cache add target/release/app\n"
    "  symd cache gc --max-size 2G --max-age 30d\n";

/* Bits, so that each subcommand can list its own. */
enum {
    OPTION_JSON = 1 << 16,
    OPTION_REPAIR = 1 << 17,
    OPTION_ALL = 1 << 18,
    OPTION_MAX_UNPACKED = 1 << 19,
    OPTION_MAX_SIZE = 1 << 20,
    OPTION_MAX_AGE = 1 << 21,
};

static const struct option options[] = {
    {"json", no_argument, NULL, OPTION_JSON},
    {"repair", no_argument, NULL, OPTION_REPAIR},
    {"all", no_argument, NULL, OPTION_ALL},
    {"max-unpacked", required_argument, NULL, OPTION_MAX_UNPACKED},
    {"max-size", required_argument, NULL, OPTION_MAX_SIZE},
    {"max-age", required_argument, NULL, OPTION_MAX_AGE},
    {"help", no_argument, NULL, 'h'},
    SEARCH_OPTIONS,
    {0},
};

static const struct subcommand {
    const char *name;
    int (*run)(struct cache_request *request);
    int options;
} subcommands[] = {
    {"add", cache_add, OPTION_MAX_UNPACKED},
    {"list", cache_list, OPTION_JSON},
    {"find", cache_find, 0},
    {"remove", cache_remove, OPTION_ALL},
    {"pin", cache_pin, 0},
    {"unpin", cache_unpin, 0},
    {"check", cache_check, OPTION_REPAIR},
    {"gc", cache_gc, OPTION_MAX_SIZE | OPTION_MAX_AGE},
};

static bool take_size(const char *flag, const char *value, uint64_t *size)
{
    if (parse_size(value, size))
        return true;
    console_usage_error("cache", "%s needs a size such as 500M or 2GiB, not '%s'", flag, value);
    return false;
}

static bool take_option(struct cache_request *request, int option, const char *value)
{
    switch (option) {
    case OPTION_JSON:
        return request->json = true;
    case OPTION_REPAIR:
        return request->repair = true;
    case OPTION_ALL:
        return request->all = true;
    case OPTION_MAX_UNPACKED:
        if (!take_size("--max-unpacked", value, &request->max_unpacked))
            return false;
        request->max_unpacked = max_u64(request->max_unpacked, 1);
        return true;
    case OPTION_MAX_SIZE:
        return take_size("--max-size", value, &request->max_size);
    case OPTION_MAX_AGE:
        if (parse_age(value, &request->max_age))
            return true;
        console_usage_error("cache", "--max-age needs an age such as 12h, 30d or 8w, not '%s'",
                            value);
        return false;
    default:
        return search_options_take(&request->search, "cache", option, value);
    }
}

static int run(const struct subcommand *subcommand, struct cache_request *request, int given)
{
    for (const struct option *option = options; option->val >= OPTION_JSON; option++)
        if (option->val & given & ~subcommand->options)
            return console_usage_error("cache", "'cache %s' does not take --%s", subcommand->name,
                                       option->name);
    struct symd_symbolizer *symbolizer = search_options_start(&request->search);
    if (!symbolizer)
        return EXIT_USAGE;
    request->store = &symbolizer->store;
    return subcommand->run(request);
}

static int parse_and_run(struct cache_request *request, int argc, char **argv)
{
    int given = 0;
    for (int option; (option = console_next_option("cache", argc, argv, ":h", options)) != -1;) {
        if (option == 'h')
            return console_print(help);
        if (!take_option(request, option, optarg))
            return EXIT_USAGE;
        given |= option;
    }
    if (optind == argc)
        return console_usage_error(
            "cache", "say what to do: add, list, find, remove, pin, unpin, check or gc");
    request->arguments = argv + optind + 1;
    request->argument_count = (size_t)(argc - optind - 1);
    struct suggestion suggestion = {.typed = argv[optind]};
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        if (strcmp(subcommands[i].name, argv[optind]) == 0)
            return run(&subcommands[i], request, given);
        suggestion_offer(&suggestion, subcommands[i].name);
    }
    if (strcmp(argv[optind], "help") == 0)
        return console_print(help);
    if (suggestion.best) {
        console_message("'cache %s' is not a command; did you mean 'symd cache %s'?", argv[optind],
                        suggestion.best);
        return EXIT_USAGE;
    }
    return console_usage_error(
        "cache", "'%s' is not one of add, list, find, remove, pin, unpin, check and gc",
        argv[optind]);
}

int command_cache(int argc, char **argv)
{
    struct cache_request request = {.max_size = UINT64_MAX, .max_age = UINT64_MAX};
    int status = parse_and_run(&request, argc, argv);
    search_options_free(&request.search);
    return status;
}
