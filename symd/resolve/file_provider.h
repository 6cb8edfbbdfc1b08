/* Names and unwind tables from ELF files: programs, libraries and the vdso. */
#ifndef RESOLVE_FILE_PROVIDER_H
#define RESOLVE_FILE_PROVIDER_H

#include "symd/resolve/kallsyms.h"

/* The provider's state. Set the first member, and zero the rest. */
struct file_provider {
    struct kallsyms *kallsyms; /* the last evidence of which kernel gave out a vdso */
    int own_vdso;              /* a descriptor plus one; 0 until it is needed */
};

extern const struct provider_calls file_provider_calls;

#endif
