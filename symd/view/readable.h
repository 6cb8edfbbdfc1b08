/*
 * Names for people. A readable name is the short one, so instances are summed, with these changes:
 *
 *   __GI___libc_malloc          malloc
 *   app::fetch::{async_fn#0}    app::fetch
 *   T::to_vec                   <T as ConvertVec>::to_vec   where the type alone says little
 *   app::Id::fmt                <app::Id as Debug>::fmt     where another trait has one too
 *   [u8]::len, [u32]::len       [T]::len                    v0 names the instance, legacy does not
 */
#ifndef SYMD_VIEW_READABLE_H
#define SYMD_VIEW_READABLE_H

#include "symd/view/derived.h"
#include "symd/view/view.h"

/* Gives a profile that was loaded with full names short ones. Both are false if out of memory. */
bool shorten_names(struct derived *derived);
bool rename_frames(struct derived *derived, enum renaming renaming);

#endif
