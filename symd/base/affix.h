/* What a text starts or ends with. */
#ifndef SYMD_BASE_AFFIX_H
#define SYMD_BASE_AFFIX_H

#include "symd/base/common.h"

/* `prefixes` ends with NULL. */
static inline bool starts_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (text[0] == (*prefixes)[0] && starts_with(text, *prefixes))
            return true;
    return false;
}

/* Of the text from `start` up to `end`. */
static inline bool ends_with(const char *start, const char *end, const char *suffix)
{
    size_t length = strlen(suffix);
    return (size_t)(end - start) >= length && memcmp(end - length, suffix, length) == 0;
}

#endif
