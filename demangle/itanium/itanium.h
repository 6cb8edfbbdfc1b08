/*
 * The demangler for C++ names in the Itanium ABI. The parse_*.c files build a tree (tree.h), and
 * the print_*.c files spell it. It needs only libc, is thread-safe, and keeps nothing between
 * calls.
 *
 * The flags are those of <symd/demangle.h>, and choose among three spellings:
 *
 *   none                 nm -C, addr2line -C and c++filt -i: `Ss` is std::string
 *   SYMD_DEMANGLE_HASH   c++filt, GNU's "verbose": `Ss` is std::basic_string<char, ...>
 *   SYMD_DEMANGLE_LLVM   llvm-cxxfilt 19, with or without SYMD_DEMANGLE_HASH
 */
#ifndef DEMANGLE_ITANIUM_H
#define DEMANGLE_ITANIUM_H

#include <stdbool.h>
#include <stddef.h>

/*
 * `symbol` starts at `_Z` or `_GLOBAL_`, or is a bare type under SYMD_DEMANGLE_TYPES. It needs no
 * NUL, and may end in `.clone` or `$tag` suffixes, but not in `@version`.
 *
 * Writes at most `capacity` bytes and no NUL, and sets `*needed` to the whole name's length.
 * Returns false, with `out` in any state, if the symbol is invalid or past a limit.
 */
bool symd_itanium_demangle(const char *symbol, size_t length, unsigned flags, char *out,
                           size_t capacity, size_t *needed);

#endif
