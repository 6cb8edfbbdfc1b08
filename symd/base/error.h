/* Filling in a struct symd_error. Each returns false, so that `return fail(...)` ends a call. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>
#include <symd/error.h>

__attribute__((format(printf, 3, 4))) void
error_set(struct symd_error *error, enum symd_status status, const char *format, ...);

/* "PATH: cannot ACTION: REASON", with the reason and the status taken from errno. */
void error_set_from_errno(struct symd_error *error, const char *action, const char *path);

/* Macros, so that the compiler and the analyzer see the constant result. */
#define fail(error, ...) (error_set(error, __VA_ARGS__), (bool)false)
#define fail_errno(error, action, path) (error_set_from_errno(error, action, path), (bool)false)
#define fail_memory(error) fail(error, SYMD_ERROR_MEMORY, "out of memory")

#endif
