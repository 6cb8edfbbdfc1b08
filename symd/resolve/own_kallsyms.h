/*
 * The running kernel's list of symbols. The kernel takes as long to print it as we take for a whole
 * profile, and its own part changes only with a boot, so the cache keeps a copy of that part.
 */
#ifndef SYMD_RESOLVE_OWN_KALLSYMS_H
#define SYMD_RESOLVE_OWN_KALLSYMS_H

#include "cache/store.h"
#include "symd/resolve/symbol_list.h"

#define OWN_KALLSYMS "/proc/kallsyms"

/* The copy for this boot, which lacks modules, or else OWN_KALLSYMS. The caller frees it. */
char *own_kallsyms_path(const struct store *store);

/*
 * Reads and parses any list, but for the part of this one that is known to be sorted. If it is
 * OWN_KALLSYMS, it also tries to keep the copy.
 */
bool kallsyms_read(struct symbol_list *list, const char *path, const struct store *store,
                   struct symd_error *error);

#endif
