/* The report's note on functions that the compiler or the linker folded into one. */
#ifndef PROFILE_FOLDS_H
#define PROFILE_FOLDS_H

#include "symd/profile/writer.h"

/* Appends nothing if no such code was sampled. False if out of memory. */
bool describe_folds(struct text *out, const struct profile *profile, const struct view *view);

#endif
