/* Demangling of Rust (v0 and legacy) and Itanium C++ names. Needs only libc; thread-safe. */
#ifndef SYMD_DEMANGLE_H
#define SYMD_DEMANGLE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum symd_mangling {
    SYMD_MANGLING_NONE = 0, /* not mangled, invalid, or past a limit */
    SYMD_MANGLING_RUST_LEGACY = 1,
    SYMD_MANGLING_RUST_V0 = 2,
    SYMD_MANGLING_ITANIUM = 3,
};

enum symd_demangle_flags {
    SYMD_DEMANGLE_HASH = 1 << 0,      /* Rust: keep hashes and crate disambiguators */
    SYMD_DEMANGLE_SHORT = 1 << 1,     /* no generic arguments, parameters or clone suffixes */
    SYMD_DEMANGLE_LLVM = 1 << 2,      /* C++: LLVM's spelling instead of GNU's */
    SYMD_DEMANGLE_NO_PARAMS = 1 << 3, /* C++: leave out the parameters, as c++filt -p */
    SYMD_DEMANGLE_TYPES = 1 << 4,     /* C++: also read bare type encodings, as c++filt -t */
};

/*
 * Writes the readable form of the `length` bytes at `symbol` to `out`, as snprintf does: at most
 * `capacity` bytes, NUL included. Returns the length of the whole name, so a result of `capacity`
 * or more means that the buffer was short. A name that cannot be demangled is copied unchanged.
 * `mangling`, unless NULL, receives the scheme that was recognised.
 */
size_t symd_demangle(const char *symbol, size_t length, unsigned flags, char *out, size_t capacity,
                     enum symd_mangling *mangling);

#ifdef __cplusplus
}
#endif

#endif
