#include "symd/cli/profile/profile_options.h"

#include "symd/base/ascii.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/name_style.h"
#include "symd/cli/profile/sample_filter.h"
#include "symd/view/tally.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static void warn(void *context, enum symd_notice kind, const char *message)
{
    (void)context, (void)kind;
    console_message("%s", message);
}

struct profile_options profile_options_for(const char *command)
{
    return (struct profile_options){
        .command = command,
        .session.resolver = {.notifier = {warn, NULL}, .progress = console_progress},
    };
}

void profile_options_free(struct profile_options *options)
{
    filter_free(&options->session.filter);
    vector_free(&options->view.crates);
    vector_free(&options->view.focus);
    vector_free(&options->view.ignore);
    vector_free(&options->inputs);
    search_options_free(&options->search);
}

bool profile_options_refuse(const struct profile_options *options, const char *problem,
                            const char *value)
{
    console_usage_error(options->command, "%s, not '%s'", problem, value);
    return false;
}

static bool parse_count(const char *text, unsigned *count)
{
    char *end;
    *count = (unsigned)min_u64(strtoull(text, &end, 10), UINT32_MAX);
    return is_digit(*text) && !*end && *count;
}

static void add_input(struct profile_options *options, const char *path)
{
    if (!vector_push(&options->inputs, path))
        console_out_of_memory();
}

static bool parse_grouping(struct profile_options *options, const char *name)
{
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        if (strcmp(grouping_name(grouping), name) == 0) {
            options->view.grouping = grouping;
            return options->view.is_grouped = true;
        }
    }
    return profile_options_refuse(
        options,
        "--by takes function, line, file, crate, module, thread, comm, process, task or type",
        name);
}

static bool parse_crates(struct profile_options *options, char *list)
{
    if (!list[strspn(list, ", ")])
        return profile_options_refuse(options, "--crate takes the names of crates", list);
    for (const char *name; (name = strsep(&list, ", "));)
        if (*name)
            vector_push(&options->view.crates, name);
    return options->view.keeps_only_own_code = true;
}

static bool parse_pattern(struct profile_options *options, name_list *list, const char *pattern)
{
    return *pattern ? vector_push(list, pattern)
                    : profile_options_refuse(options, "a pattern is a part of a name", pattern);
}

static bool parse_color(struct profile_options *options, const char *when)
{
    options->color = strcmp(when, "auto") == 0 ? NULL : when;
    return !options->color || strcmp(when, "always") == 0 || strcmp(when, "never") == 0 ||
           profile_options_refuse(options, "--color takes auto, always or never", when);
}

/* Each of --event, --waiting and --wall says what is counted. */
static bool check_counted(const struct profile_options *options, bool is_chosen_otherwise)
{
    if (is_chosen_otherwise)
        console_usage_error(options->command, "give only one of --event, --waiting and --wall");
    return !is_chosen_otherwise;
}

static bool choose_waits(struct profile_options *options, enum wait_mode mode)
{
    enum wait_mode before = options->session.waits;
    options->session.waits = mode;
    options->view.weigh_by_period |= !options->has_weight;
    return check_counted(options, options->event || (before && before != mode));
}

int profile_next_option(const char *command, int argc, char **argv, const char *letters,
                        const struct option *long_options)
{
    int option = console_next_option(command, argc, argv, letters, long_options);
    if (option != OPTION_AS_JSON)
        return option;
    optarg = "json";
    return 'f';
}

bool profile_options_take(struct profile_options *options, int option, char *value)
{
    const char *command = options->command;
    struct sample_filter *filter = &options->session.filter;
    switch (option) {
    case 'e':
        options->event = value;
        return check_counted(options, options->session.waits);
    case 'i':
        add_input(options, value);
        return true;
    case 'o':
        options->output = strcmp(value, "-") == 0 ? NULL : value;
        return *value || profile_options_refuse(options, "--output takes a file's name", value);
    case OPTION_BY:
        return parse_grouping(options, value);
    case OPTION_CRATE:
        return parse_crates(options, value);
    case OPTION_FULL_PATHS:
        return options->view.has_full_paths = true;
    case OPTION_OWN_CODE:
        return options->view.keeps_only_own_code = true;
    case OPTION_COLOR:
        return parse_color(options, value);
    case OPTION_FOCUS:
        return parse_pattern(options, &options->view.focus, value);
    case OPTION_IGNORE:
        return parse_pattern(options, &options->view.ignore, value);
    case OPTION_NO_PAGER:
        return options->has_no_pager = true;
    case OPTION_COMM:
        return filter_parse_names(command, value, filter);
    case OPTION_NAMES:
        options->has_names = true;
        return name_style_parse(command, value, &options->session.resolver.names);
    case OPTION_NO_REPAIR:
        return options->session.resolver.no_repair = true;
    case 'p':
        return filter_parse_pids(command, value, filter);
    case OPTION_TID:
        return filter_parse_tids(command, value, filter);
    case OPTION_TIME:
        return filter_parse_time(command, value, filter);
    case OPTION_TOP:
        return parse_count(value, &options->view.rows) ||
               profile_options_refuse(options, "--top takes a count", value);
    case OPTION_TRUST_PATHS:
        return options->session.resolver.trust_paths = true;
    case OPTION_WAITING:
        return choose_waits(options, WAITS_ALONE);
    case OPTION_WALL:
        return choose_waits(options, WAITS_AND_RUNNING);
    case OPTION_IDLE:
        return options->session.wants_idle = true;
    case OPTION_WEIGHT:
        options->has_weight = true;
        options->view.weigh_by_period = strcmp(value, "period") == 0;
        return options->view.weigh_by_period || strcmp(value, "samples") == 0 ||
               profile_options_refuse(options, "--weight takes samples or period", value);
    default:
        return search_options_take(&options->search, command, option, value);
    }
}

void profile_options_for_people(struct profile_options *options)
{
    static const enum renaming renamings[] = {
        [SYMD_NAMES_FULL] = RENAMING_INSTANCES,
        [SYMD_NAMES_SHORT] = RENAMING_READABLE,
        [SYMD_NAMES_RAW] = RENAMING_NONE,
    };
    enum symd_names *names = &options->session.resolver.names;
    *names = options->has_names ? *names : SYMD_NAMES_SHORT;
    options->view.renaming = renamings[*names];
    if (options->view.grouping == GROUP_TYPE) {
        *names = SYMD_NAMES_FULL;
        options->session.resolver.wants_identical_code = true;
    }
    options->view.weigh_by_period |= !options->has_weight;
    options->view.marks_own_code = true;
}

void profile_options_fit_terminal(struct profile_options *options, unsigned tables)
{
    const unsigned other_lines = 15, fewest_rows = 5, usual_rows = 20;
    struct view *view = &options->view;
    struct winsize size = {0};
    view->is_terminal = !options->output && isatty(STDOUT_FILENO);
    view->has_color = options->color ? strcmp(options->color, "always") == 0
                                     : view->is_terminal && console_wants_color();
    if (!options->output) {
        const char *columns = getenv("COLUMNS");
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
        if (!columns || !parse_count(columns, &view->columns))
            view->columns = size.ws_col ? size.ws_col : view->is_terminal ? 80 : 0;
    }
    if (!view->rows && size.ws_row)
        view->rows = (unsigned)max_u64(size.ws_row, other_lines + tables * fewest_rows) / tables -
                     other_lines / tables;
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

static bool add_default_input(struct profile_options *options)
{
    bool has_file = access("perf.data", F_OK) == 0;
    bool is_piped = is_input_piped(has_file);
    if (is_piped || has_file)
        add_input(options, is_piped ? "-" : "perf.data");
    else
        console_message("there is no perf.data here; name a recording, or make one with 'symd "
                        "record PROGRAM'");
    return is_piped || has_file;
}

bool profile_options_add_inputs(struct profile_options *options, char **paths)
{
    while (*paths)
        add_input(options, *paths++);
    return options->inputs.count || add_default_input(options);
}

bool profile_options_start(struct profile_options *options)
{
    if (options->session.wants_idle && options->session.waits < WAITS_ALONE) {
        console_usage_error(options->command, "--idle goes with --waiting or --wall");
        return false;
    }
    options->session.resolver.symbolizer = search_options_start(&options->search);
    return options->session.resolver.symbolizer != NULL;
}
