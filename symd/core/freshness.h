/* For a command that waits between lookups, while anything may happen to a module's files. */
#ifndef SYMD_CORE_FRESHNESS_H
#define SYMD_CORE_FRESHNESS_H

#include <symd/symd.h>

/*
 * The path of a file that has been written to since the module mapped it, or NULL. Nothing may be
 * asked of the module then. A file that was only replaced or deleted is still mapped as it was.
 */
const char *module_overwritten_file(const struct symd_module *module);

#endif
