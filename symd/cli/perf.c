/* symd perf: from recordings to a report, a flame graph or another profiler's format. */
#include "symd/cli/commands.h"
#include "symd/cli/console.h"
#include "symd/cli/name_style.h"
#include "symd/cli/output_file.h"
#include "symd/cli/sample_filter.h"
#include "symd/cli/search_options.h"
#include "symd/perf/coverage.h"
#include "symd/perf/inputs.h"
#include "symd/profile/events.h"
#include "symd/profile/writer.h"

#include <base/file.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char usage[] =
    "Usage: symd perf [OPTION...] [INPUT...]\n"
    "\n"
    "Turns recordings from 'perf record' into a profile with inlined frames and source lines.\n"
    "\n"
    "An INPUT is a recording (a file, a --threads folder, or - for a pipe), a tarball from 'perf\n"
    "archive', a zip or tar of both, a binary or debug file, or a perf-PID.map. Any of them may "
    "be\n"
    "compressed. The default is a pipe on the standard input, or else perf.data.\n"
    "\n"
    "Output:\n"
    "  -f, --format F    report (the default), folded, pprof, flamegraph or script\n"
    "  -o, --output FILE Write to FILE; .folded, .pb.gz, .svg or .script chooses the format\n"
    "  --weight UNIT     Count samples (the default), or sum each sample's period\n"
    "  --names STYLE     full (the default), short or raw\n"
    "  --top N           Show N rows in each table of the report\n"
    "  --stats           Print counts, and the resolved share of each module, as JSON\n"
    "\n"
    "Choosing samples:\n"
    "  -e, --event NAME  This event, not the first one that has samples\n"
    "  --pid LIST        Only these processes, as in 12,34\n"
    "  --tid LIST        Only these threads\n"
    "  --comm LIST       Only threads of these names\n"
    "  --time FROM,TO    In seconds as 'perf script' shows them; +1,+2.5 counts from the start\n"
    "\n" SEARCH_HELP
    "  --trust-paths     Where a recording has no build-ids, use the files at its paths\n"
    "\n"
    "Example:\n"
    "  perf record -g target/release/app && symd perf -o app.svg\n";

struct format {
    const char *name;
    const char *extensions[6];
    profile_writer *write;
};

static const struct format formats[] = {
    {"report", {".txt"}, write_report},
    {"folded", {".folded", ".collapsed"}, write_folded},
    {"pprof", {".pb.gz", ".pprof", ".pprof.gz", ".prof", ".pb"}, write_pprof},
    {"flamegraph", {".svg"}, write_flame_graph},
    {"script", {".script", ".perf"}, write_script},
};

struct request {
    struct search_options search;
    struct perf_options options;
    struct view view;
    const struct format *format; /* NULL: only the statistics are wanted */
    const char *output;          /* NULL: the standard output */
    const char *event;
    bool wants_stats;
    VECTOR(const char *) inputs;
};

static void request_free(struct request *request)
{
    vector_free(&request->options.filter.pids);
    vector_free(&request->options.filter.tids);
    vector_free(&request->options.filter.names);
    vector_free(&request->inputs);
    search_options_free(&request->search);
}

static bool has_extension(const char *path, const char *extension)
{
    size_t length = strlen(path), size = strlen(extension);
    return length >= size && strcasecmp(path + length - size, extension) == 0;
}

static const struct format *format_of_path(const char *path)
{
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
        for (const char *const *extension = format->extensions; *extension; extension++)
            if (has_extension(path, *extension))
                return format;
    return NULL;
}

static bool refuse(const char *problem, const char *value)
{
    console_usage_error("perf", "%s, not '%s'", problem, value);
    return false;
}

static bool parse_format(const char *name, struct request *request)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcmp(formats[i].name, name) == 0) {
            request->format = &formats[i];
            return true;
        }
    }
    return refuse("--format takes report, folded, pprof, flamegraph or script", name);
}

static bool parse_count(const char *text, unsigned *count)
{
    char *end;
    *count = (unsigned)min_u64(strtoull(text, &end, 10), UINT32_MAX);
    return *text >= '0' && *text <= '9' && !*end && *count;
}

enum {
    OPTION_COMM = 256,
    OPTION_NAMES,
    OPTION_PID,
    OPTION_STATS,
    OPTION_TID,
    OPTION_TIME,
    OPTION_TOP,
    OPTION_TRUST_PATHS,
    OPTION_WEIGHT,
};

static const struct option long_options[] = {
    {"comm", required_argument, NULL, OPTION_COMM},
    {"event", required_argument, NULL, 'e'},
    {"format", required_argument, NULL, 'f'},
    {"help", no_argument, NULL, 'h'},
    {"input", required_argument, NULL, 'i'}, /* as perf spells it */
    {"names", required_argument, NULL, OPTION_NAMES},
    {"output", required_argument, NULL, 'o'},
    {"pid", required_argument, NULL, OPTION_PID},
    {"stats", no_argument, NULL, OPTION_STATS},
    {"tid", required_argument, NULL, OPTION_TID},
    {"time", required_argument, NULL, OPTION_TIME},
    {"top", required_argument, NULL, OPTION_TOP},
    {"trust-paths", no_argument, NULL, OPTION_TRUST_PATHS},
    {"weight", required_argument, NULL, OPTION_WEIGHT},
    SEARCH_OPTIONS,
    {0},
};

static void add_input(struct request *request, const char *path)
{
    if (!vector_push(&request->inputs, path))
        console_out_of_memory();
}

static bool parse_option(int option, char *value, struct request *request)
{
    struct sample_filter *filter = &request->options.filter;
    switch (option) {
    case 'e':
        request->event = value;
        return true;
    case 'f':
        return parse_format(value, request);
    case 'i':
        add_input(request, value);
        return true;
    case 'o':
        request->output = strcmp(value, "-") == 0 ? NULL : value;
        return *value || refuse("--output takes a file's name", value);
    case OPTION_COMM:
        return filter_parse_names("perf", value, filter);
    case OPTION_NAMES:
        return name_style_parse("perf", value, &request->options.names);
    case OPTION_PID:
        return filter_parse_pids("perf", value, filter);
    case OPTION_STATS:
        return request->wants_stats = true;
    case OPTION_TID:
        return filter_parse_tids("perf", value, filter);
    case OPTION_TIME:
        return filter_parse_time("perf", value, filter);
    case OPTION_TOP:
        return parse_count(value, &request->view.rows) || refuse("--top takes a count", value);
    case OPTION_TRUST_PATHS:
        return request->options.trust_paths = true;
    case OPTION_WEIGHT:
        request->view.weigh_by_period = strcmp(value, "period") == 0;
        return request->view.weigh_by_period || strcmp(value, "samples") == 0 ||
               refuse("--weight takes samples or period", value);
    default:
        return search_options_take(&request->search, "perf", option, value);
    }
}

/* Works out the format, and refuses combinations that would lose or garble something. */
static bool settle_output(struct request *request)
{
    const char *output = request->output;
    bool is_json = output && has_extension(output, ".json");
    if (!request->format && output && !(request->wants_stats && is_json)) {
        request->format = format_of_path(output);
        if (!request->format && strchr(path_base_name(output), '.'))
            console_message("%s: no format has this extension, so it gets the report; see --format",
                            output);
    }
    if (!request->format && (!request->wants_stats || (output && !is_json)))
        request->format = &formats[0];
    const char *problem = NULL;
    if (request->format && request->wants_stats && !output)
        problem = "--stats and --format cannot share the standard output; add -o FILE";
    else if (request->format && request->format->write == write_pprof && !output &&
             isatty(STDOUT_FILENO))
        problem = "pprof's format is binary; add -o FILE.pb.gz";
    if (problem)
        console_usage_error("perf", "%s", problem);
    return !problem;
}

/* The report's three tables share the height of a terminal. */
static void fit_report(struct request *request)
{
    const unsigned other_lines = 10, fewest_rows = 5, usual_rows = 20;
    struct view *view = &request->view;
    struct winsize size = {0};
    if (!request->output) {
        const char *columns = getenv("COLUMNS");
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
        if (!columns || !parse_count(columns, &view->columns))
            view->columns = size.ws_col ? size.ws_col : isatty(STDOUT_FILENO) ? 80 : 0;
    }
    if (!view->rows && size.ws_row)
        view->rows =
            (unsigned)max_u64(size.ws_row, other_lines + 3 * fewest_rows) / 3 - other_lines / 3;
    if (!view->rows)
        view->rows = usual_rows;
}

/* Scripts leave all sorts on the standard input, so it counts only if something comes through. */
static bool is_input_piped(bool has_alternative)
{
    const int patience = 2000; /* milliseconds */
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0)
        return false;
    if (S_ISREG(status.st_mode))
        return status.st_size > 0 && lseek(STDIN_FILENO, 0, SEEK_CUR) == 0;
    if (!S_ISFIFO(status.st_mode))
        return false;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&input, 1, has_alternative ? patience : -1) == 0)
        console_message("the pipe is silent, so perf.data is read; pass - to wait for the pipe");
    return input.revents & POLLIN;
}

static bool add_default_input(struct request *request)
{
    bool has_file = access("perf.data", F_OK) == 0;
    bool is_piped = is_input_piped(has_file);
    if (is_piped || has_file)
        add_input(request, is_piped ? "-" : "perf.data");
    else
        console_message("there is no perf.data here; name a recording, or make one with 'perf "
                        "record -g PROGRAM'");
    return is_piped || has_file;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool check_paths(const struct request *request, struct symd_error *error)
{
    vector_each(input, &request->inputs)
        if (request->output && is_same_file(*input, request->output))
            return fail(error, SYMD_ERROR_ARGUMENT, "%s: is an input; name another file to write",
                        request->output);
    return !request->output || output_file_check(request->output, error);
}

static bool check_samples(const struct perf_session *session, const struct request *request,
                          struct symd_error *error)
{
    const double second = 1e9;
    uint64_t kept = 0, selected = 0;
    vector_each(event, &session->profile.events) {
        kept += event->is_dummy ? 0 : event->samples;
        selected += event->is_selected ? event->samples : 0;
    }
    if (selected)
        return true;
    if (kept)
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "there are no samples of '%s'; --stats counts those of each event",
                    request->event);
    if (!session->filtered_samples)
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "%s: holds no samples; record for longer, or in a virtual machine with "
                    "'-e cpu-clock'",
                    request->inputs.items[0]);
    return fail(error, SYMD_ERROR_NOT_FOUND,
                "none of the %" PRIu64 " samples, from %.6f to %.6f s, passes --pid, --tid, --comm "
                "and --time; '--format script' lists them",
                session->filtered_samples, (double)session->first_time / second,
                (double)vector_last(&session->recordings)->last_time / second);
}

static bool write_result(const struct perf_session *session, const struct request *request,
                         const struct format *format, const char *path, struct symd_error *error)
{
    CLEANUP(output_file_close) struct output_file file = {.descriptor = -1};
    if (path && !output_file_open(&file, path, error))
        return false;
    struct sink sink = {.descriptor = path ? file.descriptor : STDOUT_FILENO};
    bool had_memory = format ? format->write(&session->profile, &request->view, &sink)
                             : perf_write_stats(session, &sink.text);
    if (had_memory)
        sink_flush(&sink);
    text_free(&sink.text);
    if (!had_memory)
        return fail_memory(error);
    if (sink.error == EPIPE) /* the reader has seen enough */
        _exit(EXIT_FAILURE);
    errno = sink.error;
    if (sink.error)
        return fail_errno(error, "write", path ? path : "the standard output");
    return !path || output_file_commit(&file, error);
}

static bool run(struct perf_session *session, const struct request *request,
                struct symd_error *error)
{
    if (!check_paths(request, error) || !perf_session_init(session, &request->options, error) ||
        !perf_read_inputs(session, request->inputs.items, request->inputs.count, error) ||
        !profile_select_events(&session->profile, request->event, error) ||
        (request->format && !check_samples(session, request, error)) ||
        !perf_resolve(session, error))
        return false;
    console_end_progress();
    if (request->format && !write_result(session, request, request->format, request->output, error))
        return false;
    const char *stats_path = request->format ? NULL : request->output;
    if (request->wants_stats && !write_result(session, request, NULL, stats_path, error))
        return false;
    return perf_warn_of_gaps(session) || fail_memory(error);
}

static void warn(const char *message)
{
    console_message("%s", message);
}

int command_perf(int argc, char **argv)
{
    CLEANUP(request_free)
    struct request request = {
        .options = {.filter.until.time = UINT64_MAX, .warn = warn, .progress = console_progress}};
    for (int option;
         (option = console_next_option("perf", argc, argv, ":e:f:hi:o:", long_options)) != -1;) {
        if (option == 'h')
            return console_print(usage);
        if (!parse_option(option, optarg, &request))
            return EXIT_USAGE;
    }
    if (!settle_output(&request))
        return EXIT_USAGE;
    fit_report(&request);
    while (optind < argc)
        add_input(&request, argv[optind++]);
    if (!request.inputs.count && !add_default_input(&request))
        return EXIT_BAD_INPUT;
    request.view.keep_other_events = !request.event;
    request.options.is_for_script = request.format && request.format->write == write_script;

    request.options.sysroot = request.search.options.sysroot;
    request.options.symbolizer = search_options_start(&request.search);
    if (!request.options.symbolizer)
        return EXIT_USAGE;

    CLEANUP(perf_session_free) struct perf_session session = {0};
    struct symd_error error;
    bool succeeded = run(&session, &request, &error);
    if (!succeeded)
        console_message("%s", error.message);
    return succeeded ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
