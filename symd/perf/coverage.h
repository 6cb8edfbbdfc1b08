/* How much of a resolved session has names, by module: as JSON, and as advice. */
#ifndef PERF_COVERAGE_H
#define PERF_COVERAGE_H

#include "symd/perf/session.h"

/* The object that --stats prints. False if out of memory. */
bool perf_write_stats(const struct perf_session *session, struct text *json);

/* Warns of lost samples, and once for each gap that modules have. False if out of memory. */
bool perf_warn_of_gaps(const struct perf_session *session);

#endif
