/*
 * From a location, which is an offset in a module, back to a recorded mapping that covers it: of
 * several, the earliest. A zeroed placing knows none.
 */
#ifndef SYMD_CATALOG_PLACING_H
#define SYMD_CATALOG_PLACING_H

#include "symd/base/intervals.h"
#include "symd/profile/profile.h"

struct placing {
    VECTOR(struct span_map) by_module;
};

/* Replaces what it knew. False if out of memory. */
bool placing_build(struct placing *placing, const struct profile *profile);

/* A position in the profile's mappings, or NO_ID. */
uint32_t placing_find(const struct placing *placing, const struct profile_location *location);
void placing_free(struct placing *placing);

#endif
