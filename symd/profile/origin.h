/* Whose code a frame is, judged from its paths and its name. */
#ifndef PROFILE_ORIGIN_H
#define PROFILE_ORIGIN_H

#include <base/common.h>

/* Whether it belongs to the standard library or runtime of Rust, C or C++. Unknown is "". */
bool origin_is_standard(const char *module, const char *file, const char *function);

#endif
