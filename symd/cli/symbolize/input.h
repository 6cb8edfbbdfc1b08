/* Telling what an input is by its first bytes, compressed or not, and handing it to its reader. */
#ifndef CLI_SYMBOLIZE_INPUT_H
#define CLI_SYMBOLIZE_INPUT_H

#include "symd/cli/symbolize/job.h"

/* The descriptor may be a pipe. The caller keeps it. */
bool symbolize_input(struct symbolize_job *job, const char *name, int descriptor,
                     struct symd_error *error);

#endif
