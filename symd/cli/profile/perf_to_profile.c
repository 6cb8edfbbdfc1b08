/* symd perf_to_profile: the converter that pprof starts when it is given a perf.data. */
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

static const char help[] =
    "Usage: symd perf_to_profile -i INPUT -o OUTPUT [-f]\n"
    "\n"
    "A replacement for the converter that pprof runs on a perf.data; also chosen when symd is\n"
    "started under this name. The same as 'symd perf --format pprof -o OUTPUT INPUT'.\n"
    "\n"
    "  -i INPUT   A recording from 'perf record'\n"
    "  -o OUTPUT  The pprof profile to write\n"
    "  -f         Overwrite OUTPUT if it exists\n"
    "  -j         Accepted; JIT code is always allowed\n"
    "\n"
    "Example:\n"
    "  symd perf_to_profile -i perf.data -o app.pb.gz\n";

/*
 * pprof makes an empty file, keeps it open and reads it afterwards, so that one must be filled
 * rather than replaced: it becomes the standard output.
 */
static bool prepare_output(char **path, bool may_overwrite)
{
    struct stat status;
    if (stat(*path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    if (!may_overwrite)
        console_message("%s: exists; add -f to overwrite it", *path);
    if (!may_overwrite || status.st_size > 0)
        return may_overwrite;
    if (!freopen(*path, "w", stdout)) {
        console_message("%s: cannot write: %s", *path, strerror(errno));
        return false;
    }
    *path = "-";
    return true;
}

int command_perf_to_profile(int argc, char **argv)
{
    static const struct option options[] = {
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    char *input = NULL, *output = NULL;
    bool may_overwrite = false;
    for (int option; (option = console_next_option("perf_to_profile", argc, argv,
                                                   ":fhi:jo:", options)) != -1;) {
        if (option == 'h')
            return console_print(help);
        if (option == 'V')
            return console_print("symd perf_to_profile " SYMD_VERSION "\n");
        if (option == '?')
            return EXIT_USAGE;
        may_overwrite |= option == 'f';
        input = option == 'i' ? optarg : input;
        output = option == 'o' ? optarg : output;
    }
    if (!input || !output || optind < argc)
        return console_usage_error("perf_to_profile", "give -i INPUT and -o OUTPUT");
    if (!prepare_output(&output, may_overwrite))
        return EXIT_FAILURE;
    char *words[] = {"perf", "--format=pprof", "-i", input, "-o", output, NULL};
    optind = 0; /* starts getopt afresh */
    return command_perf(COUNT_OF(words) - 1, words);
}
