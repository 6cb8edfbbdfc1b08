/* Classes of ASCII characters. Unlike <ctype.h>, they ignore the locale and take signed chars. */
#ifndef BASE_ASCII_H
#define BASE_ASCII_H

#include "symd/base/common.h"

static ALWAYS_INLINE bool is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static ALWAYS_INLINE bool is_lower(int c)
{
    return c >= 'a' && c <= 'z';
}

static ALWAYS_INLINE bool is_upper(int c)
{
    return c >= 'A' && c <= 'Z';
}

#endif
