/* Character-level reading that both Rust manglings share. */
#ifndef DEMANGLE_RUST_SCAN_H
#define DEMANGLE_RUST_SCAN_H

#include "symd/base/ascii.h"
#include "symd/base/cursor.h"

static ALWAYS_INLINE bool is_lower_hex(uint8_t c)
{
    return is_digit(c) || (c >= 'a' && c <= 'f');
}

/* Whether Rust's `char` can hold the value. */
static inline bool is_scalar_value(uint64_t value)
{
    return value < 0xd800 || (value > 0xdfff && value <= 0x10ffff);
}

/* The next byte, or 0 at the end. */
static ALWAYS_INLINE uint8_t peek(const struct cursor *in)
{
    return in->at < in->end ? *in->at : 0;
}

static ALWAYS_INLINE bool eat(struct cursor *in, char expected)
{
    if (peek(in) != (uint8_t)expected)
        return false;
    in->at++;
    return true;
}

/* The length in front of an identifier. It fails the cursor if there is none. */
static ALWAYS_INLINE size_t read_length(struct cursor *in)
{
    const uint8_t *at = in->at;
    size_t length = 0;
    while (at < in->end && is_digit(*at) && length < UINT32_MAX / 10)
        length = length * 10 + (size_t)(*at++ - '0');
    if (unlikely(at == in->at))
        cursor_fail(in);
    else
        in->at = at;
    return length;
}

#endif
