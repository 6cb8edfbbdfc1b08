/* Choosing which of a profile's events the views and writers show. */
#ifndef PROFILE_EVENTS_H
#define PROFILE_EVENTS_H

#include "symd/base/error.h"
#include "symd/base/text.h"
#include "symd/profile/profile.h"

/*
 * Appends the name that an event has on all of Intel's kinds of core: cpu_atom/cycles/P is
 * cycles:P. Other families show only once all events are known, and are made when events are
 * selected.
 */
void event_family(struct text *family, const char *name);

/* Whether two events count the same thing, as cycles:P and cpu_core/cycles/u do. */
bool events_count_alike(const char *one, const char *other);

/*
 * Selects the events that `wanted` names, with or without their modifiers or kind of core. For
 * NULL, it selects the family of the first event that has samples and is no dummy, if there is one.
 */
bool profile_select_events(struct profile *profile, const char *wanted, struct symd_error *error);

/* What to call the selection: a family, or the name of the one member that was picked from it. */
const char *profile_selection_name(const struct profile *profile);

#endif
