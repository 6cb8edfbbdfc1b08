/* symd exec: runs a command so that it finds the drop-ins before the tools that they replace. */
#include "symd/base/file.h"
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"

#include <errno.h>
#include <libgen.h>
#include <unistd.h>

static const char help[] =
    "Usage: symd exec [--] COMMAND [ARGUMENT...]\n"
    "       symd exec --folder\n"
    "\n"
    "Runs a command with symd standing in for addr2line, c++filt, llvm-symbolizer, llvm-addr2line\n"
    "and perf_to_profile. Their folder goes first on PATH, and the variables by which the\n"
    "sanitizers and pprof find a symbolizer are set. SYMD_CACHE, SYMD_FETCH and SYMD_THREADS\n"
    "reach the drop-ins through the environment. The exit status is the command's.\n"
    "\n"
    "  --folder   Print the folder, and run nothing\n"
    "\n"
    "Examples:\n"
    "  symd exec -- perf script -F +srcline\n"
    "  symd exec -- pprof -top perf.data\n";

/* Beside the program in a build, or where it was installed; both hold when the tree is moved. */
static char *find_folder(void)
{
    static const char *const places[] = {"drop-ins", SYMD_DROP_INS_FROM_BINDIR};
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    const char *home = program ? dirname(program) : NULL;
    for (size_t i = 0; home && i < COUNT_OF(places); i++) {
        AUTO_FREE char *link = string_format("%s/%s/addr2line", home, places[i]);
        if (link && access(link, X_OK) == 0)
            return realpath(dirname(link), NULL);
    }
    return NULL;
}

static void set_variable(const char *name, const char *value)
{
    if (!value || setenv(name, value, 1) != 0)
        console_out_of_memory();
}

/* Both lists that this is used on are separated by colons. */
static void prepend(const char *name, const char *item, const char *when_unset)
{
    const char *rest = getenv(name);
    if (!rest || !*rest)
        rest = when_unset;
    AUTO_FREE char *list = item ? string_format("%s%s%s", item, *rest ? ":" : "", rest) : NULL;
    set_variable(name, list);
}

static void prepare_environment(const char *folder)
{
    static const char *const variables[] = {
        "ASAN_SYMBOLIZER_PATH", "HWASAN_SYMBOLIZER_PATH", "LSAN_SYMBOLIZER_PATH",
        "MSAN_SYMBOLIZER_PATH", "TSAN_SYMBOLIZER_PATH",   "UBSAN_SYMBOLIZER_PATH",
        "LLVM_SYMBOLIZER_PATH",
    };
    AUTO_FREE char *symbolizer = string_format("%s/llvm-symbolizer", folder);
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        set_variable(variables[i], symbolizer);
    /* Older releases of ThreadSanitizer read no variable of their own. */
    AUTO_FREE char *option = string_format("external_symbolizer_path=\"%s\"", symbolizer);
    prepend("TSAN_OPTIONS", option, "");

    AUTO_FREE char *tools = string_format("llvm-symbolizer:%s,addr2line:%s,%s", folder, folder,
                                          getenv("PPROF_TOOLS") ? getenv("PPROF_TOOLS") : "");
    set_variable("PPROF_TOOLS", tools);
    prepend("PATH", folder, "/usr/local/bin:/usr/bin:/bin");
}

int command_exec(int argc, char **argv)
{
    static const struct option options[] = {
        {"folder", no_argument, NULL, 'F'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    int option = console_next_option("exec", argc, argv, "+:h", options);
    if (option == 'h')
        return console_print(help);
    if (option == '?')
        return EXIT_USAGE;
    if ((option == 'F') != (optind == argc))
        return console_usage_error("exec", "give either a command to run or --folder");

    AUTO_FREE char *folder = find_folder();
    if (!folder) {
        console_message("the folder of drop-ins is missing; run symd where it was built, or "
                        "install it with 'meson install' rather than by copying it");
        return EXIT_CANNOT_RUN;
    }
    if (option == 'F') {
        console_print(folder);
        return console_print("\n");
    }
    if (strchr(folder, ':')) {
        console_message("%s: a folder with a colon cannot go on PATH; move symd", folder);
        return EXIT_CANNOT_RUN;
    }
    prepare_environment(folder);
    execvp(argv[optind], argv + optind);
    int cause = errno;
    console_message("cannot run %s: %s", argv[optind], strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
