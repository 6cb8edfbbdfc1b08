/* symd doctor: what a profile will lack, and how to put that right. */
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/profile/profile_load.h"
#include "symd/doctor/binary.h"
#include "symd/doctor/recording.h"

#include <sys/stat.h>

static const char usage[] =
    "Usage: symd doctor [OPTION...] [INPUT...]\n"
    "\n"
    "Says what a profile will lack, and how to fix that. It checks debug information, build-ids,\n"
    "frame pointers, call chains, kernel symbols, lost samples and the length of the run.\n"
    "\n"
    "An INPUT is a program or library, or any input of 'symd perf'. The default is a pipe,\n"
    "or else perf.data. The exit status is 1 if there is a problem.\n"
    "\n"
    "  --json            Print the findings as JSON\n"
    "\n" SEARCH_HELP
    "  --trust-paths     Where a recording has no build-ids, use the files at its paths\n"
    "\n"
    "Example:\n"
    "  symd doctor target/release/app\n";

enum {
    OPTION_JSON = 256
};

static const struct option long_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"json", no_argument, NULL, OPTION_JSON},
    {"trust-paths", no_argument, NULL, OPTION_TRUST_PATHS},
    SEARCH_OPTIONS,
    {0},
};

/* An error reads "PATH: WHAT; ADVICE", and a finding has a field for each. */
static void add_failure(struct findings *findings, const struct profile_options *options,
                        struct symd_error *error)
{
    console_message("%s", error->message);
    const char *subject = "";
    char *what = error->message;
    vector_each(path, &options->inputs) {
        if (starts_with(error->message, *path) && error->message[strlen(*path)] == ':') {
            subject = *path;
            what = error->message + strlen(*path) + 1;
        }
    }
    char *advice = strstr(what, "; ");
    if (advice)
        *advice = '\0';
    findings_add(findings, SEVERITY_PROBLEM, CODE_BAD_INPUT, subject,
                 advice ? advice + 2 : "name a program, a recording from 'perf record' or a pack",
                 "%s", what + strspn(what, " "));
}

static void examine_recordings(struct findings *findings, struct profile_options *options)
{
    CLEANUP(session_free) struct session session = {0};
    CLEANUP(examiner_free) struct examiner examiner;
    examiner_start(&examiner, findings, &session);
    options->session.resolver.observer = examiner.observer;
    options->allows_no_samples = true;
    struct symd_error error;
    if (profile_load(&session, options, options->inputs.items, options->inputs.count, &error)) {
        examiner_survey(&examiner);
        examiner_finish(&examiner);
    } else {
        add_failure(findings, options, &error);
    }
    options->session.resolver.observer = (struct observer){0};
}

/* Binaries are examined by themselves, and also explain any recordings that come with them. */
static void examine_inputs(struct findings *findings, struct profile_options *options)
{
    size_t kept = 0;
    bool has_others = false;
    vector_each(path, &options->inputs) {
        struct stat status;
        struct symd_error error = {.status = SYMD_ERROR_FORMAT};
        /* Opening a pipe would take its first bytes, or end its writer. */
        bool may_be_elf =
            strcmp(*path, "-") != 0 && (stat(*path, &status) != 0 || S_ISREG(status.st_mode));
        AUTO_ELF struct elf_file *file = may_be_elf ? elf_file_open(*path, &error) : NULL;
        bool is_other = !file && error.status == SYMD_ERROR_FORMAT;
        if (!is_other &&
            !(file && examine_file(findings, options->session.resolver.symbolizer, *path, &error)))
            add_failure(findings, options, &error);
        else if (is_other || file->build_id.size)
            options->inputs.items[kept++] = *path;
        has_others |= is_other;
    }
    options->inputs.count = kept;
    if (has_others)
        examine_recordings(findings, options);
}

int command_doctor(int argc, char **argv)
{
    CLEANUP(profile_options_free) struct profile_options options = profile_options_for("doctor");
    bool wants_json = false;
    for (int option;
         (option = console_next_option("doctor", argc, argv, ":h", long_options)) != -1;) {
        if (option == 'h')
            return console_print(usage);
        if (option == OPTION_JSON)
            wants_json = true;
        else if (!profile_options_take(&options, option, optarg))
            return EXIT_USAGE;
    }
    if (!profile_options_add_inputs(&options, argv + optind))
        return EXIT_BAD_INPUT;
    if (!profile_options_start(&options))
        return EXIT_USAGE;
    profile_options_fit_terminal(&options, 1);

    CLEANUP(findings_free) struct findings findings = {0};
    examine_inputs(&findings, &options);
    console_end_progress();
    AUTO_TEXT struct text out = {0};
    if (wants_json)
        findings_write_json(&findings, &out);
    else
        findings_write_text(&findings, options.view.columns, &out);
    console_write(&out);
    return findings_count(&findings, SEVERITY_PROBLEM) ? EXIT_FAILURE : EXIT_SUCCESS;
}
