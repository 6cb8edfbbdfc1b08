/* The two places where a v0 name holds more than ASCII: identifiers and literals. */
#ifndef DEMANGLE_RUST_UNICODE_H
#define DEMANGLE_RUST_UNICODE_H

#include "demangle/output.h"

/*
 * Prints an identifier in Punycode (RFC 3492, with `_` for `-`). One that is malformed or longer
 * than 128 characters is shown as punycode{...}, as rustc-demangle shows it.
 */
void symd_rust_print_punycode(struct output *out, struct bytes identifier);

/* Prints one character of a literal between `quote`s, as Rust's char::escape_debug does. */
void symd_rust_print_escaped(struct output *out, uint32_t code_point, char quote);

#endif
