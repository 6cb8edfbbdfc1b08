/* symd publish */
#include "cache/notes.h"
#include "symd/base/scan.h"
#include "symd/cli/commands.h"
#include "symd/cli/common/additions.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/search_options.h"
#include "symd/publish/publisher.h"

#include <signal.h>

static const char help[] =
    "Usage: symd publish --to URL [OPTION...] PATH...\n"
    "\n"
    "Sends programs and debug files to a 'symd serve', with the split DWARF that they need.\n"
    "PATH is anything that 'symd cache add' takes. The token is in $SYMD_TOKEN. What the server\n"
    "has is not sent again, and a build is listed only once the server has stored it for good.\n"
    "\n"
    "  --to URL        The server\n"
    "  --label NAME    Tag the builds, as with a release's version\n"
    "  --sources       Also send each program's own source files, for gdb\n"
    "  --retries N     Try again N times while the server is unavailable (default: 6)\n"
    "\n" SEARCH_HELP "\n"
    "Examples:\n"
    "  symd publish --to https://symbols.example.com --label v1.4.2 target/release/app\n";

enum {
    DEFAULT_RETRIES = 6 /* which take a minute */
};

enum {
    OPTION_TO = 0x100,
    OPTION_LABEL,
    OPTION_SOURCES,
    OPTION_RETRIES,
};

static bool take_option(struct publisher *publisher, struct search_options *search, int option)
{
    struct symd_error error;
    uint64_t number;
    switch (option) {
    case OPTION_LABEL:
        if (!check_label(publisher->label = optarg, &error))
            return !console_usage_error("publish", "%s", error.message);
        return true;
    case OPTION_SOURCES:
        return publisher->has_sources = true;
    case OPTION_RETRIES:
        if (!parse_number(optarg, 10, &number) || number > UINT32_MAX)
            return !console_usage_error("publish", "--retries takes a number, not '%s'", optarg);
        publisher->retries = (unsigned)number;
        return true;
    default:
        return search_options_take(search, "publish", option, optarg);
    }
}

int command_publish(int argc, char **argv)
{
    static const struct option options[] = {
        {"to", required_argument, NULL, OPTION_TO},
        {"label", required_argument, NULL, OPTION_LABEL},
        {"sources", no_argument, NULL, OPTION_SOURCES},
        {"retries", required_argument, NULL, OPTION_RETRIES},
        {"help", no_argument, NULL, 'h'},
        SEARCH_OPTIONS,
        {0},
    };
    AUTO_SEARCH struct search_options search = {0};
    CLEANUP(remote_close) struct remote remote = {0};
    struct publisher publisher = {
        .remote = &remote, .retries = DEFAULT_RETRIES, .options = additions_on_console()};
    const char *url = NULL;
    for (int option; (option = console_next_option("publish", argc, argv, ":h", options)) != -1;) {
        if (option == 'h')
            return console_print(help);
        if (option == OPTION_TO)
            url = optarg;
        else if (!take_option(&publisher, &search, option))
            return EXIT_USAGE;
    }
    if (!url)
        return console_usage_error("publish", "name the server with --to URL");
    if (optind == argc)
        return console_usage_error("publish", "name a file, a folder or an archive to publish");
    struct symd_error error;
    if (!remote_open(&remote, url, &error)) {
        console_message("%s", error.message);
        return error.status == SYMD_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_BAD_INPUT;
    }
    if (!(publisher.symbolizer = search_options_start(&search)))
        return EXIT_USAGE;
    signal(SIGPIPE, SIG_IGN);
    bool ok = publish(&publisher, (const char *const *)argv + optind, (size_t)(argc - optind));
    console_end_progress();
    return ok && !search.met_damage ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
