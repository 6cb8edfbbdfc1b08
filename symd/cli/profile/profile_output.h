/* A writer's sink, which leads to the standard output or to a file that is replaced when whole. */
#ifndef CLI_PROFILE_OUTPUT_H
#define CLI_PROFILE_OUTPUT_H

#include "symd/cli/common/output_file.h"
#include "symd/output/formats.h"

struct profile_output {
    const char *path; /* NULL: the standard output */
    struct output_file file;
    struct sink sink;
    bool is_paged; /* on a terminal, if all of it is still in the sink */
};

#define AUTO_OUTPUT CLEANUP(profile_output_close)

/* Whether or not it succeeds, the output must be closed. */
bool profile_output_open(struct profile_output *output, const char *path, struct symd_error *error);
bool profile_output_commit(struct profile_output *output, struct symd_error *error);
void profile_output_close(struct profile_output *output);

#endif
