/* Taking the text of a function's name apart. Any text is a name; none of this can fail on one. */
#ifndef SYMD_VIEW_NAME_TEXT_H
#define SYMD_VIEW_NAME_TEXT_H

#include "symd/base/text.h"

/* Appends a name without its generic arguments and parameters; <A as B>::f keeps its brackets. */
void name_drop_arguments(struct text *out, const char *name);

/* Where the function's own name starts: at f in a::B::f::{closure}. */
const char *name_own_part(const char *name);

/*
 * Appends a name in `width` characters, by dropping its arguments, then its leading modules, its
 * trait and its type. The own part is never cut, so the result, how many it took, may be more.
 */
size_t name_fit(struct text *out, const char *name, size_t width);

struct name_span {
    const char *start;
    size_t length;
};

/*
 * What programmers call a function of the C library: malloc for __GI___libc_malloc, and memmove for
 * __memmove_avx_unaligned. Plain underscores in front go only if it is known to be the library's.
 */
struct name_span name_in_c_library(const char *name, bool is_known);

/* The C library has one body for memcpy and memmove. For either name this is the other, or NULL. */
const char *name_twin(struct name_span name);

static inline bool is_name_char(char c)
{
    return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') ||
           (c & 0x80);
}

/* The bracket that closes the one at `open`, or NULL. */
const char *name_closing_bracket(const char *open);

#endif
