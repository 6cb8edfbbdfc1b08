/* symd annotate: the source of a function, with the share of each line. */
#include "symd/output/annotate.h"
#include "symd/base/file.h"
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/profile/code_files.h"
#include "symd/cli/profile/profile_load.h"
#include "symd/cli/profile/profile_output.h"
#include "symd/output/assembly.h"

static const char usage[] =
    "Usage: symd annotate [OPTION...] FUNCTION [INPUT...]\n"
    "\n"
    "Prints the source of a function with each line's share of all samples. Self includes what\n"
    "was inlined into the line, and Total also what it called.\n"
    "\n"
    "FUNCTION is a full, short or mangled name, or its last parts, as in Parser::next. Its "
    "closures\n"
    "count as part of it. The inputs are those of 'symd perf'.\n"
    "\n"
    "Output:\n"
    "  --asm             Show instructions, for each copy of the function, inlined or not\n"
    "  --source-map OLD=NEW  Look for the files of folder OLD in NEW; may be repeated\n"
    "  -o, --output FILE Write to FILE\n"
    "  --weight UNIT     samples (the default) or period, which sums their periods\n"
    "  --names STYLE     short (the default), full or raw\n"
    "  --top N           Show N lines of inlined functions, or with --asm N copies (default: 10)\n"
    "\n" PROFILE_HELP "\n"
    "Example:\n"
    "  symd annotate count_words --source-map /build/app=.\n";

enum {
    OPTION_SOURCE_MAP = 256,
    OPTION_ASM,
};

static const struct option long_options[] = {
    {"asm", no_argument, NULL, OPTION_ASM},
    {"source-map", required_argument, NULL, OPTION_SOURCE_MAP},
    PROFILE_OPTIONS,
    {0},
};

struct request {
    struct profile_options common;
    struct annotate_options annotate;
    bool wants_instructions;
};

static void request_free(struct request *request)
{
    profile_options_free(&request->common);
    vector_free(&request->annotate.places.mappings);
}

static bool parse_source_map(struct request *request, char *value)
{
    char *equals = strchr(value, '=');
    if (!equals)
        return profile_options_refuse(&request->common, "--source-map takes OLD=NEW", value);
    *equals = '\0';
    if (!vector_push(&request->annotate.places.mappings, {value, equals + 1}))
        console_out_of_memory();
    return true;
}

/* The folder that a variable names, or else one in the home folder. The caller frees it. */
static char *tool_home(const char *variable, const char *usual)
{
    const char *chosen = getenv(variable), *home = getenv("HOME");
    if (chosen && *chosen)
        return strdup(chosen);
    return home && *home ? string_format("%s/%s", home, usual) : NULL;
}

static bool run(struct request *request, struct symd_error *error)
{
    struct profile_options *common = &request->common;
    CLEANUP(session_free) struct session session = {0};
    CLEANUP(code_files_free)
    struct code_files files = {.profile = &session.profile};
    if (request->wants_instructions)
        common->session.resolver.observer = code_files_observer(&files);
    if (!profile_load(&session, common, common->inputs.items, common->inputs.count, error) ||
        !profile_apply_view(&session, common, error))
        return false;

    AUTO_FREE char *rustup_home = tool_home("RUSTUP_HOME", ".rustup");
    AUTO_FREE char *cargo_home = tool_home("CARGO_HOME", ".cargo");
    struct annotate_options options = request->annotate;
    options.places.rustup_home = rustup_home;
    options.places.cargo_home = cargo_home;
    options.recorded_at = session.profile.recordings.items[0].written / 1000000000;
    options.notifier = &console_notifier;
    files.symbolizer = session.symbolizer;
    struct code_source code = code_files_source(&files, common->session.resolver.names);
    AUTO_OUTPUT struct profile_output output;
    return profile_output_open(&output, common->output, error) &&
           (request->wants_instructions ? write_assembly(&session.profile, &common->view, &options,
                                                         &code, &output.sink.text, error)
                                        : write_annotation(&session.profile, &common->view,
                                                           &options, &output.sink.text, error)) &&
           profile_output_commit(&output, error);
}

int command_annotate(int argc, char **argv)
{
    CLEANUP(request_free) struct request request = {.common = profile_options_for("annotate")};
    struct profile_options *common = &request.common;
    common->session.resolver.names = SYMD_NAMES_SHORT;
    common->view.rows = 10;
    for (int option;
         (option = console_next_option("annotate", argc, argv, ":e:hi:o:", long_options)) != -1;) {
        if (option == 'h')
            return console_print(usage);
        if (option == OPTION_ASM)
            request.wants_instructions = true;
        else if (option == OPTION_SOURCE_MAP ? !parse_source_map(&request, optarg)
                                             : !profile_options_take(common, option, optarg))
            return EXIT_USAGE;
    }
    if (request.wants_instructions && common->wants_own_code)
        return console_usage_error(
            "annotate", "--asm shows all code, so it cannot go with --own-code or --crate");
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
