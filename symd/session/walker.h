/*
 * Inputs that are not plain profiles: archives, compressed files, pipes and symbol files. The
 * walker unpacks one, and offers each member to a list of receivers, of which the cache is one.
 */
#ifndef SYMD_SESSION_WALKER_H
#define SYMD_SESSION_WALKER_H

#include "symd/session/session.h"

/*
 * Fails if there is nothing of use in it. Damage after something of use gives a warning. `written`
 * is when the file last changed, or 0. "-" is the standard input.
 */
bool walk_input(struct session *session, const char *path, int64_t written,
                struct symd_error *error);

/* The same, but it leaves any profiles alone. */
bool walk_for_symbols(struct session *session, const char *path, struct symd_error *error);

#endif
