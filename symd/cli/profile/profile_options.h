/* The flags of every command that shows recordings. The options own their lists and symbolizer. */
#ifndef CLI_PROFILE_OPTIONS_H
#define CLI_PROFILE_OPTIONS_H

#include "symd/cli/common/search_options.h"
#include "symd/output/writer.h"
#include "symd/session/session.h"

enum profile_option {
    OPTION_COMM = 0x800, /* clear of the commands' own, and of the search options */
    OPTION_AS_JSON,
    OPTION_BY,
    OPTION_COLOR,
    OPTION_CRATE,
    OPTION_FOCUS,
    OPTION_FULL_PATHS,
    OPTION_IDLE,
    OPTION_IGNORE,
    OPTION_NAMES,
    OPTION_NO_PAGER,
    OPTION_NO_REPAIR,
    OPTION_OWN_CODE,
    OPTION_TID,
    OPTION_TIME,
    OPTION_TOP,
    OPTION_TRUST_PATHS,
    OPTION_WAITING,
    OPTION_WALL,
    OPTION_WEIGHT,
};

/* Entries for a command's table of long options, and lines for its help. */
/* clang-format off */
#define PROFILE_OPTIONS                                     \
    {"comm", required_argument, NULL, OPTION_COMM},         \
    {"crate", required_argument, NULL, OPTION_CRATE},       \
    {"full-paths", no_argument, NULL, OPTION_FULL_PATHS},   \
    {"own-code", no_argument, NULL, OPTION_OWN_CODE},       \
    {"event", required_argument, NULL, 'e'},                \
    {"focus", required_argument, NULL, OPTION_FOCUS},       \
    {"idle", no_argument, NULL, OPTION_IDLE},               \
    {"ignore", required_argument, NULL, OPTION_IGNORE},     \
    {"help", no_argument, NULL, 'h'},                       \
    {"json", no_argument, NULL, OPTION_AS_JSON},            \
    {"names", required_argument, NULL, OPTION_NAMES},       \
    {"no-repair", no_argument, NULL, OPTION_NO_REPAIR},     \
    {"output", required_argument, NULL, 'o'},               \
    {"pid", required_argument, NULL, 'p'},                  \
    {"tid", required_argument, NULL, OPTION_TID},           \
    {"time", required_argument, NULL, OPTION_TIME},         \
    {"top", required_argument, NULL, OPTION_TOP},           \
    {"trust-paths", no_argument, NULL, OPTION_TRUST_PATHS}, \
    {"waiting", no_argument, NULL, OPTION_WAITING},         \
    {"wall", no_argument, NULL, OPTION_WALL},               \
    {"weight", required_argument, NULL, OPTION_WEIGHT},     \
    SEARCH_OPTIONS

#define TERMINAL_OPTIONS                                    \
    {"color", required_argument, NULL, OPTION_COLOR},       \
    {"no-pager", no_argument, NULL, OPTION_NO_PAGER}

#define TERMINAL_HELP                                                                              \
    "  --color WHEN      auto (the default), always or never\n"                                    \
    "  --no-pager        Do not run $PAGER for what is taller than the terminal\n"

#define JSON_HELP "  --json            The same as --format json\n"

#define PROFILE_HELP                                                                               \
    "Choosing code:\n"                                                                             \
    "  --own-code        Charge the standard library and dependencies to your nearest line\n"      \
    "  --crate LIST      The same, with these crates as yours instead of a guess\n"                \
    "  --full-paths      Keep /rustc/HASH and the folders of registries in source paths\n"         \
    "\n"                                                                                           \
    "Choosing samples:\n"                                                                          \
    "  -e, --event NAME  This event, not the first one that has samples\n"                         \
    "  --waiting         The time for which threads waited; record with 'symd record --wall'\n"    \
    "  --wall            That and the time for which they ran, together\n"                         \
    "  --idle            With either, also the waits of a runtime's workers that have no work\n"   \
    "  --focus PATTERN   Only stacks with a function that matches this text or regex\n"            \
    "  --ignore PATTERN  No stacks with such a function; both may be repeated\n"                   \
    "  -p, --pid LIST    Only these processes, as in 12,34\n"                                      \
    "  --tid LIST        Only these threads\n"                                                     \
    "  --comm LIST       Only threads of these names\n"                                            \
    "  --time FROM,TO    In seconds as 'perf script' shows them; +1,+2.5 counts from the start\n"  \
    "  --no-repair       Do not put back the callers that functions without a frame hide\n"        \
    "\n" SEARCH_HELP                                                                               \
    "  --trust-paths     Where a recording has no build-ids, use the files at its paths\n"
/* clang-format on */

struct profile_options {
    const char *command;
    struct search_options search;
    struct session_options session;
    struct view view;
    const char *output; /* NULL: the standard output */
    const char *event;
    const char *function;       /* whose callers are wanted */
    const char *color;          /* NULL: auto */
    bool has_names, has_weight; /* the user chose them */
    bool wants_folding;
    bool has_no_pager;
    bool allows_no_samples;
    VECTOR(const char *) inputs;
};

/* The defaults. */
struct profile_options profile_options_for(const char *command);
void profile_options_free(struct profile_options *options);

/* As console_next_option(), but --json comes back as -f json. */
int profile_next_option(const char *command, int argc, char **argv, const char *letters,
                        const struct option *long_options);

/* Takes an option that the command did not know. False, after a message, if it is bad. */
bool profile_options_take(struct profile_options *options, int option, char *value);

/* Prints "PROBLEM, not 'VALUE'" as a usage error, and returns false. */
bool profile_options_refuse(const struct profile_options *options, const char *problem,
                            const char *value);

/* Readable names, and periods for weights, unless the user chose otherwise. */
void profile_options_for_people(struct profile_options *options);

/* Sets the view's colour, columns and rows, so that this many tables share the terminal. */
void profile_options_fit_terminal(struct profile_options *options, unsigned tables);

/* `paths` ends with NULL. With no input at all, finds the default. False after a message. */
bool profile_options_add_inputs(struct profile_options *options, char **paths);

/* Makes the symbolizer. False after a message. */
bool profile_options_start(struct profile_options *options);

#endif
