/* How much of a resolved session has names, by module: as JSON, and as advice. */
#ifndef SESSION_COVERAGE_H
#define SESSION_COVERAGE_H

#include "symd/session/session.h"

/* The object that --stats prints. False if out of memory. */
bool session_write_stats(const struct session *session, struct text *out);

/* Warns of lost samples, and once for each cause that modules have. False if out of memory. */
bool session_warn_of_causes(const struct session *session);

#endif
