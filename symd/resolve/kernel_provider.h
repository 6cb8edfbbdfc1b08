/* Names for the kernel's addresses, from a vmlinux, a kernel module or a copy of kallsyms. */
#ifndef RESOLVE_KERNEL_PROVIDER_H
#define RESOLVE_KERNEL_PROVIDER_H

#include "symd/resolve/kallsyms.h"

/* Its state is a struct kallsyms. */
extern const struct provider_calls kernel_provider_calls;

#endif
