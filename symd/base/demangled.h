/* Demangling into a text. Whoever includes this links to demangle/. */
#ifndef SYMD_BASE_DEMANGLED_H
#define SYMD_BASE_DEMANGLED_H

#include "symd/base/text.h"

#include <symd/demangle.h>

/* Appends what symd_demangle() gives. A NUL follows it, unless `out` has failed. */
static inline enum symd_mangling text_demangled(struct text *out, const char *symbol, size_t length,
                                                unsigned flags)
{
    enum symd_mangling mangling = SYMD_MANGLING_NONE;
    for (size_t needed = 2 * length; text_reserve(out, needed);) {
        size_t room = out->capacity - out->length;
        needed = symd_demangle(symbol, length, flags, out->data + out->length, room, &mangling);
        if (needed < room) {
            out->length += needed;
            break;
        }
    }
    return mangling;
}

/* A symbol in one of the three styles: itself, or what `buffer` then holds. NULL if that fails. */
static inline const char *name_in_style(const char *symbol, enum symd_names style,
                                        struct text *buffer)
{
    if (style == SYMD_NAMES_RAW)
        return symbol;
    buffer->length = 0;
    text_demangled(buffer, symbol, strlen(symbol),
                   style == SYMD_NAMES_SHORT ? SYMD_DEMANGLE_SHORT : 0);
    return text_terminated(buffer);
}

#endif
