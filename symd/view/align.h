/*
 * Giving one thing the same name in the profiles of two builds. Each function returns false if
 * memory runs out.
 */
#ifndef VIEW_ALIGN_H
#define VIEW_ALIGN_H

#include "symd/profile/profile.h"

/*
 * Short names already agree, but for two cases, whose frames this renames. An unresolved frame is
 * named after its module alone, since offsets move. And where Rust's legacy mangling does not say
 * the type, a v0 name gives it up too: [u8]::len becomes [T]::len.
 */
bool align_names(struct profile *before, struct profile *after);

/*
 * Checkouts, versions of dependencies and cargo's hashes move files and programs. Where a function
 * lies at a path that only BEFORE has, and then at one that only AFTER has, BEFORE takes the new
 * path. A source file must also keep its base name.
 */
bool align_modules(struct profile *before, const struct profile *after);
bool align_files(struct profile *before, const struct profile *after);

#endif
