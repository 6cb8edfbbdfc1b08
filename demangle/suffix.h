/*
 * What compilers and linkers append to a name: clone marks after `.` (.cold, .llvm.123), stubs
 * after `$` ($got), and versions after `@` (@plt, @@GLIBC_2.2.5).
 */
#ifndef DEMANGLE_SUFFIX_H
#define DEMANGLE_SUFFIX_H

#include "demangle/output.h"

/* Whether `text` may follow a Rust name. Empty text may. */
bool symd_is_suffix(struct bytes text);

void symd_print_rust_suffix(struct bytes suffix, unsigned flags, struct output *out);

/* Prints a name that is not mangled without the marks of a compiler's clones. */
void symd_print_without_clones(struct bytes name, struct output *out);

/* How many bytes of `text` come before the first `mark`; all, if there is none. */
static inline size_t length_before(struct bytes text, char mark)
{
    const uint8_t *found = text.size ? memchr(text.data, mark, text.size) : NULL;
    return found ? (size_t)(found - text.data) : text.size;
}

#endif
