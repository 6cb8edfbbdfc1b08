/*
 * Shared libraries that are loaded on first use, because linking them would slow every start.
 * A table of function pointers is declared and filled from one list of names:
 *
 *     #define FUNCTIONS(X) X(first) X(second)
 *     struct table { FUNCTIONS(LIBRARY_FIELD) };
 *     static const char *const names[] = {FUNCTIONS(LIBRARY_NAME) NULL};
 *     library_load(LIBRARY_ARCHIVE, names, &table, error);
 *
 * meson.build lists them, and finds what each is called on this system.
 */
#ifndef BASE_LIBRARY_H
#define BASE_LIBRARY_H

#include "symd/base/error.h"
#include "symd/base/sonames.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declared name cannot be parenthesised */
#define LIBRARY_FIELD(function) __typeof__(function) *function;
#define LIBRARY_NAME(function) #function,

/* Fills in `table`. The library then stays loaded. */
bool library_load(const char *soname, const char *const *names, void *table,
                  struct symd_error *error);

#endif
