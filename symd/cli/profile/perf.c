/* symd perf: from recordings to a report, a flame graph or another profiler's format. */
#include "symd/base/clock.h"
#include "symd/base/file.h"
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/profile/profile_load.h"
#include "symd/cli/profile/profile_output.h"
#include "symd/cli/profile/profile_show.h"
#include "symd/cli/profile/source_options.h"
#include "symd/session/coverage.h"
#include "symd/source/text.h"

#include <unistd.h>

static const char usage[] =
    "Usage: symd perf [OPTION...] [INPUT...]\n"
    "\n"
    "Turns recordings from 'perf record' into a profile with inlined frames and source lines.\n"
    "'symd report' is the same command.\n"
    "\n"
    "An INPUT is a recording (a file, a --threads folder, or - for a pipe), a pprof file, a heap\n"
    "dump, a tarball from 'perf archive', a zip or tar of those, a binary or debug file, or a\n"
    "perf-PID.map. Any may be compressed. The default is a pipe on stdin, or else perf.data.\n"
    "\n"
    "Output:\n"
    "  -f, --format F    report (the default), tree, timeline, json, flamegraph, firefox, folded,\n"
    "                    pprof or script\n" JSON_HELP
    "  -o, --output FILE Write to FILE; .json, .svg, .json.gz (firefox), .folded, .pb.gz or\n"
    "                    .script chooses the format\n"
    "  --by GROUP        function, line, file, crate, module, thread, comm, process, task or\n"
    "                    type: one table. Any other format starts its stacks at the async task,\n"
    "                    or at the type that a Rust program allocated\n"
    "  --callers FUNCTION  Show who calls it and what it calls, with call sites\n"
    "  --tree            The call tree; with --format json, as JSON\n"
    "  --timeline        The timeline, likewise\n"
    "  --inverted        Start a tree or a flame graph from where the time is spent\n"
    "  --no-fold         Show the library frames that only pass control on, and all recursion\n"
    "  --fold            Fold them also in the formats for programs\n"
    "  --names STYLE     short (for people), full (for programs; lists instances) or raw\n"
    "  --weight UNIT     period (for people, as in perf report) or samples (for programs)\n"
    "  --top N           Show N rows in each table, or N frames of a tree\n"
    "  --embed-source    Put the sampled source files into a firefox profile\n" SOURCE_MAP_HELP
    "  --stats           Print counts, and the resolved share of each module, as "
    "JSON\n" TERMINAL_HELP "\n" PROFILE_HELP "\n"
    "Examples:\n"
    "  symd record target/release/app && symd perf -o app.svg\n"
    "  symd perf --callers malloc\n"
    "  symd perf --by task --format tree\n"
    "  symd report --by type jeprof.heap\n";

struct request {
    struct profile_options common;
    const struct output_format *format; /* NULL: only the statistics are wanted */
    struct source_options sources;
    bool wants_sources;
    bool wants_stats;
    bool wants_timeline;
};

static void request_free(struct request *request)
{
    profile_options_free(&request->common);
    source_options_free(&request->sources);
}

static bool parse_format(const char *name, struct request *request)
{
    request->format = format_named(name);
    if (request->format)
        return true;
    AUTO_TEXT struct text problem = {0};
    text_string(&problem, "--format takes ");
    list_formats(&problem);
    return profile_options_refuse(&request->common, text_terminated(&problem), name);
}

enum {
    OPTION_STATS = 256,
    OPTION_CALLERS,
    OPTION_EMBED_SOURCE,
    OPTION_FOLD,
    OPTION_INVERTED,
    OPTION_NO_FOLD,
    OPTION_SOURCE_MAP,
    OPTION_TIMELINE,
    OPTION_TREE,
};

static const struct option long_options[] = {
    {"by", required_argument, NULL, OPTION_BY},
    {"callers", required_argument, NULL, OPTION_CALLERS},
    {"embed-source", no_argument, NULL, OPTION_EMBED_SOURCE},
    {"fold", no_argument, NULL, OPTION_FOLD},
    {"format", required_argument, NULL, 'f'},
    {"input", required_argument, NULL, 'i'}, /* as perf spells it */
    {"inverted", no_argument, NULL, OPTION_INVERTED},
    {"no-fold", no_argument, NULL, OPTION_NO_FOLD},
    {"source-map", required_argument, NULL, OPTION_SOURCE_MAP},
    {"stats", no_argument, NULL, OPTION_STATS},
    {"timeline", no_argument, NULL, OPTION_TIMELINE},
    {"tree", no_argument, NULL, OPTION_TREE},
    TERMINAL_OPTIONS,
    PROFILE_OPTIONS,
    {0},
};

static bool parse_option(int option, char *value, struct request *request)
{
    struct profile_options *common = &request->common;
    switch (option) {
    case 'f':
        return parse_format(value, request);
    case OPTION_CALLERS:
        common->function = value;
        return *value || profile_options_refuse(common, "--callers takes a function's name", value);
    case OPTION_EMBED_SOURCE:
        return request->wants_sources = true;
    case OPTION_SOURCE_MAP:
        return source_options_map(&request->sources, "perf", value);
    case OPTION_FOLD:
    case OPTION_NO_FOLD:
        common->wants_folding = option == OPTION_FOLD;
        common->view.is_unfolded = option == OPTION_NO_FOLD;
        return true;
    case OPTION_INVERTED:
        return common->view.is_inverted = true;
    case OPTION_STATS:
        return request->wants_stats = true;
    case OPTION_TIMELINE:
        return request->wants_timeline = true;
    case OPTION_TREE:
        return common->view.is_tree = true;
    default:
        return profile_options_take(common, option, value);
    }
}

static void choose_format(struct request *request)
{
    const char *output = request->common.output;
    bool is_json = output && path_has_extension(output, ".json");
    if (request->format || (request->wants_stats && (!output || is_json)))
        return;
    request->format = output ? format_of_path(output) : NULL;
    if (!request->format && output && strchr(path_base_name(output), '.'))
        console_message("%s: no format has this extension, so it gets the report; see --format",
                        output);
    request->format = request->format ?: format_named("report");
}

/* A combination that would lose or garble something, or NULL. */
static const char *find_conflict(const struct request *request)
{
    const struct profile_options *common = &request->common;
    const struct view *view = &common->view;
    unsigned traits = request->format ? request->format->traits : 0;
    bool has_tables = (traits & FORMAT_HAS_TABLES) && !view->is_tree;
    bool is_rooted = grouping_roots_stacks(view->grouping);
    if (request->format && request->wants_stats && !common->output)
        return "--stats and --format cannot share the standard output; add -o FILE";
    if (!request->format && (view->keeps_only_own_code || view->focus.count || view->ignore.count))
        return "--stats counts all code, so it cannot go with --own-code, --crate, --focus or "
               "--ignore";
    if ((traits & FORMAT_IS_BINARY) && !common->output && isatty(STDOUT_FILENO))
        return "this format is binary; add -o FILE";
    if (view->is_grouped && !has_tables && (!is_rooted || !request->format))
        return "--by groups the report; other formats take only --by task or type";
    if (common->function && (!has_tables || (view->is_grouped && !is_rooted)))
        return "--callers is a report of its own; for any other, try --focus";
    if (view->is_inverted && !(traits & FORMAT_INVERTS))
        return "--inverted goes with a tree, a flame graph or folded stacks";
    if (view->is_tree && !(traits & FORMAT_HAS_TABLES) &&
        (!request->format || request->format->write != write_tree))
        return "--tree goes with the formats report and json";
    if (request->wants_sources && (!request->format || request->format->write != write_firefox))
        return "--embed-source goes with --format firefox";
    if (request->sources.places.mappings.count && !request->wants_sources)
        return "--source-map goes with --embed-source";
    if (view->grouping == GROUP_TASK && common->session.resolver.names == SYMD_NAMES_RAW)
        return "raw names do not tell async code from closures, so --by task needs others";
    return NULL;
}

static bool write_stats(const struct session *session, const char *path, struct symd_error *error)
{
    AUTO_OUTPUT struct profile_output output;
    return profile_output_open(&output, path, error) &&
           (session_write_stats(session, &output.sink.text) || fail_memory(error)) &&
           profile_output_commit(&output, error);
}

static bool show(struct session *session, const struct request *request, struct symd_error *error)
{
    CLEANUP(source_texts_free)
    struct source_texts texts = {&request->sources.places,
                                 session->profile.recordings.items[0].written / SECOND,
                                 .notifier = &console_notifier};
    struct profile_options options = request->common;
    options.view.sources = request->wants_sources ? &texts : NULL;
    if (!profile_show(session, &options, request->format, error))
        return false;
    size_t found = 0;
    vector_each(file, &texts.files)
        found += file->is_found;
    if (request->wants_sources)
        console_message("the profile holds the text of %zu of its %zu source files", found,
                        texts.files.count);
    return true;
}

static bool run(struct session *session, const struct request *request, struct symd_error *error)
{
    const struct profile_options *common = &request->common;
    if (!profile_load(session, common, common->inputs.items, common->inputs.count, error))
        return false;
    if (!request->format)
        return write_stats(session, common->output, error) &&
               (session_warn_of_causes(session) || fail_memory(error));
    return show(session, request, error) &&
           (!request->wants_stats || write_stats(session, NULL, error));
}

int command_perf(int argc, char **argv)
{
    CLEANUP(request_free)
    struct request request = {.common = profile_options_for("perf"),
                              .sources = source_options_usual()};
    struct profile_options *common = &request.common;
    for (int option;
         (option = profile_next_option("perf", argc, argv, ":e:f:hi:o:p:", long_options)) != -1;) {
        if (option == 'h')
            return console_print(usage);
        if (!parse_option(option, optarg, &request))
            return EXIT_USAGE;
    }
    choose_format(&request);
    if (request.wants_timeline &&
        !(request.format && (request.format = format_as_timeline(request.format))))
        return console_usage_error("perf", "--timeline goes with the formats report and json");
    if (request.format)
        profile_prepare(common, request.format);
    const char *conflict = find_conflict(&request);
    if (conflict)
        return console_usage_error("perf", "%s", conflict);
    if (!profile_options_add_inputs(common, argv + optind))
        return EXIT_BAD_INPUT;
    common->allows_no_samples = !request.format;
    if (!profile_options_start(common))
        return EXIT_USAGE;

    CLEANUP(session_free) struct session session = {0};
    struct symd_error error;
    bool succeeded = run(&session, &request, &error);
    if (!succeeded)
        console_message("%s", error.message);
    return succeeded ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
