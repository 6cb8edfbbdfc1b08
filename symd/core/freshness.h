/* For whoever keeps a module open while anything may happen to its files, or to those it lacks. */
#ifndef SYMD_CORE_FRESHNESS_H
#define SYMD_CORE_FRESHNESS_H

#include "symd/base/build_id.h"
#include "symd/locate/search.h"

/*
 * The path of a file that has been written to since the module mapped it, or NULL. Nothing may be
 * asked of the module then. A file that was only replaced or deleted is still mapped as it was.
 */
const char *module_overwritten_file(const struct symd_module *module);

/*
 * Whether what was read from the module can be trusted, which takes less than being current: the
 * cache may have gained or lost files since.
 */
bool module_is_intact(struct symd_module *module);

/*
 * If the module lacks anything, searches for it again, and tells whether opening the module anew
 * would give better answers. It may download.
 */
bool module_could_improve(struct symd_module *module);

/* Whether it lacks something that a server which is down may have; if so, says which server. */
bool module_outage(struct symd_module *module, struct symd_error *outage);

/* Whether its answers are being decoded, although an index could be made. */
bool module_wants_index(struct symd_module *module);

#endif
