/* Closing a module when its variable leaves its scope. */
#ifndef SYMD_AUTO_MODULE_H
#define SYMD_AUTO_MODULE_H

#include <base/common.h>
#include <symd/symd.h>

#define AUTO_MODULE CLEANUP(close_module_pointee)

static inline void close_module_pointee(struct symd_module **module)
{
    symd_module_close(*module);
}

#endif
