/*
 * The parts of a legacy name: _ZN, components with their lengths in front, and E. A component is
 * Rust source text in which `$..$` escapes stand for punctuation and ".." for "::".
 */
#ifndef DEMANGLE_RUST_LEGACY_COMPONENT_H
#define DEMANGLE_RUST_LEGACY_COMPONENT_H

#include "demangle/rust/rust.h"
#include "demangle/rust/scan.h"

/* Splits off the next component. An underscore protects one that starts with an escape. */
static ALWAYS_INLINE struct cursor legacy_component(struct cursor *components)
{
    struct cursor text = cursor_split(components, read_length(components));
    if (cursor_left(&text) >= 2 && text.at[0] == '_' && text.at[1] == '$')
        text.at++;
    return text;
}

/* $u7b$: a code point in lower-case hexadecimal. Control characters are not accepted. */
static inline uint32_t numeric_escape(struct cursor *text)
{
    uint32_t value = 0;
    while (is_lower_hex(peek(text)) && value <= 0x10ffff)
        value = value * 16 + (uint32_t)hex_digit_value((char)cursor_u8(text));
    bool is_control = value < 0x20 || (value >= 0x7f && value <= 0x9f);
    return is_control || !is_scalar_value(value) ? 0 : value;
}

static inline uint32_t named_escape(struct cursor *text)
{
    uint8_t first = cursor_u8(text);
    if (first == 'C')
        return ',';
    switch (first << 8 | cursor_u8(text)) {
    case 'L' << 8 | 'T':
        return '<';
    case 'G' << 8 | 'T':
        return '>';
    case 'L' << 8 | 'P':
        return '(';
    case 'R' << 8 | 'P':
        return ')';
    case 'R' << 8 | 'F':
        return '&';
    case 'B' << 8 | 'P':
        return '*';
    case 'S' << 8 | 'P':
        return '@';
    default:
        return 0;
    }
}

/* Reads the escape at the `$` under the cursor. Returns 0, and stays put, if it is not one. */
static ALWAYS_INLINE uint32_t read_escape(struct cursor *text)
{
    struct cursor rest = *text;
    cursor_skip(&rest, 1);
    uint32_t value = eat(&rest, 'u') ? numeric_escape(&rest) : named_escape(&rest);
    if (!value || !eat(&rest, '$'))
        return 0;
    text->at = rest.at;
    return value;
}

#endif
