/* The unwind tables of images, from the same builds that give them their names. */
#ifndef RESOLVE_TABLES_H
#define RESOLVE_TABLES_H

#include "symd/resolve/resolver.h"
#include "symd/unwind/table.h"

/* The file that has a module's code, for the caller to close; or NULL. */
struct elf_file *open_executable(struct resolver *resolver, const struct symd_module *module);

/* An image's table, which it owns, or NULL. */
struct unwind_table *table_of_image(struct resolver *resolver, struct image *image);

/* The table that covers a location, or NULL. For a return address, `*address` is in the call. */
struct unwind_table *table_at(struct resolver *resolver, struct profile_location location,
                              uint64_t *address);

#endif
