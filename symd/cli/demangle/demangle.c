/* symd demangle */
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/name_style.h"
#include "symd/cli/demangle/name_stream.h"

#include <unistd.h>

static const char help[] =
    "Usage: symd demangle [OPTION...] [SYMBOL...]\n"
    "\n"
    "Prints each Rust or C++ symbol in readable form. Without symbols, copies standard input\n"
    "with the names in it replaced. A name that cannot be read stays as it is.\n"
    "\n"
    "      --hash         Keep Rust's hashes and crate disambiguators\n"
    "      --names STYLE  full (the default), short (no generic arguments, parameters or\n"
    "                     clone suffixes) or raw (unchanged)\n"
    "  -h, --help         Show this help\n"
    "\n"
    "Examples:\n"
    "  symd demangle _RNvCs6xxl1lAjzDf_3app4main\n"
    "  perf script | symd demangle --names short\n";

int command_demangle(int argc, char **argv)
{
    static const struct option options[] = {
        {"hash", no_argument, NULL, 'H'},
        {"names", required_argument, NULL, 'N'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    enum symd_names style = SYMD_NAMES_FULL;
    unsigned flags = 0;
    for (int option; (option = console_next_option("demangle", argc, argv, ":h", options)) != -1;) {
        if (option == 'h')
            return console_print(help);
        if (option == 'H')
            flags = SYMD_DEMANGLE_HASH;
        else if (option != 'N' || !name_style_parse("demangle", optarg, &style))
            return EXIT_USAGE;
    }

    struct name_filter filter = {
        .search = style == SYMD_NAMES_RAW ? SEARCH_NOTHING : SEARCH_EVERYWHERE,
        .flags = style == SYMD_NAMES_SHORT ? SYMD_DEMANGLE_SHORT : flags,
    };
    if (optind == argc || (optind + 1 == argc && strcmp(argv[optind], "-") == 0))
        return name_stream_filter(&filter, STDIN_FILENO, "standard input");
    name_filter_arguments(&filter, argv + optind, argc - optind);
    return EXIT_SUCCESS;
}
