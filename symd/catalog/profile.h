/* A resolved profile as symd/profile.h shows it, to other programs and to our own converters. */
#ifndef SYMD_CATALOG_PROFILE_H
#define SYMD_CATALOG_PROFILE_H

#include "symd/catalog/stacks.h"

#include <symd/profile.h>

/* It borrows the profile that its stacks follow. */
struct symd_profile {
    struct symd_stacks stacks;
    struct symd_profile_info info;
    VECTOR(struct symd_recording) recordings;
    VECTOR(struct symd_event) events;
    VECTOR(struct symd_thread) threads;
    VECTOR(struct symd_lifetime) lifetimes;
    VECTOR(struct symd_total) totals;
};

/* False if out of memory. Free it in either case. */
bool public_profile_make(struct symd_profile *catalog, const struct profile *profile);
void public_profile_free(struct symd_profile *catalog);

#endif
