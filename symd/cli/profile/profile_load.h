/* From a command's inputs to a resolved profile. */
#ifndef CLI_PROFILE_LOAD_H
#define CLI_PROFILE_LOAD_H

#include "symd/cli/profile/profile_options.h"
#include "symd/view/scene.h"

/* `paths` are some or all of the options' inputs. The caller zeroes the session and frees it. */
bool profile_load(struct session *session, const struct profile_options *options,
                  const char *const *paths, size_t count, struct symd_error *error);

/* Fills in a zeroed scene, which must not outlive the session. */
bool profile_make_scene(struct scene *scene, const struct session *session,
                        const struct profile_options *options, struct symd_error *error);

#endif
