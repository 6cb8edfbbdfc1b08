/* symd symbolize */
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/name_style.h"
#include "symd/cli/common/output_file.h"
#include "symd/cli/common/process_options.h"
#include "symd/cli/symbolize/input.h"
#include "symd/cli/symbolize/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const char help[] =
    "Usage: symd symbolize [OPTION...] [INPUT]\n"
    "\n"
    "Copies a log, and gives the backtraces in it their names, inlined calls and source lines.\n"
    "It reads those of Rust (RUST_BACKTRACE=full), the sanitizers, glibc, gdb, systemd-coredump,\n"
    "the kernel, bpftrace, Seastar and ESP-IDF, folded stacks and LLVM's markup. Where a trace\n"
    "does not say which build ran or where that was loaded, symd works it out, or says why not.\n"
    "Given a core file, it prints the signal and the stack of every thread. Given a pprof file,\n"
    "it writes a copy with functions and lines, found by build-id.\n"
    "INPUT may be compressed. The default is standard input, which may be a live pipe.\n"
    "\n"
    "  -e, --exe PROGRAM   The program or its debug file, by path or build-id; may be repeated\n"
    "                      (default: whichever build in the cache fits)\n"
    "  -o, --output FILE   Write to FILE\n"
    "  --json              Print one JSON object per trace, and nothing else\n" PROCESS_HELP
    "  --names STYLE       full (the default), short or raw\n"
    "  --server URL        Send the whole input to a 'symd serve', with the token in $SYMD_TOKEN\n"
    "\n" SEARCH_HELP "\n"
    "Examples:\n"
    "  symd symbolize -e target/release/app panic.txt\n"
    "  journalctl -f -u app | symd symbolize\n"
    "  coredumpctl dump app | symd symbolize\n"
    "  symd symbolize heap.pb.gz -o named.pb.gz\n";

enum {
    OPTION_JSON = 0x100,
    OPTION_BASE,
    OPTION_MAPS,
    OPTION_NAMES,
    OPTION_SERVER,
};

static bool choose_programs(struct symbolize_job *job, struct symd_error *error)
{
    vector_each(name, &job->programs) {
        struct build_id id = names_build_id(*name) ? build_id_parse(*name) : (struct build_id){0};
        if (!(id.size ? builds_find_id(&job->builds, &id, BUILD_CHOSEN, error)
                      : builds_choose_path(&job->builds, *name, error)))
            return false;
    }
    return true;
}

static void show_notice(void *context, enum symd_notice kind, const char *message)
{
    struct symbolize_job *job = context;
    job->has_warned = true;
    console_notifier.receive(NULL, kind, message);
}

static void mention_unused_programs(const struct symbolize_job *job)
{
    bool is_explained = job->has_warned || !job->has_read_text;
    vector_each(build, &job->builds.all)
        is_explained &= !(*build)->is_used;
    vector_each(build, &job->builds.all)
        if (!is_explained && (*build)->origin == BUILD_CHOSEN && !(*build)->is_used)
            console_message("%s: was not used, as no frame that lacks its lines was found in it",
                            build_label(*build).text);
}

static bool flush_output(struct symbolize_job *job, struct symd_error *error)
{
    sink_flush(&job->sink);
    errno = job->sink.error;
    return !errno || fail_errno(error, "write", job->output_path ? job->output_path : "the output");
}

static bool run(struct symbolize_job *job, const char *path, struct symd_error *error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    AUTO_CLOSE int opened = is_stdin ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (!is_stdin && opened < 0)
        return fail_errno(error, "read", path);
    CLEANUP(output_file_close) struct output_file output = {.descriptor = -1};
    if ((!job->server && !choose_programs(job, error)) ||
        (job->output_path && !output_file_open(&output, job->output_path, error)))
        return false;
    job->sink.descriptor = job->output_path ? output.descriptor : STDOUT_FILENO;
    if (is_stdin && isatty(STDIN_FILENO))
        console_message("paste the trace, and end with Ctrl-D");
    bool is_read = (job->server ? symbolize_remotely : symbolize_input)(
        job, is_stdin ? "standard input" : path, is_stdin ? STDIN_FILENO : opened, error);
    if (!flush_output(job, is_read ? error : NULL) || !is_read)
        return false;
    mention_unused_programs(job);
    return output_file_commit(&output, error);
}

/* EXIT_SUCCESS, or the status to end with after a message. */
static int take_option(struct symbolize_job *job, int option)
{
    switch (option) {
    case 'e':
        if (!vector_push(&job->programs, optarg))
            console_out_of_memory();
        return EXIT_SUCCESS;
    case 'o':
        job->output_path = strcmp(optarg, "-") == 0 ? NULL : optarg;
        return EXIT_SUCCESS;
    case OPTION_JSON:
        job->options.writes_json = true;
        return EXIT_SUCCESS;
    case OPTION_BASE:
        job->options.has_base = true;
        return base_option_parse("symbolize", optarg, &job->options.base) ? 0 : EXIT_USAGE;
    case OPTION_MAPS:
        job->options.maps = &job->maps;
        return maps_option_read(optarg, &job->maps) ? 0 : EXIT_BAD_INPUT;
    case OPTION_SERVER:
        job->server = optarg;
        return EXIT_SUCCESS;
    case OPTION_NAMES:
        return name_style_parse("symbolize", optarg, &job->options.names) ? 0 : EXIT_USAGE;
    default:
        return search_options_take(&job->search, "symbolize", option, optarg) ? 0 : EXIT_USAGE;
    }
}

static void job_free(struct symbolize_job *job)
{
    builds_free(&job->builds);
    maps_free(&job->maps);
    vector_free(&job->programs);
    text_free(&job->sink.text);
    search_options_free(&job->search);
}

int command_symbolize(int argc, char **argv)
{
    static const struct option options[] = {
        {"exe", required_argument, NULL, 'e'},
        {"output", required_argument, NULL, 'o'},
        {"json", no_argument, NULL, OPTION_JSON},
        {"base", required_argument, NULL, OPTION_BASE},
        {"maps", required_argument, NULL, OPTION_MAPS},
        {"names", required_argument, NULL, OPTION_NAMES},
        {"server", required_argument, NULL, OPTION_SERVER},
        {"help", no_argument, NULL, 'h'},
        SEARCH_OPTIONS,
        {0},
    };
    CLEANUP(job_free)
    struct symbolize_job job = {
        .options = {.builds = &job.builds, .trusts_paths = true, .notifier = {show_notice, &job}}};
    for (int option;
         (option = console_next_option("symbolize", argc, argv, ":he:o:", options)) != -1;) {
        if (option == 'h')
            return console_print(help);
        int status = take_option(&job, option);
        if (status != EXIT_SUCCESS)
            return status;
    }
    if (argc - optind > 1)
        return console_usage_error("symbolize", "give one input; a program goes after -e");
    if (job.options.has_base && job.options.maps)
        return console_usage_error("symbolize", "--base and --maps exclude each other");
    if (job.server && job.options.maps)
        return console_usage_error("symbolize",
                                   "a server reads no path, so give it --base, not --maps");
    if (!(job.builds.symbolizer = search_options_start(&job.search)))
        return EXIT_BAD_INPUT;
    struct symd_error error;
    if (!run(&job, optind < argc ? argv[optind] : "-", &error)) {
        if (job.sink.error != EPIPE) /* the reader has seen enough */
            console_message("%s", error.message);
        return EXIT_BAD_INPUT;
    }
    return job.search.met_damage ? EXIT_BAD_INPUT : EXIT_SUCCESS;
}
