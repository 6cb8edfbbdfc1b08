/*
 * Rust's two manglings, printed as the rustc-demangle crate prints them. Each reader takes a
 * cursor just past the prefix (_R or _ZN) of an ASCII symbol, and leaves it at the suffix.
 */
#ifndef DEMANGLE_RUST_H
#define DEMANGLE_RUST_H

#include "demangle/output.h"

#include <symd/demangle.h>

enum {
    RUST_MAX_DEPTH = 1024
};

/* A legacy name is also a valid C++ name, so it is first measured and then judged. */
struct legacy_path {
    struct bytes components; /* each with its length in front; without the hash */
    struct bytes hash;       /* "h" and 16 digits, or empty */
};

bool symd_rust_legacy_parse(struct cursor *in, struct legacy_path *path);

/* Without reading its components, if it ends in a hash. Only a print in full shows if it is sound.
 */
bool symd_rust_legacy_guess(struct bytes text, struct legacy_path *path);

/* Whether the path has a hash or an escape, which C++ compilers do not write. */
bool symd_rust_legacy_is_certain(const struct legacy_path *path);

bool symd_rust_legacy_print(const struct legacy_path *path, unsigned flags, struct output *out);

bool symd_rust_v0(struct cursor *in, unsigned flags, struct output *out);

#endif
