/* `symd symbolize --server`: the whole input goes to the server, which knows builds by id only. */
#ifndef CLI_SYMBOLIZE_REMOTE_H
#define CLI_SYMBOLIZE_REMOTE_H

#include "symd/cli/symbolize/job.h"

bool symbolize_remotely(struct symbolize_job *job, const char *name, int descriptor,
                        struct symd_error *error);

#endif
