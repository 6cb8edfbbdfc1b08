/* Naming and unwinding a module of a packed recording as the pack's maker did. */
#ifndef PERF_PACK_NAMES_H
#define PERF_PACK_NAMES_H

#include "symd/perf/pack.h"
#include "symd/perf/target.h"

/* False if the pack leaves the module open, so that this machine's files may be tried. */
bool name_from_pack(struct target *target, struct packed_module packed);

/* The same for a module's unwind table, which stays NULL if the maker needed none. */
bool table_from_pack(struct session *session, struct module *module);

/* Where frames still lack names, gives the reason that the maker found. */
void explain_from_pack(struct target *target, struct packed_module packed);

#endif
