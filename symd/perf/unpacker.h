/*
 * Inputs that are not plain recordings: archives, compressed files, pipes and symbol files. The
 * cache unpacks them and keeps the symbols; recordings and perf maps come back here.
 */
#ifndef PERF_UNPACKER_H
#define PERF_UNPACKER_H

#include "symd/perf/session.h"

/*
 * Fails if there is nothing of use in it. Damage after something of use gives a warning. `written`
 * is when the file last changed, or 0.
 */
bool read_packed(struct session *session, const char *path, int64_t written,
                 struct symd_error *error);

/* The same, but it leaves any recordings alone. */
bool import_symbols(struct session *session, const char *path, struct symd_error *error);

#endif
