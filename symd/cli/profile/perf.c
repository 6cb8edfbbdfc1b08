/* symd perf: from recordings to a report, a flame graph or another profiler's format. */
#include "symd/base/file.h"
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/profile/profile_load.h"
#include "symd/cli/profile/profile_output.h"
#include "symd/session/coverage.h"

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
    "  --weight UNIT     samples (the default) or period, which sums their periods\n"
    "  --names STYLE     full (the default), short or raw\n"
    "  --by GROUP        One table: by function, line, file, crate, module or thread\n"
    "  --top N           Show N rows in each table of the report\n"
    "  --stats           Print counts, and the resolved share of each module, as JSON\n"
    "\n" PROFILE_HELP "\n"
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
    struct profile_options common;
    const struct format *format; /* NULL: only the statistics are wanted */
    bool wants_stats;
};

static void request_free(struct request *request)
{
    profile_options_free(&request->common);
}

static const struct format *format_of_path(const char *path)
{
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
        for (const char *const *extension = format->extensions; *extension; extension++)
            if (path_has_extension(path, *extension))
                return format;
    return NULL;
}

static bool parse_format(const char *name, struct request *request)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcmp(formats[i].name, name) == 0) {
            request->format = &formats[i];
            return true;
        }
    }
    return profile_options_refuse(
        &request->common, "--format takes report, folded, pprof, flamegraph or script", name);
}

enum {
    OPTION_STATS = 256
};

static const struct option long_options[] = {
    {"by", required_argument, NULL, OPTION_BY},
    {"format", required_argument, NULL, 'f'},
    {"input", required_argument, NULL, 'i'}, /* as perf spells it */
    {"stats", no_argument, NULL, OPTION_STATS},
    PROFILE_OPTIONS,
    {0},
};

static bool parse_option(int option, char *value, struct request *request)
{
    switch (option) {
    case 'f':
        return parse_format(value, request);
    case OPTION_STATS:
        return request->wants_stats = true;
    default:
        return profile_options_take(&request->common, option, value);
    }
}

/* Works out the format, and refuses combinations that would lose or garble something. */
static bool settle_output(struct request *request)
{
    const char *output = request->common.output;
    bool is_json = output && path_has_extension(output, ".json");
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
    else if (request->common.view.is_grouped && request->format != &formats[0])
        problem = "--by groups the report, and no other format";
    else if (request->wants_stats && request->common.wants_own_code)
        problem = "--stats counts all code, so it cannot go with --own-code or --crate";
    if (problem)
        console_usage_error("perf", "%s", problem);
    return !problem;
}

static bool write_result(const struct session *session, const struct request *request,
                         const struct format *format, const char *path, struct symd_error *error)
{
    AUTO_OUTPUT struct profile_output output;
    if (!profile_output_open(&output, path, error))
        return false;
    bool had_memory = format ? format->write(&session->profile, &request->common.view, &output.sink)
                             : session_write_stats(session, &output.sink.text);
    return had_memory ? profile_output_commit(&output, error) : fail_memory(error);
}

static bool run(struct session *session, const struct request *request, struct symd_error *error)
{
    const struct profile_options *common = &request->common;
    if (!profile_load(session, common, common->inputs.items, common->inputs.count, error))
        return false;
    if (common->wants_own_code && !profile_apply_view(session, common, error))
        return false;
    if (request->format && !write_result(session, request, request->format, common->output, error))
        return false;
    const char *stats_path = request->format ? NULL : common->output;
    if (request->wants_stats && !write_result(session, request, NULL, stats_path, error))
        return false;
    return common->wants_own_code || session_warn_of_causes(session) || fail_memory(error);
}

int command_perf(int argc, char **argv)
{
    CLEANUP(request_free) struct request request = {.common = profile_options_for("perf")};
    struct profile_options *common = &request.common;
    for (int option;
         (option = console_next_option("perf", argc, argv, ":e:f:hi:o:", long_options)) != -1;) {
        if (option == 'h')
            return console_print(usage);
        if (!parse_option(option, optarg, &request))
            return EXIT_USAGE;
    }
    if (!settle_output(&request))
        return EXIT_USAGE;
    profile_options_fit_terminal(common, common->view.is_grouped ? 1 : 3);
    if (!profile_options_add_inputs(common, argv + optind))
        return EXIT_BAD_INPUT;
    common->allows_no_samples = !request.format;
    common->view.keep_other_events = !common->event;
    /* Folding moves time between functions, but never to another module or thread. */
    common->session.resolver.wants_identical_code = request.format == &formats[0] &&
                                                    common->view.grouping != GROUP_MODULE &&
                                                    common->view.grouping != GROUP_THREAD;
    common->session.wants_timeline = request.format && request.format->write == write_script;
    common->session.resolver.wants_symbol_offsets = common->session.wants_timeline;
    if (!profile_options_start(common))
        return EXIT_USAGE;

    CLEANUP(session_free) struct session session = {0};
    struct symd_error error;
    bool succeeded = run(&session, &request, &error);
    if (!succeeded)
        console_message("%s", error.message);
    return succeeded ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
