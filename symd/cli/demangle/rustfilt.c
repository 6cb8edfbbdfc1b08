/* symd rustfilt: the command line of rustfilt. */
#include "symd/base/file.h"
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/demangle/name_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <symd/demangle.h>
#include <sys/stat.h>
#include <unistd.h>

static const char help[] =
    "Usage: symd rustfilt [OPTION...] [SYMBOL...]\n"
    "\n"
    "Stands in for rustfilt, also when started under that name. It reads C++ names too.\n"
    "\n"
    "      --hash         Keep hashes and crate disambiguators\n"
    "  -i, --input FILE   Filter FILE instead of standard input (-)\n"
    "  -o, --output FILE  Write to FILE instead of standard output (-)\n"
    "  -h, --help         Show this help\n"
    "  -V, --version      Show the version\n"
    "\n"
    "Example:\n"
    "  symd rustfilt -i backtrace.txt\n";

static bool is_standard(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

static bool complain(const char *path, const char *action)
{
    console_message("%s: cannot %s: %s", path, action, strerror(errno));
    return false;
}

static bool redirect(const char *path, int mode, int target)
{
    int descriptor = open(path, mode, 0666);
    if (descriptor == target)
        return true;
    AUTO_CLOSE int original = descriptor;
    if (original < 0 || dup2(original, target) < 0)
        return complain(path, target == STDIN_FILENO ? "read" : "write");
    return true;
}

/* The output is emptied only once the input is known to be another file, and readable. */
static bool redirect_output(const char *path, bool reads_input)
{
    struct stat input, output;
    if (reads_input && fstat(STDIN_FILENO, &input) == 0) {
        if (S_ISDIR(input.st_mode))
            return true; /* reading it will fail with a message */
        if (stat(path, &output) == 0 && S_ISREG(output.st_mode) && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino) {
            console_message("%s is also the input; choose another output file", path);
            return false;
        }
    }
    return redirect(path, O_WRONLY | O_CREAT | O_TRUNC, STDOUT_FILENO);
}

int command_rustfilt(int argc, char **argv)
{
    static const struct option options[] = {
        {"hash", no_argument, NULL, 'H'},
        {"include-hash", no_argument, NULL, 'H'},
        {"input", required_argument, NULL, 'i'},
        {"output", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    struct name_filter filter = {.search = SEARCH_EVERYWHERE};
    const char *input = NULL, *output = NULL;
    for (int option;
         (option = console_next_option("rustfilt", argc, argv, ":i:o:hV", options)) != -1;) {
        if (option == 'H')
            filter.flags = SYMD_DEMANGLE_HASH;
        else if (option == 'i')
            input = optarg;
        else if (option == 'o')
            output = optarg;
        else if (option == 'h')
            return console_print(help);
        else if (option == 'V')
            return console_print("symd rustfilt " SYMD_VERSION "\n");
        else
            return EXIT_USAGE;
    }
    bool has_symbols = optind < argc;
    if (has_symbols && input)
        return console_usage_error("rustfilt", "give either symbols or --input, not both");
    if (!is_standard(input) && !redirect(input, O_RDONLY, STDIN_FILENO))
        return EXIT_BAD_INPUT;
    if (!is_standard(output) && !redirect_output(output, !has_symbols))
        return EXIT_FAILURE;

    if (!has_symbols)
        return name_stream_filter(&filter, STDIN_FILENO,
                                  is_standard(input) ? "standard input" : input);
    name_filter_arguments(&filter, argv + optind, argc - optind);
    return EXIT_SUCCESS;
}
