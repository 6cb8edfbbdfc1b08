/* Giving one function the same name in the profiles of two builds. */
#ifndef PROFILE_ALIGN_H
#define PROFILE_ALIGN_H

#include "symd/profile/profile.h"

/*
 * Short names already agree, but for two cases, whose frames this renames. An unresolved frame is
 * named after its module alone, since offsets move. And where Rust's legacy mangling does not say
 * the type, a v0 name gives it up too: [u8]::len becomes [T]::len. False if out of memory.
 */
bool align_profiles(struct profile *before, struct profile *after);

#endif
