/* Reading the option structs of the public API, which start with their own size. */
#ifndef CORE_OPTIONS_H
#define CORE_OPTIONS_H

#include "symd/base/common.h"
#include "symd/base/error.h"

/* Copies as much as both sides know, and zeroes the rest. For the calls that 0.1 released. */
void copy_options(void *ours, size_t our_size, const void *theirs);

/*
 * The same for all later calls, which refuse what they cannot honour: a size below `least_size`,
 * which is that of the struct's first release, or a field that is set and that we do not know.
 */
bool take_options(void *ours, size_t our_size, size_t least_size, const void *theirs,
                  const char *type_name, struct symd_error *error);

/* `ours` points to the struct. `last_field` is the last that its first release had. */
#define TAKE_OPTIONS(type, last_field, ours, theirs, error)                                       \
    take_options((type *){ours}, sizeof(type),                                                    \
                 offsetof(type, last_field) + sizeof((ours)->last_field), (const type *){theirs}, \
                 #type, error)

#endif
