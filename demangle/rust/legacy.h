/*
 * The parts of a legacy name: _ZN, components with their lengths in front, and E. A component is
 * Rust source text in which `$..$` escapes stand for punctuation and ".." for "::".
 */
#ifndef DEMANGLE_RUST_LEGACY_H
#define DEMANGLE_RUST_LEGACY_H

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

/* Reads the escape at the `$` under the cursor. Returns 0, and stays put, if it is not one. */
uint32_t symd_rust_legacy_escape(struct cursor *text);

bool symd_rust_legacy_print_short(struct bytes components, struct output *out);

#endif
