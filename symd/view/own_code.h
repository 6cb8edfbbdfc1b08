/* Reducing a profile to the frames of the user's own code. */
#ifndef VIEW_OWN_CODE_H
#define VIEW_OWN_CODE_H

#include "symd/base/error.h"
#include "symd/profile/profile.h"

typedef VECTOR(const char *) crate_list;

struct own_code_options {
    const crate_list *wanted; /* if it is empty, the crates are guessed */
    void (*warn)(const void *context, const char *message);
    const void *context;
};

/*
 * Takes all other frames out of the stacks, so that their time falls to the nearest own caller. A
 * stack with none becomes "[outside own code]", so no sample is lost.
 * Fails if there is no own frame at all. Warns of each wanted crate that has none, and of a
 * recording without callers.
 */
bool profile_keep_own_code(struct profile *profile, const struct own_code_options *options,
                           struct symd_error *error);

#endif
