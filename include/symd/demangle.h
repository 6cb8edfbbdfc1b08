/*
 * Demangling of Rust (v0 and legacy) and Itanium C++ names. Needs only libc; thread-safe. Link
 * with `pkg-config --libs symd-demangle`.
 *
 * Limits: a symbol may be SYMD_DEMANGLE_MAX_LENGTH bytes long and nest at least 1,000 deep, on a
 * thread with a 128 KiB stack too. A Rust name may grow to 1 MiB plus 16 times its length, and
 * never uses the heap. A C++ name may grow to 1 MiB plus 32 times its length; a very long one uses
 * the heap, and a very deep one a short-lived thread. A name past a limit is treated as invalid.
 *
 * C++ is spelled as by nm -C and addr2line -C, or with SYMD_DEMANGLE_HASH as by c++filt.
 */
#ifndef SYMD_DEMANGLE_H
#define SYMD_DEMANGLE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SYMD_DEMANGLE_MAX_LENGTH ((size_t)2 << 20)

/* How the rest of symd is asked to spell names. */
enum symd_names {
    SYMD_NAMES_FULL = 0,
    SYMD_NAMES_SHORT = 1, /* as with SYMD_DEMANGLE_SHORT */
    SYMD_NAMES_RAW = 2,   /* not demangled */
};

enum symd_mangling {
    SYMD_MANGLING_NONE = 0, /* not mangled, invalid, or past a limit */
    SYMD_MANGLING_RUST_LEGACY = 1,
    SYMD_MANGLING_RUST_V0 = 2,
    SYMD_MANGLING_ITANIUM = 3,
};

enum symd_demangle_flags {
    SYMD_DEMANGLE_HASH = 1 << 0,      /* keep Rust's hashes; spell out C++'s std::string */
    SYMD_DEMANGLE_SHORT = 1 << 1,     /* no generic arguments, parameters or clone suffixes */
    SYMD_DEMANGLE_LLVM = 1 << 2,      /* C++: LLVM's spelling instead of GNU's */
    SYMD_DEMANGLE_NO_PARAMS = 1 << 3, /* C++: leave out the parameters, as c++filt -p */
    SYMD_DEMANGLE_TYPES = 1 << 4,     /* C++: also read bare type encodings, as c++filt -t */
};

/*
 * Writes the readable form of the `length` bytes at `symbol` to `out`, as snprintf does: at most
 * `capacity` bytes, NUL included. Returns the length of the whole name, so a result of `capacity`
 * or more means that the buffer was short. The rest of the buffer may be overwritten, and it must
 * not overlap `symbol`. `mangling`, unless NULL, receives the scheme that was recognised.
 *
 * A symbol may have one extra `_` or `.` in front, and a suffix after `.`, `$` or `@`. One that
 * cannot be demangled is copied unchanged, except that SYMD_DEMANGLE_SHORT also takes the clone
 * suffixes off a plain C name such as parse.isra.0.
 */
size_t symd_demangle(const char *symbol, size_t length, unsigned flags, char *out, size_t capacity,
                     enum symd_mangling *mangling);

#ifdef __cplusplus
}
#endif

#endif
