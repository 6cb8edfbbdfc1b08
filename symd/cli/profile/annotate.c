/* symd annotate: the source of a function, with the share of each line. */
#include "symd/output/annotate.h"
#include "symd/base/file.h"
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/profile/code_files.h"
#include "symd/cli/profile/profile_load.h"
#include "symd/cli/profile/profile_output.h"
#include "symd/cli/profile/source_options.h"
#include "symd/output/assembly.h"
#include "symd/session/coverage.h"

static const char usage[] =
    "Usage: symd annotate [OPTION...] FUNCTION [INPUT...]\n"
    "\n"
    "Prints the source of a function with each line's share of all samples. Self includes what\n"
    "was inlined into the line, and Total also what it called.\n"
    "\n"
    "FUNCTION is a full, short or mangled name, or its last parts, as in Parser::next; if\n"
    "several fit, the hottest. Its closures count as part of it. The inputs are those of 'symd "
    "perf'.\n"
    "\n"
    "Output:\n"
    "  --asm             Show instructions, for each copy of the function, inlined or "
    "not\n" SOURCE_MAP_HELP "  -f, --format F    text (the default) or json\n" JSON_HELP
    "  -o, --output FILE Write to FILE; .json chooses the format\n"
    "  --weight UNIT     period (the default) or samples, which only counts them\n"
    "  --names STYLE     short (the default), full or raw\n"
    "  --top N           Show N lines of inlined functions, or with --asm N copies (default: "
    "10)\n" TERMINAL_HELP "\n" PROFILE_HELP "\n"
    "Example:\n"
    "  symd annotate count_words --source-map /build/app=.\n";

enum {
    OPTION_SOURCE_MAP = 256,
    OPTION_ASM,
};

static const struct option long_options[] = {
    {"asm", no_argument, NULL, OPTION_ASM},
    {"format", required_argument, NULL, 'f'},
    {"source-map", required_argument, NULL, OPTION_SOURCE_MAP},
    TERMINAL_OPTIONS,
    PROFILE_OPTIONS,
    {0},
};

struct request {
    struct profile_options common;
    struct annotate_options annotate;
    struct source_options sources;
    bool wants_instructions;
    bool has_format;
};

static void request_free(struct request *request)
{
    profile_options_free(&request->common);
    source_options_free(&request->sources);
}

static bool parse_option(struct request *request, int option, char *value)
{
    switch (option) {
    case 'f':
        request->has_format = true;
        request->annotate.is_json = strcmp(value, "json") == 0;
        return request->annotate.is_json || strcmp(value, "text") == 0 ||
               profile_options_refuse(&request->common, "--format takes text or json", value);
    case OPTION_ASM:
        return request->wants_instructions = true;
    case OPTION_SOURCE_MAP:
        return source_options_map(&request->sources, "annotate", value);
    default:
        return profile_options_take(&request->common, option, value);
    }
}

static bool run(struct request *request, struct symd_error *error)
{
    struct profile_options *common = &request->common;
    CLEANUP(session_free) struct session session = {0};
    AUTO_SCENE struct scene scene = {0};
    const struct profile *profile = &scene.derived.profile;
    CLEANUP(code_files_free)
    struct code_files files = {.profile = &session.profile};
    if (request->wants_instructions)
        common->session.resolver.observer = code_files_observer(&files);
    if (!profile_load(&session, common, common->inputs.items, common->inputs.count, error) ||
        !(session_warn_of_causes(&session) || fail_memory(error)) ||
        !profile_make_scene(&scene, &session, common, error))
        return false;

    struct annotate_options options = request->annotate;
    options.places = request->sources.places;
    options.recorded_at = session.profile.recordings.items[0].written / 1000000000;
    options.notifier = &console_notifier;
    files.symbolizer = session.symbolizer;
    struct code_source code = code_files_source(&files, common->session.resolver.names);
    AUTO_OUTPUT struct profile_output output;
    if (!profile_output_open(&output, common->output, error))
        return false;
    output.is_paged = !common->has_no_pager;
    return (request->wants_instructions
                ? write_assembly(profile, &scene.view, &options, &code, &output.sink.text, error)
                : write_annotation(profile, &scene.view, &options, &output.sink.text, error)) &&
           profile_output_commit(&output, error);
}

int command_annotate(int argc, char **argv)
{
    CLEANUP(request_free)
    struct request request = {.common = profile_options_for("annotate"),
                              .sources = source_options_usual()};
    struct profile_options *common = &request.common;
    for (int option; (option = profile_next_option("annotate", argc, argv,
                                                   ":e:f:hi:o:p:", long_options)) != -1;) {
        if (option == 'h')
            return console_print(usage);
        if (!parse_option(&request, option, optarg))
            return EXIT_USAGE;
    }
    if (!request.has_format)
        request.annotate.is_json = common->output && path_has_extension(common->output, ".json");
    if (request.wants_instructions && common->view.keeps_only_own_code)
        return console_usage_error(
            "annotate", "--asm shows all code, so it cannot go with --own-code or --crate");
    common->view.rows = common->view.rows ?: request.annotate.is_json ? UINT32_MAX : 10;
    profile_options_for_people(common);
    profile_options_fit_terminal(common, 1);
    common->view.places_line_zero = !request.wants_instructions;
    if (optind == argc || !*argv[optind])
        return console_usage_error("annotate", "name a function; 'symd perf' lists the hot ones");
    request.annotate.function = argv[optind++];
    if (!profile_options_add_inputs(common, argv + optind))
        return EXIT_BAD_INPUT;
    if (!profile_options_start(common))
        return EXIT_USAGE;

    struct symd_error error;
    if (run(&request, &error))
        return EXIT_SUCCESS;
    console_message("%s", error.message);
    return EXIT_BAD_INPUT;
}
