/* symd record: runs `perf record` with flags that give whole stacks, and shows the report. */
#include "symd/base/file.h"
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/quantity.h"
#include "symd/cli/profile/profile_load.h"
#include "symd/cli/profile/profile_show.h"
#include "symd/cli/profile/sample_filter.h"
#include "symd/cli/record/child.h"
#include "symd/cli/record/keep.h"
#include "symd/cli/record/perf_command.h"

#include <errno.h>

static const char usage[] =
    "Usage: symd record [OPTION...] [PERF-OPTION...] [--] COMMAND [ARGUMENT...]\n"
    "       symd record [OPTION...] [PERF-OPTION...] -p PID [-- sleep SECONDS]\n"
    "\n"
    "Runs 'perf record' with an event that works here and a way to get whole stacks, keeps the\n"
    "programs that ran in the cache, and prints the report. Ctrl-C ends the recording. The exit\n"
    "status is the command's. Options that are not listed go to perf, and overrule symd's choice.\n"
    "\n"
    "Options:\n"
    "  --wall            Also record where threads wait, and for how long\n"
    "  -o, --output FILE Write the recording to FILE (default: perf.data)\n"
    "  -p, --pid LIST    Record these running processes, until they or the command end\n"
    "  -q, --quiet       Print neither perf's command nor the report\n"
    "  --cache-dir DIR   The cache (default: $SYMD_CACHE, else ~/.cache/symd)\n"
    "\n"
    "Environment:\n"
    "  PERF                The perf to run (default: the one on PATH)\n"
    "  SYMD_RECORD_BUDGET  The most that the kept programs may take (default: 2G)\n"
    "\n"
    "Examples:\n"
    "  symd record target/release/app input.txt\n"
    "  symd record --wall -F 199 -p 1234 -- sleep 10\n"
    "  cargo run --release --config 'target.\"cfg(unix)\".runner=\"symd record\"'\n";

enum {
    OPTION_RECORD_WAITS = 256,
    PERF_CALL_GRAPH,
    PERF_OTHER,
};

/* Ours, and then those of perf's that take a value or overrule us. Any other is passed on as it is.
 */
static const char letters[] = "+:ho:p:q"
                              "c:C:D:e:F:gG:I::j:k:m:r:S::t:u:z::";

/* clang-format off */
#define WITH_VALUE(name) {name, required_argument, NULL, PERF_OTHER}

static const struct option long_options[] = {
    {"cache-dir", required_argument, NULL, OPTION_CACHE_DIR},
    {"help", no_argument, NULL, 'h'},
    {"output", required_argument, NULL, 'o'},
    {"pid", required_argument, NULL, 'p'},
    {"quiet", no_argument, NULL, 'q'},
    {"wall", no_argument, NULL, OPTION_RECORD_WAITS},

    {"call-graph", required_argument, NULL, PERF_CALL_GRAPH},
    {"clockid", required_argument, NULL, 'k'},
    {"compression-level", optional_argument, NULL, 'z'},
    {"count", required_argument, NULL, 'c'},
    {"event", required_argument, NULL, 'e'},
    {"freq", required_argument, NULL, 'F'},
    {"mmap-pages", required_argument, NULL, 'm'},
    WITH_VALUE("affinity"), WITH_VALUE("branch-filter"), WITH_VALUE("cgroup"),
    WITH_VALUE("control"), WITH_VALUE("cpu"), WITH_VALUE("delay"), WITH_VALUE("filter"),
    WITH_VALUE("max-size"), WITH_VALUE("mmap-flush"), WITH_VALUE("num-thread-synthesize"),
    WITH_VALUE("off-cpu-thresh"), WITH_VALUE("proc-map-timeout"), WITH_VALUE("realtime"),
    WITH_VALUE("synth"), WITH_VALUE("tid"), WITH_VALUE("uid"), WITH_VALUE("vmlinux"),
    {"off-cpu", no_argument, NULL, PERF_OTHER}, /* which is not short for the one above */
    {0},
};
/* clang-format on */

struct request {
    struct perf_request perf;
    struct subject subject;
    struct profile_options report;
    path_list spellings; /* of the flags in `perf` */
    uint64_t budget;
    bool is_quiet;
};

static void request_free(struct request *request)
{
    vector_free(&request->perf.flags);
    subject_free(&request->subject);
    profile_options_free(&request->report);
    path_list_free(&request->spellings);
}

static unsigned topic_of(int option)
{
    switch (option) {
    case 'e':
        return TOPIC_EVENT;
    case 'c':
    case 'F':
        return TOPIC_RATE;
    case 'g':
    case PERF_CALL_GRAPH:
        return TOPIC_STACKS;
    case 'm':
        return TOPIC_BUFFER;
    case 'k':
        return TOPIC_CLOCK;
    case 'z':
        return TOPIC_COMPRESSION;
    default:
        return 0;
    }
}

/* Takes over `word`. */
static void pass_word(struct request *request, char *word)
{
    vector_push(&request->spellings, word);
    vector_push(&request->perf.flags, word);
}

/* Spells again what getopt has taken apart. `name` is NULL for a letter. */
static void pass_on(struct request *request, int option, const char *name, char *const *argv)
{
    bool is_apart = optarg && optarg == argv[optind - 1];
    const char *attached = optarg && !is_apart ? optarg : "";
    request->perf.decided |= topic_of(option);
    if (option == '?')
        pass_word(request, optopt ? string_format("-%c", optopt) : strdup(argv[optind - 1]));
    else if (name)
        pass_word(request, string_format("--%s%s%s", name, *attached ? "=" : "", attached));
    else
        pass_word(request, string_format("-%c%s", option, attached));
    if (is_apart)
        pass_word(request, strdup(optarg));
}

/* -1 to go on, or else the exit status. */
static int parse_options(struct request *request, int argc, char **argv)
{
    for (int option, index = -1;
         (option = getopt_long(argc, argv, letters, long_options, &index)) != -1; index = -1) {
        if (option == 'h')
            return console_print(usage);
        if (option == ':')
            return console_usage_error("record", "%s needs a value", argv[optind - 1]);
        if (option == 'o')
            request->perf.output = optarg;
        else if (option == 'p')
            request->perf.pids = optarg;
        else if (option == 'q')
            request->is_quiet = true;
        else if (option == OPTION_RECORD_WAITS)
            request->perf.wants_waits = true;
        else if (option == OPTION_CACHE_DIR)
            search_options_take(&request->report.search, "record", option, optarg);
        else
            pass_on(request, option, index < 0 ? NULL : long_options[index].name, argv);
    }
    if (request->is_quiet)
        pass_word(request, strdup("--quiet"));
    request->perf.command = argv + optind;

    const char *budget = getenv("SYMD_RECORD_BUDGET"), *output = request->perf.output;
    if (budget && *budget && !parse_size(budget, &request->budget))
        return console_usage_error("record",
                                   "SYMD_RECORD_BUDGET takes a size, as in 500M, not '%s'", budget);
    if (!*output || strcmp(output, "-") == 0)
        return console_usage_error("record", "--output takes a file's name, not '%s'", output);
    if (optind == argc && !request->perf.pids)
        return console_usage_error("record", "give a command to run, or -p PID");
    return -1;
}

static int find_subject(struct request *request)
{
    if (!request->perf.pids && subject_add_command(&request->subject, *request->perf.command))
        return -1;
    if (!request->perf.pids)
        return errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;

    AUTO_FREE char *typed = strdup(request->perf.pids);
    struct sample_filter filter = {0};
    int status = filter_parse_pids("record", typed, &filter) ? -1 : EXIT_USAGE;
    AUTO_TEXT struct text list = {0}; /* pgrep and pidof use other separators than perf */
    vector_each(pid, &filter.pids) {
        text_format(&list, "%s%d", list.length ? "," : "", *pid);
        if (status < 0 && !subject_add_process(&request->subject, *pid))
            status = EXIT_BAD_INPUT;
    }
    filter_free(&filter);
    vector_push(&request->spellings, strdup(text_terminated(&list)));
    request->perf.pids = *vector_last(&request->spellings);
    return status;
}

/* A run too short for a sample is no failure, since tests and tools are run this way too. */
static bool keep_and_show(struct request *request)
{
    struct profile_options *options = &request->report;
    const struct output_format *report = format_named("report");
    if (request->perf.wants_waits && !request->is_quiet)
        profile_options_take(options, OPTION_WALL, NULL);
    profile_prepare(options, report);
    options->has_no_pager = true;
    options->allows_no_samples = request->is_quiet;
    CLEANUP(session_free) struct session session = {0};
    struct symd_error error;
    bool is_loaded = profile_load(&session, options, &request->perf.output, 1, &error);
    keep_modules(options->search.symbolizer, &request->subject, &session.profile, request->budget);
    if (is_loaded && (request->is_quiet || profile_show(&session, options, report, &error)))
        return true;
    console_message("%s", error.message);
    return !is_loaded && error.status == SYMD_ERROR_NOT_FOUND;
}

static int record(struct request *request)
{
    struct perf_request *perf = &request->perf;
    struct symd_symbolizer *symbolizer = request->report.search.symbolizer;
    CLEANUP(perf_command_free) struct perf_command command = {0};
    perf->has_frame_pointers = !(perf->decided & TOPIC_STACKS) &&
                               subject_keeps_frame_pointers(&request->subject, symbolizer);
    if (!perf_command_choose(&command, perf))
        return EXIT_BAD_INPUT;
    keep_programs(symbolizer, &request->subject);

    AUTO_TEXT struct text line = {0};
    child_spell(&line, command.words.items);
    if (!request->is_quiet)
        console_message("%s", text_terminated(&line));
    struct file_stamp before = file_stamp_of_path(perf->output);
    int status = child_attend(command.words.items);
    if (file_has_stamp(perf->output, &before) || !file_stamp_of_path(perf->output).size) {
        console_message("%s: perf made no recording%s", perf->output,
                        request->is_quiet ? "; without --quiet it says why" : "");
        return status > 0 ? status : EXIT_BAD_INPUT;
    }
    bool is_shown = keep_and_show(request);
    if (*perf->command && status) /* without one, a signal is the usual end */
        return status;
    return is_shown ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}

int command_record(int argc, char **argv)
{
    CLEANUP(request_free)
    struct request request = {.perf.output = "perf.data",
                              .report = profile_options_for("record"),
                              .budget = DEFAULT_RECORD_BUDGET};
    int status = parse_options(&request, argc, argv);
    if (status < 0)
        status = find_subject(&request);
    if (status < 0)
        status = profile_options_start(&request.report) ? record(&request) : EXIT_USAGE;
    return status;
}
