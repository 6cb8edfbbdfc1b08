/* symd verify */
#include "symd/verify/verify.h"

#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/search_options.h"

static const char help[] =
    "Usage: symd verify [OPTION...] FILE\n"
    "\n"
    "Compares symd's answers with libdw's reading of FILE at every row of its line tables, and\n"
    "prints the differences. FILE must hold its own DWARF. The status is 1 if any differ.\n"
    "\n" SEARCH_HELP "\n"
    "Example:\n"
    "  symd verify target/release/app\n";

int command_verify(int argc, char **argv)
{
    static const struct option options[] = {{"help", no_argument, NULL, 'h'}, SEARCH_OPTIONS, {0}};
    AUTO_SEARCH struct search_options search = {0};
    for (int option; (option = console_next_option("verify", argc, argv, ":h", options)) != -1;) {
        if (option == 'h')
            return console_print(help);
        if (!search_options_take(&search, "verify", option, optarg))
            return EXIT_USAGE;
    }
    if (argc - optind != 1)
        return console_usage_error("verify", "name one file");

    const char *path = argv[optind];
    AUTO_MODULE struct symd_module *module = search_options_open(&search, path);
    if (!module)
        return EXIT_BAD_INPUT;
    struct verification outcome = {0};
    struct symd_error error;
    bool ok = verify_module(module, path, &outcome, &error);
    if (ok) {
        text_printable(&outcome.report, path);
        text_format(&outcome.report, ": %zu addresses compared, %zu differ", outcome.compared,
                    outcome.different);
        if (outcome.undecided)
            text_format(&outcome.report, ", %zu undecided where folded or discarded code overlaps",
                        outcome.undecided);
        text_char(&outcome.report, '\n');
        console_write(&outcome.report);
    } else {
        console_message("%s", error.message);
    }
    text_free(&outcome.report);
    return ok && !outcome.different && !search.met_damage ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
