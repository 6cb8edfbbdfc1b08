/* The unwind tables of a session's modules, from the same builds that give them their names. */
#ifndef PERF_TABLES_H
#define PERF_TABLES_H

#include "symd/perf/session.h"
#include "symd/unwind/table.h"

/* A module's table, which it owns, or NULL. Call it only when every input has been read. */
struct unwind_table *perf_table(struct session *session, uint32_t id);

/* The table that covers a location, or NULL. For a return address, `*address` is in the call. */
struct unwind_table *perf_table_at(struct session *session, struct profile_location location,
                                   uint64_t *address);

#endif
