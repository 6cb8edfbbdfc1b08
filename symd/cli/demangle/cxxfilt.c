/* symd c++filt: the command line of GNU c++filt. */
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/response_files.h"
#include "symd/cli/demangle/name_stream.h"

#include <symd/demangle.h>
#include <unistd.h>

static const char help[] =
    "Usage: symd c++filt [OPTION...] [SYMBOL...]\n"
    "\n"
    "Stands in for GNU c++filt, also when started under that name. Without symbols, it filters\n"
    "standard input.\n"
    "\n"
    "  -_, --strip-underscore     Ignore one leading underscore\n"
    "  -n, --no-strip-underscore  Do not (the default)\n"
    "  -p, --no-params            Leave out the parameters of C++ functions\n"
    "  -t, --types                Also read type encodings, such as PKc\n"
    "  -i, --no-verbose           Leave out implementation details, such as Rust's hashes\n"
    "      --hash                 Keep them (the default)\n"
    "  -s, --format FORMAT        auto, gnu-v3, rust or none; all but none read C++ and Rust\n"
    "  -r, --no-recurse-limit     Accepted, as is -R; the limits are fixed\n"
    "  @FILE                      Read more arguments from FILE\n"
    "  -h, --help                 Show this help\n"
    "  -v, --version              Show the version\n"
    "\n"
    "Example:\n"
    "  nm app | symd c++filt -p\n";

static bool parse_format(const char *format, enum name_search *search)
{
    *search = strcmp(format, "none") == 0 ? SEARCH_NOTHING : SEARCH_WORDS;
    if (*search == SEARCH_NOTHING || strcmp(format, "auto") == 0 || strcmp(format, "gnu-v3") == 0 ||
        strcmp(format, "gnu") == 0 || strcmp(format, "rust") == 0)
        return true;
    console_usage_error("c++filt", "--format takes auto, gnu-v3, rust or none, not '%s'", format);
    return false;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"strip-underscore", no_argument, NULL, '_'},
        {"no-strip-underscore", no_argument, NULL, 'n'},
        {"no-strip-underscores", no_argument, NULL, 'n'},
        {"no-params", no_argument, NULL, 'p'},
        {"types", no_argument, NULL, 't'},
        {"no-verbose", no_argument, NULL, 'i'},
        {"hash", no_argument, NULL, 'H'},
        {"format", required_argument, NULL, 's'},
        {"recurse-limit", no_argument, NULL, 'R'},
        {"recursion-limit", no_argument, NULL, 'R'},
        {"no-recurse-limit", no_argument, NULL, 'r'},
        {"no-recursion-limit", no_argument, NULL, 'r'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {0},
    };
    struct name_filter filter = {.search = SEARCH_WORDS, .flags = SYMD_DEMANGLE_HASH};
    for (int option;
         (option = console_next_option("c++filt", argc, argv, ":_nptis:rRhv", options)) != -1;) {
        switch (option) {
        case '_':
        case 'n':
            filter.strips_underscore = option == '_';
            break;
        case 'p':
            filter.flags |= SYMD_DEMANGLE_NO_PARAMS;
            break;
        case 't':
            filter.flags |= SYMD_DEMANGLE_TYPES;
            break;
        case 'i':
            filter.flags &= ~(unsigned)SYMD_DEMANGLE_HASH;
            break;
        case 'H':
            filter.flags |= SYMD_DEMANGLE_HASH;
            break;
        case 's':
            if (!parse_format(optarg, &filter.search))
                return EXIT_USAGE;
            break;
        case 'r':
        case 'R':
            break;
        case 'h':
            return console_print(help);
        case 'v':
            return console_print("symd c++filt " SYMD_VERSION "\n");
        default:
            return EXIT_USAGE;
        }
    }
    if (optind == argc)
        return name_stream_filter(&filter, STDIN_FILENO, "standard input");
    name_filter_arguments(&filter, argv + optind, argc - optind);
    return EXIT_SUCCESS;
}

int command_cxxfilt(int argc, char **argv)
{
    CLEANUP(arguments_free) struct arguments arguments = {0};
    if (!arguments_expand(&arguments, argc, argv))
        return EXIT_FAILURE;
    return run((int)arguments.words.count, arguments.words.items);
}
