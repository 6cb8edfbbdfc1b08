/* symd diff: what changed between two recordings. */
#include "symd/base/file.h"
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/profile/profile_load.h"
#include "symd/cli/profile/profile_output.h"
#include "symd/output/diff_writer.h"
#include "symd/session/coverage.h"
#include "symd/session/unused_inputs.h"

static const char usage[] =
    "Usage: symd diff [OPTION...] BEFORE AFTER [FILE...]\n"
    "       symd diff [OPTION...] BEFORE... --vs AFTER...\n"
    "\n"
    "Compares recordings or packs. Functions are matched by short name, so that other builds line\n"
    "up. Each change is given in events and in share; ~ marks those within noise. A FILE is a\n"
    "program, a debug file or a perf map, for either side.\n"
    "\n"
    "  --vs              Parts several runs of BEFORE from those of AFTER. Their spread tells the\n"
    "                    machine's noise, so a gate wants three a side\n"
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
    "                    than PERCENT of all of BEFORE; with 1 if a side is largely unresolved\n"
    "\n" PROFILE_HELP "\n"
    "Example:\n"
    "  symd diff --own-code --fail-above 5 -o change.md base-*.data --vs branch-*.data\n";

enum {
    EXIT_GREW = 3, /* apart from bad input, so that a script can tell */
    OPTION_FAIL_ABOVE = 256,
    OPTION_SHARES,
    OPTION_VS,
    OPERAND = 1, /* to getopt, if its letters start with a dash */
};

static const struct option long_options[] = {
    {"by", required_argument, NULL, OPTION_BY},
    {"fail-above", required_argument, NULL, OPTION_FAIL_ABOVE},
    {"format", required_argument, NULL, 'f'},
    {"shares", no_argument, NULL, OPTION_SHARES},
    {"vs", no_argument, NULL, OPTION_VS},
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
    size_t vs_count;
    name_list paths[2]; /* by side */
};

static void request_free(struct request *request)
{
    profile_options_free(&request->common);
    vector_free(&request->paths[BEFORE]);
    vector_free(&request->paths[AFTER]);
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
    if (option == OPERAND)
        return vector_push(&request->paths[request->vs_count ? AFTER : BEFORE], value) &&
               vector_push(&request->common.inputs, value);
    if (option == OPTION_VS)
        return ++request->vs_count;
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

/* Without --vs, the second path is AFTER, and both sides get any others. */
static bool settle_sides(struct request *request)
{
    name_list *before = &request->paths[BEFORE], *after = &request->paths[AFTER];
    if (request->vs_count || before->count < 2)
        return request->vs_count == 1 && before->count && after->count;
    for (size_t i = 1; i < before->count; i++)
        vector_push(after, before->items[i]);
    memmove(before->items + 1, before->items + 2, (--before->count - 1) * sizeof *before->items);
    return true;
}

struct side_input {
    struct profile_options options; /* a shallow copy */
    struct session session;
    struct scene scene;
};

static void sides_free(struct side_input (*sides)[2])
{
    for (enum side side = BEFORE; side <= AFTER; side++) {
        scene_free(&(*sides)[side].scene);
        session_free(&(*sides)[side].session);
    }
}

/* Returns the exit status. */
static int load_side(struct side_input *input, const struct request *request, enum side side)
{
    const name_list *paths = &request->paths[side];
    struct notifier notifier = {warn_of_side, (void *)side_name(side)};
    input->options = request->common;
    input->options.session.resolver.notifier = notifier;
    input->options.session.wants_timeline = request->vs_count && paths->count > 1;
    input->options.session.shares_symbols = !request->vs_count;
    struct symd_error error;
    if (!profile_load(&input->session, &input->options, paths->items, paths->count, &error)) {
        notify_warning(&notifier, "%s", error.message);
        return EXIT_BAD_INPUT;
    }
    if (!request->vs_count && count_runs(&input->session.profile) > 1)
        return console_usage_error("diff", "several runs a side go as BEFORE... --vs AFTER...");
    session_warn_of_causes(&input->session);
    return EXIT_SUCCESS;
}

/* False after a message. */
static bool make_scene(struct side_input *input, const struct legibility *legibility)
{
    /* Without names there is no code to choose by, and only the totals will be told. */
    if (legibility->is_too_poor)
        input->options.view = (struct view){.is_compared = true,
                                            .marks_own_code = true,
                                            .weigh_by_period = input->options.view.weigh_by_period};
    struct symd_error error;
    if (profile_make_scene(&input->scene, &input->session, &input->options, &error))
        return true;
    notify_warning(&input->options.session.resolver.notifier, "%s", error.message);
    return false;
}

static int apply_limit(const struct diff *diff, double limit)
{
    if (diff->legibility.is_too_poor) {
        console_message("--fail-above cannot judge profiles without names; add the programs that "
                        "were recorded, or compare packs from 'symd pack'");
        return EXIT_BAD_INPUT;
    }
    const struct diff_row *proven = diff_find_above(diff, limit, false);
    const struct diff_row *row = proven ?: diff_find_above(diff, limit, true);
    const char *remark = proven ? "" : " but within noise, so it passes; record more runs";
    if (!diff_knows_spread(diff))
        remark = proven ? "; a busy machine can do that too, so use --vs with three runs a side"
                        : " but within noise, so it passes; record more samples";
    if (row)
        console_message("%s grew by %.1f%% of all of BEFORE, which is above %g%%%s",
                        row->name ?: "the whole", diff_growth(diff, row->change), limit, remark);
    return proven ? EXIT_GREW : EXIT_SUCCESS;
}

static bool write_result(const struct request *request, const struct diff *diff,
                         struct symd_error *error)
{
    AUTO_OUTPUT struct profile_output output;
    return profile_output_open(&output, request->common.output, error) &&
           (request->write(diff, &output.sink) || fail_memory(error)) &&
           profile_output_commit(&output, error);
}

/* Returns the exit status. */
static int run(const struct request *request)
{
    CLEANUP(sides_free) struct side_input sides[2] = {0};
    struct side_input *before = &sides[BEFORE], *after = &sides[AFTER];
    int status = load_side(before, request, BEFORE) ?: load_side(after, request, AFTER);
    if (status)
        return status;
    if (!request->vs_count)
        warn_of_unused_inputs((const struct session *[]){&before->session, &after->session}, 2,
                              &console_notifier);

    CLEANUP(diff_free) struct diff diff = {.view = &request->common.view};
    align_modules(&before->session.profile, &after->session.profile);
    align_detail(&before->session.profile, &after->session.profile, diff.view, &diff.legibility);
    if (!make_scene(before, &diff.legibility) || !make_scene(after, &diff.legibility))
        return EXIT_BAD_INPUT;
    struct symd_error error;
    if (!diff_compare(&diff, &before->scene.derived.profile, &after->scene.derived.profile,
                      &error) ||
        !write_result(request, &diff, &error)) {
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
         (option = profile_next_option("diff", argc, argv, "-:e:f:ho:p:", long_options)) != -1;) {
        if (option == 'h')
            return console_print(usage);
        if (!parse_option(&request, option, optarg))
            return EXIT_USAGE;
    }
    while (optind < argc)
        parse_option(&request, OPERAND, argv[optind++]);
    if (!settle_sides(&request))
        return console_usage_error(
            "diff", "name two recordings, BEFORE and AFTER, or several as BEFORE... --vs AFTER...");
    settle_output(&request);
    if (!profile_options_start(common))
        return EXIT_USAGE;
    return run(&request);
}
