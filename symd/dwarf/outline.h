/*
 * Which entry lies within which. DWARF has no links to parents, so they are found from the root
 * down. Only the entries on the way have their children listed, and each only once.
 */
#ifndef SYMD_DWARF_OUTLINE_H
#define SYMD_DWARF_OUTLINE_H

#include "symd/base/hash.h"
#include "symd/dwarf/unit.h"

/* A zeroed one is empty. It is for one thread, and any units that outlive it. */
struct outline {
    VECTOR(struct outline_node) nodes;
    struct id_map roots_by_unit;
    bool out_of_memory;
};

/* The offset of the nearest namespace, type or function around an entry; or NO_OFFSET. */
uint64_t outline_scope_around(struct outline *outline, const struct unit *unit,
                              const struct abbreviation_table *abbreviations, uint64_t offset);
void outline_free(struct outline *outline);

#endif
