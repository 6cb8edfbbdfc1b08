/*
 * Sorting out what the user handed over, by its content: recordings are read, and symbols go into
 * the cache. Either may be compressed, or packed in an archive with the other.
 */
#ifndef SESSION_INPUTS_H
#define SESSION_INPUTS_H

#include "symd/session/session.h"

/* "-" is the standard input. Fails unless there is a recording among them. */
bool session_read_inputs(struct session *session, const char *const *paths, size_t count,
                         struct symd_error *error);

#endif
