/* Picks the command, by the name that the program was started under or by its first argument. */
#include "symd/base/file.h"
#include "symd/cli/commands.h"
#include "symd/cli/common/allocation.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/overwriting.h"
#include "symd/cli/common/suggestion.h"

/* What the user holds. A drop-in is also chosen when the program is started under its name. */
enum group {
    CRASH,
    PROGRAM,
    PROFILE,
    NAME,
    BUILDS,
    DROP_IN,
    OTHER,
};

static const char *const headings[] = {
    [CRASH] = "For a crash",
    [PROGRAM] = "For a program",
    [PROFILE] = "For a profile",
    [NAME] = "For a name",
    [BUILDS] = "For many builds",
    [DROP_IN] = "Drop-ins, with the flags of the tools that they replace",
    [OTHER] = "Other commands",
};

struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    enum group group;
    const char *summary;
};

static int command_help(int argc, char **argv);

static const struct command commands[] = {
    {"symbolize", command_symbolize, CRASH,
     "Give names and lines to a log's backtraces, or a core"},
    {"lookup", command_lookup, PROGRAM, "Show the inlined calls and source lines at addresses"},
    {"where", command_where, PROGRAM, "Show the code that a function or a source line became"},
    {"record", command_record, PROGRAM, "Profile a command with perf, and show the report"},
    {"verify", command_verify, PROGRAM, "Compare the answers for a file with those of libdw"},
    {"perf", command_perf, PROFILE, "Turn a perf recording into a report, flame graph or profile"},
    {"report", command_perf, PROFILE, "The same as perf, also for heap dumps and pprof files"},
    {"annotate", command_annotate, PROFILE, "Show a function's source with the share of each line"},
    {"diff", command_diff, PROFILE, "Show what changed between two recordings"},
    {"doctor", command_doctor, PROFILE, "Say what a profile will lack, and how to fix that"},
    {"pack", command_pack, PROFILE, "Put a recording and its symbols into one file, to share"},
    {"demangle", command_demangle, NAME, "Make Rust and C++ names readable, alone or in any text"},
    {"cache", command_cache, BUILDS, "Keep debug files by build-id, and index them"},
    {"serve", command_serve, BUILDS, "Answer batches over a pipe, a socket or HTTP"},
    {"publish", command_publish, BUILDS, "Send programs and debug files to such a server"},
    {"addr2line", command_addr2line, DROP_IN, "Stand in for GNU addr2line"},
    {"llvm-symbolizer", command_llvm_symbolizer, DROP_IN, "Stand in for llvm-symbolizer"},
    {"llvm-addr2line", command_llvm_addr2line, DROP_IN, "Stand in for llvm-addr2line"},
    {"c++filt", command_cxxfilt, DROP_IN, "Stand in for GNU c++filt"},
    {"rustfilt", command_rustfilt, DROP_IN, "Stand in for rustfilt"},
    {"perf_to_profile", command_perf_to_profile, DROP_IN,
     "Stand in for pprof's perf.data converter"},
    {"exec", command_exec, OTHER, "Run perf, pprof or a sanitized program with symd's drop-ins"},
    {"help", command_help, OTHER, "Show this list, or the help of one command"},
};

/* The man pages and the completions are made from each help text; see symd/install/help.py. */
static const char help_start[] =
    "Usage: symd COMMAND [ARGUMENT...]\n"
    "\n"
    "An offline, Rust-aware symbolizer and demangler. Every command takes --help.\n";

static const char help_end[] =
    "\n"
    "Options:\n"
    "  -h, --help       Show this help\n"
    "  -V, --version    Show the version\n"
    "\n"
    "Environment:\n"
    "  SYMD_CACHE       The cache (default: $XDG_CACHE_HOME/symd, else ~/.cache/symd)\n"
    "  SYMD_FETCH       If 1, download what is missing from $DEBUGINFOD_URLS\n"
    "  SYMD_TOKEN       The bearer token for 'symd publish' and --server\n"
    "  SYMD_THREADS     How many threads to use (default: one per processor)\n"
    "  NO_COLOR         If set and not empty, no colour unless --color asks for it\n"
    "  TMPDIR           Where packed recordings are unpacked (default: /tmp)\n"
    "\n"
    "Exit status:\n"
    "  0                Success, even if some addresses or names have no answer\n"
    "  1                An input or the output failed, or a check found a problem\n"
    "  2                A bad command line; addr2line and llvm-* give 1, as the originals do\n"
    "  3                'symd diff --fail-above' found growth\n"
    "  126, 127         'symd exec' or 'symd record' cannot run, or cannot find, its command\n"
    "\n"
    "Examples:\n"
    "  symd symbolize -e target/release/app panic.txt\n"
    "  symd record target/release/app\n"
    "  symd lookup target/release/app 0x1a2b0\n"
    "  symd help perf\n";

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    return NULL;
}

static int refuse_command(const char *name)
{
    struct suggestion suggestion = {.typed = name + strspn(name, "-")};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        suggestion_offer(&suggestion, commands[i].name);
    suggestion_offer(&suggestion, "--version");
    if (!suggestion.best)
        return console_usage_error("", "'%s' is not a command", name);
    console_message("'%s' is not a command; did you mean 'symd %s'?", name, suggestion.best);
    return EXIT_USAGE;
}

static int command_help(int argc, char **argv)
{
    if (argc > 1 && *argv[1] != '-') {
        const struct command *topic = find_command(argv[1]);
        if (!topic)
            return refuse_command(argv[1]);
        if (topic->run != command_help)
            return topic->run(2, (char *[]){argv[1], "--help", NULL});
    }
    AUTO_TEXT struct text help = {0};
    text_string(&help, help_start);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (i == 0 || commands[i].group != commands[i - 1].group)
            text_format(&help, "\n%s:\n", headings[commands[i].group]);
        text_format(&help, "  %-17s%s\n", commands[i].name, commands[i].summary);
    }
    text_string(&help, help_end);
    console_write(&help);
    return EXIT_SUCCESS;
}

static int print_version(void)
{
    return console_print("symd " SYMD_VERSION "\n");
}

/* Names come dressed up, as aarch64-linux-gnu-addr2line and llvm-symbolizer-19 do. */
static const struct command *find_drop_in(const char *program)
{
    for (const char *name = path_base_name(program); *name; name += *name == '-') {
        for (size_t i = 0; i < COUNT_OF(commands); i++) {
            const char *wanted = commands[i].name;
            if (commands[i].group == DROP_IN && starts_with(name, wanted) &&
                strchr("-.", name[strlen(wanted)]))
                return &commands[i];
        }
        name += strcspn(name, "-");
    }
    return NULL;
}

static int run(const struct command *command, int argc, char **argv)
{
    if (command->run != command_serve)
        allocation_use_huge_pages();
    return command->run(argc, argv);
}

int main(int argc, char **argv)
{
    overwriting_catch_faults();
    const struct command *command = argc > 0 ? find_drop_in(argv[0]) : NULL;
    if (command)
        return run(command, argc, argv);
    if (argc < 2)
        return console_usage_error("", "no command given");
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        return command_help(argc - 1, argv + 1);
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0)
        return print_version();
    command = find_command(argv[1]);
    if (!command)
        return refuse_command(argv[1]);
    /* A drop-in words its version as the tool that it replaces does. */
    if (argc > 2 && command->group != DROP_IN && strcmp(argv[2], "--version") == 0)
        return print_version();
    return run(command, argc - 1, argv + 1);
}
