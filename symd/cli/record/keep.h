/*
 * Keeping the files that ran in the cache, so that a recording outlives them. The entries count as
 * automatic. Nothing here is a failure: the user is told what could not be kept.
 */
#ifndef CLI_RECORD_KEEP_H
#define CLI_RECORD_KEEP_H

#include "symd/cli/record/subject.h"
#include "symd/profile/profile.h"

#define DEFAULT_RECORD_BUDGET ((uint64_t)2 << 30)

/* Before the run, since a rebuild may replace the program during it. */
void keep_programs(struct symd_symbolizer *symbolizer, const struct subject *subject);

/* After it: every file that a stack led through. Then the oldest entries give way to `budget`. */
void keep_modules(struct symd_symbolizer *symbolizer, const struct subject *subject,
                  const struct profile *profile, uint64_t budget);

#endif
