/* The formats of profile that a session reads. */
#ifndef SYMD_SESSION_READERS_H
#define SYMD_SESSION_READERS_H

#include "symd/session/session.h"

/* The format of a file that starts with these bytes, or NULL. */
const struct input_format *format_of(struct bytes start);

/* Adds one recording to the profile. */
bool read_profile(struct session *session, const struct input_files *files,
                  struct symd_error *error);

/* Where 'perf record --kcore' puts the kernel's symbols, within its folder. */
#define KCORE_LIST "kcore_dir/kallsyms"

/* Gives the newest recording such a list, if there is one at this path, which may be NULL. */
void note_kernel_list(struct session *session, const char *path);

#endif
