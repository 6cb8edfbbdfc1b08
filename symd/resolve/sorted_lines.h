/*
 * Lines of kallsyms that are known to be in order, as the running kernel's own are. A profile needs
 * a few hundred of them, so they are searched as text, and only those are ever parsed.
 */
#ifndef SYMD_RESOLVE_SORTED_LINES_H
#define SYMD_RESOLVE_SORTED_LINES_H

#include "symd/base/cursor.h"

/*
 * Those with the highest address that is at most this one; none if all are higher. `*end` becomes
 * the next address that is listed, or UINT64_MAX.
 */
struct bytes sorted_lines_at(struct bytes lines, uint64_t address, uint64_t *end);

/* The address of the first symbol of this name, or 0. */
uint64_t sorted_lines_find(struct bytes lines, const char *name);

#endif
