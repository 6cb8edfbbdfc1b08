/* From a command's inputs to a resolved profile. */
#ifndef CLI_PROFILE_LOAD_H
#define CLI_PROFILE_LOAD_H

#include "symd/cli/profile/profile_options.h"

/* `paths` are some or all of the options' inputs. The caller zeroes the session and frees it. */
bool profile_load(struct session *session, const struct profile_options *options,
                  const char *const *paths, size_t count, struct symd_error *error);

/*
 * Warns of what is unresolved, and then applies --own-code. In that order, since it takes frames
 * away, and a missing binary is the usual reason for it to fail.
 */
bool profile_apply_view(struct session *session, const struct profile_options *options,
                        struct symd_error *error);

#endif
