/* symd exec: runs a command so that it finds the drop-ins before the tools that they replace. */
#include "symd/base/file.h"
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"

#include "symd/base/text.h"
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/mman.h>
#include <unistd.h>

static const char help[] =
    "Usage: symd exec [--] COMMAND [ARGUMENT...]\n"
    "       symd exec --folder\n"
    "\n"
    "Runs a command with symd standing in for addr2line, c++filt, llvm-symbolizer, llvm-addr2line\n"
    "and perf_to_profile. Their folder goes first on PATH, and the variables by which perf,\n"
    "the sanitizers, pprof and jeprof find a symbolizer are set. SYMD_CACHE, SYMD_FETCH and\n"
    "SYMD_THREADS reach the drop-ins through the environment. The exit status is the command's.\n"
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

/*
 * jeprof and google-pprof look for each of their tools under these prefixes and nowhere else, so
 * PATH, with our folder first, must be among them. Go's pprof reads them as folders.
 */
static void list_tool_folders(const char *name, const char *first)
{
    AUTO_TEXT struct text list = {0};
    const char *given = getenv(name);
    text_format(&list, "%s%s%s", first, given && *given ? "," : "", given ? given : "");
    for (const char *path = getenv("PATH"); path && *path; path += strspn(path, ":")) {
        size_t length = strcspn(path, ":");
        text_format(&list, ",%.*s/", (int)length, length ? path : ".");
        path += length;
    }
    set_variable(name, text_terminated(&list));
}

static void append_file(struct text *text, const char *path)
{
    CLEANUP(file_unmap) struct bytes contents = {0};
    if (path && file_map(path, &contents, NULL))
        text_append(text, contents.data, contents.size);
    text_char(text, '\n');
}

/*
 * Current perf starts an addr2line only if its configuration says so, and reads just one file when
 * it is told of one. So the user's settings are copied, into memory that the command inherits.
 */
static void configure_perf(void)
{
    AUTO_TEXT struct text settings = {0};
    const char *only = getenv("PERF_CONFIG"), *home = getenv("HOME");
    AUTO_FREE char *personal = home ? string_format("%s/.perfconfig", home) : NULL;
    append_file(&settings, only || getenv("PERF_CONFIG_NOSYSTEM") ? only : "/etc/perfconfig");
    append_file(&settings, only || getenv("PERF_CONFIG_NOGLOBAL") ? NULL : personal);
    text_string(&settings, "[addr2line]\n\tstyle = addr2line\n");

    /* Above the numbers that shell scripts take for their own. */
    const int lowest_descriptor = 100;
    AUTO_CLOSE int memory = memfd_create("perfconfig", MFD_CLOEXEC);
    int kept = fcntl(memory, F_DUPFD, lowest_descriptor);
    if (kept < 0 || settings.failed || !file_write_all(kept, settings.data, settings.length)) {
        console_message("cannot hand perf a configuration (%s); if it is 7.0 or later, run "
                        "'perf config addr2line.style=addr2line'",
                        strerror(errno));
        return;
    }
    AUTO_FREE char *path = string_format("/proc/%d/fd/%d", getpid(), kept);
    set_variable("PERF_CONFIG", path);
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

    prepend("PATH", folder, "/usr/local/bin:/usr/bin:/bin");
    AUTO_FREE char *tools = string_format("llvm-symbolizer:%s,%s/", folder, folder);
    list_tool_folders("PPROF_TOOLS", tools);
    list_tool_folders("JEPROF_TOOLS", tools);
    configure_perf();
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
