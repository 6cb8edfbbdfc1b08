/*
 * Sorting out what the user handed over, by its content: recordings are read, and symbols go into
 * the cache. Either may be compressed, or packed in an archive with the other.
 */
#ifndef PERF_INPUTS_H
#define PERF_INPUTS_H

#include "symd/perf/session.h"

/* "-" is the standard input. Fails unless there is a recording among them. */
bool session_read_inputs(struct session *session, const char *const *paths, size_t count,
                         struct symd_error *error);

#endif
