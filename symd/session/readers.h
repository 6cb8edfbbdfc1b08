/* The formats of profile that a session reads. */
#ifndef SYMD_SESSION_READERS_H
#define SYMD_SESSION_READERS_H

#include "symd/session/session.h"

/* The format of a file that starts with these bytes, or NULL. */
const struct input_format *format_of(struct bytes start);

/* Adds one recording to the profile. */
bool read_profile(struct session *session, const struct input_files *files,
                  struct symd_error *error);

#endif
