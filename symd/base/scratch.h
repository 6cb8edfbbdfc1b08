/* Nameless files in $TMPDIR, for what grows with the input and so must stay out of memory. */
#ifndef BASE_SCRATCH_H
#define BASE_SCRATCH_H

#include "symd/base/error.h"

/* -1 on failure. The file goes when it is closed, however the process ends. */
int scratch_file_open(struct symd_error *error);

/* Describes the failed write that set errno. Returns false. */
bool scratch_file_fail(struct symd_error *error);

#endif
