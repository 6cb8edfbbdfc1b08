/* Releasing the public API's objects when their variables leave their scope. */
#ifndef CORE_CLEANUP_H
#define CORE_CLEANUP_H

#include "symd/base/common.h"

#include <symd/symd.h>

#define AUTO_MODULE CLEANUP(close_module_pointee)
#define AUTO_RESULTS CLEANUP(free_results_pointee)

static inline void close_module_pointee(struct symd_module **module)
{
    symd_module_close(*module);
}

static inline void free_results_pointee(struct symd_results **results)
{
    symd_results_free(*results);
}

#endif
