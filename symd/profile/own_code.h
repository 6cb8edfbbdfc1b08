/* Reducing a profile to the frames of the user's own code. */
#ifndef PROFILE_OWN_CODE_H
#define PROFILE_OWN_CODE_H

#include "symd/profile/profile.h"

#include <base/error.h>

typedef VECTOR(const char *) crate_list;

/*
 * Takes all other frames out of the stacks, so that their time falls to the nearest own caller. A
 * stack with none becomes "[outside own code]", so no sample is lost. An empty list means a guess.
 * Fails if there is no own frame at all; `warn` hears of each listed crate that has none.
 */
bool profile_keep_own_code(struct profile *profile, const crate_list *wanted,
                           void (*warn)(const char *message), struct symd_error *error);

#endif
