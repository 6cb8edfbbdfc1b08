/* A function's readable name, from its linkage name and the name that DWARF gives it. */
#ifndef CORE_SPELLING_H
#define CORE_SPELLING_H

#include "symd/base/common.h"

/*
 * Either name may be NULL, but not both. Returns the length if that is below `capacity`, and
 * otherwise a length that will be enough. `flags` are symd_demangle()'s.
 */
size_t spell_function(const char *linkage_name, const char *source_name, unsigned flags, char *out,
                      size_t capacity);

#endif
