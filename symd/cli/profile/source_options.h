/* Where the commands that show source text look for it. The options own their members. */
#ifndef SYMD_CLI_PROFILE_SOURCE_OPTIONS_H
#define SYMD_CLI_PROFILE_SOURCE_OPTIONS_H

#include "symd/source/find.h"

#define SOURCE_MAP_HELP \
    "  --source-map OLD=NEW  Look for the files of folder OLD in NEW; may be repeated\n"

struct source_options {
    struct source_places places;
    char *rustup_home;
    char *cargo_home;
};

/* With the folders of rustup and cargo, as the environment has them. */
struct source_options source_options_usual(void);
void source_options_free(struct source_options *options);

/* Takes the value of --source-map, and borrows it. False, after a message, if it is bad. */
bool source_options_map(struct source_options *options, const char *command, char *value);

#endif
