/*
 * Which units say that they have code at an address. A claim only nominates a unit: whether it
 * really describes the address shows when it is decoded.
 */
#ifndef DWARF_CLAIMS_H
#define DWARF_CLAIMS_H

#include "symd/dwarf/catalog.h"
#include "symd/elf/layout.h"

struct claims {
    VECTOR(uint64_t) unit_offsets; /* a claim's value is an index here */
    interval_list all;             /* sorted by start */
    uint64_t *furthest_ends;       /* of all[0] to all[i] */
    struct span_map favourites;    /* the narrowest claim at each address; among equals the first */
};

/* From .debug_aranges, which is quick but need not list every unit. False if out of memory. */
bool claims_from_hints(struct claims *claims, const struct sections *sections,
                       const struct layout *layout);

/* From every unit's root entry. Gives the first unit whose root is damaged, with the problem. */
bool claims_from_roots(struct claims *claims, struct catalog *catalog, const struct layout *layout,
                       uint64_t *damaged_offset, const char **problem);

void claims_free(struct claims *claims);

/*
 * For when the favourite disappoints: the lowest claimant at `address` from `lowest` up, or NO_ID.
 * Lowers `*end` to where the set of claimants changes.
 */
uint32_t claims_next(const struct claims *claims, uint64_t address, uint32_t lowest, uint64_t *end);

#endif
