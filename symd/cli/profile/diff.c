/* symd diff: what changed between two recordings. */
#include "symd/base/file.h"
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/profile/profile_load.h"
#include "symd/cli/profile/profile_output.h"
#include "symd/output/diff_writer.h"
#include "symd/session/coverage.h"

static const char usage[] =
    "Usage: symd diff [OPTION...] BEFORE AFTER\n"
    "\n"
    "Compares two recordings or packs. Functions are matched by short name, so that other builds\n"
    "line up. Each change is given in events and in share; ~ marks those within sampling noise.\n"
    "\n"
    "Output:\n"
    "  -f, --format F    table (the default), markdown, json or flamegraph\n" JSON_HELP
    "  -o, --output FILE Write to FILE; .md, .json or .svg chooses the format\n"
    "  --by GROUP        function (the default), line, file, crate, module or thread\n"
    "  --weight UNIT     period (the default) or samples, which only counts them\n"
    "  --names STYLE     Match short (the default), full or raw names\n"
    "  --top N           Show the N largest changes\n"
    "  --shares          Compare only shares, for runs that did different amounts of work\n"
    "  --fail-above PERCENT  Exit with 3 if a row, or the whole, grew beyond noise and by more\n"
    "                    than PERCENT of all of BEFORE\n"
    "\n" PROFILE_HELP "\n"
    "Example:\n"
    "  symd diff --own-code --fail-above 5 -o change.md base.data branch.data\n";

enum {
    EXIT_GREW = 3, /* apart from bad input, so that a script can tell */
    OPTION_FAIL_ABOVE = 256,
    OPTION_SHARES,
};

static const struct option long_options[] = {
    {"by", required_argument, NULL, OPTION_BY},
    {"fail-above", required_argument, NULL, OPTION_FAIL_ABOVE},
    {"format", required_argument, NULL, 'f'},
    {"shares", no_argument, NULL, OPTION_SHARES},
    PROFILE_OPTIONS,
    {0},
};

static const struct format {
    const char *name;
    const char *extension;
    diff_writer *write;
} formats[] = {
    {"table", ".txt", write_diff_table},
    {"markdown", ".md", write_diff_markdown},
    {"json", ".json", write_diff_json},
    {"flamegraph", ".svg", write_diff_flame_graph},
};

struct request {
    struct profile_options common;
    diff_writer *write;
    bool has_limit;
    double limit;
};

static void request_free(struct request *request)
{
    profile_options_free(&request->common);
}

static bool parse_limit(struct request *request, const char *text)
{
    char *end;
    request->limit = strtod(text, &end);
    request->has_limit =
        end > text && end == text + strspn(text, "0123456789.") && (!*end || strcmp(end, "%") == 0);
    return request->has_limit ||
           profile_options_refuse(&request->common,
                                  "--fail-above takes a percentage, as in 5 or 2.5", text);
}

static bool parse_option(struct request *request, int option, char *value)
{
    if (option == OPTION_FAIL_ABOVE)
        return parse_limit(request, value);
    if (option == OPTION_SHARES)
        return request->common.view.compares_shares = true;
    if (option != 'f')
        return profile_options_take(&request->common, option, value);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcmp(formats[i].name, value) == 0) {
            request->write = formats[i].write;
            return true;
        }
    }
    return profile_options_refuse(&request->common,
                                  "--format takes table, markdown, json or flamegraph", value);
}

static void settle_output(struct request *request)
{
    struct profile_options *common = &request->common;
    for (size_t i = 0; i < COUNT_OF(formats) && common->output && !request->write; i++)
        if (path_has_extension(common->output, formats[i].extension))
            request->write = formats[i].write;
    if (!request->write && common->output && strchr(path_base_name(common->output), '.'))
        console_message("%s: no format has this extension, so it gets the table; see --format",
                        common->output);
    if (!request->write)
        request->write = write_diff_table;
    if (request->write == write_diff_json && !common->view.rows)
        common->view.rows = UINT32_MAX;
    profile_options_fit_terminal(common, 1);
}

/* Both sides have modules and crates of the same names, so a message says which it means. */
static void warn_of_side(void *side, enum symd_notice kind, const char *message)
{
    (void)kind;
    console_message("%s: %s", (const char *)side, message);
}

/* False after a message. */
static bool load_side(struct session *session, struct scene *scene,
                      const struct profile_options *common, enum side side)
{
    struct profile_options options = *common;
    struct notifier notifier = {warn_of_side, side == BEFORE ? "BEFORE" : "AFTER"};
    options.session.resolver.notifier = notifier;
    struct symd_error error;
    if (profile_load(session, &options, &options.inputs.items[side], 1, &error) &&
        session_warn_of_causes(session) && profile_make_scene(scene, session, &options, &error))
        return true;
    notify_warning(&notifier, "%s", error.message);
    return false;
}

static int apply_limit(const struct diff *diff, double limit)
{
    const struct diff_row *proven = diff_find_above(diff, limit, false);
    const struct diff_row *row = proven ?: diff_find_above(diff, limit, true);
    if (row)
        console_message("%s grew by %.1f%% of all of BEFORE, which is above %g%%%s",
                        row->name ?: "the whole", diff_growth(diff, row->change), limit,
                        proven ? "" : " but within noise, so it passes; record more samples");
    return proven ? EXIT_GREW : EXIT_SUCCESS;
}

static bool write_result(const struct request *request, struct diff *diff, struct profile *before,
                         struct profile *after, struct symd_error *error)
{
    AUTO_OUTPUT struct profile_output output;
    if (!profile_output_open(&output, request->common.output, error))
        return false;
    bool had_memory = diff_compare(diff, before, after, &request->common.view) &&
                      request->write(diff, &output.sink);
    return had_memory ? profile_output_commit(&output, error) : fail_memory(error);
}

/* Returns the exit status. */
static int run(const struct request *request)
{
    CLEANUP(session_free) struct session before = {0};
    CLEANUP(session_free) struct session after = {0};
    AUTO_SCENE struct scene earlier = {0};
    AUTO_SCENE struct scene later = {0};
    if (!load_side(&before, &earlier, &request->common, BEFORE) ||
        !load_side(&after, &later, &request->common, AFTER))
        return EXIT_BAD_INPUT;

    CLEANUP(diff_free) struct diff diff = {0};
    struct symd_error error;
    if (!write_result(request, &diff, &earlier.derived.profile, &later.derived.profile, &error)) {
        console_message("%s", error.message);
        return EXIT_BAD_INPUT;
    }
    return request->has_limit ? apply_limit(&diff, request->limit) : EXIT_SUCCESS;
}

int command_diff(int argc, char **argv)
{
    CLEANUP(request_free) struct request request = {.common = profile_options_for("diff")};
    struct profile_options *common = &request.common;
    common->session.resolver.names = SYMD_NAMES_SHORT;
    common->view =
        (struct view){.marks_own_code = true, .is_compared = true, .weigh_by_period = true};
    for (int option;
         (option = profile_next_option("diff", argc, argv, ":e:f:ho:p:", long_options)) != -1;) {
        if (option == 'h')
            return console_print(usage);
        if (!parse_option(&request, option, optarg))
            return EXIT_USAGE;
    }
    if (argc - optind != 2)
        return console_usage_error("diff", "name two recordings, BEFORE and AFTER%s",
                                   argc - optind > 2 ? "; give binaries to 'symd cache add' first"
                                                     : "");
    settle_output(&request);
    if (!profile_options_add_inputs(common, argv + optind) || !profile_options_start(common))
        return EXIT_USAGE;
    return run(&request);
}
