/*
 * The tables of symd/stacks.h, which follow a resolved profile as it grows. Locations and frames
 * keep the profile's ids. Running out of memory sets `failed`, which stays set.
 */
#ifndef SYMD_CATALOG_STACKS_H
#define SYMD_CATALOG_STACKS_H

#include "symd/base/arena.h"
#include "symd/catalog/placing.h"
#include "symd/view/crates.h"

#include <symd/stacks.h>

/* Set the first member, which it borrows, and zero the rest. */
struct symd_stacks {
    const struct profile *profile;

    struct symd_stacks_counts counts;
    VECTOR(struct symd_stack) stacks;
    VECTOR(struct symd_location) locations;
    VECTOR(struct symd_source_frame) frames;
    VECTOR(struct symd_source_function) functions;
    VECTOR(const char *) files;
    VECTOR(struct symd_mapping) mappings;
    VECTOR(struct symd_image) images;

    struct id_map stack_ids; /* by the profile's */
    id_vector stored_stacks; /* and the other way */
    struct interner function_keys;
    struct id_map file_ids;
    struct crates crates;
    struct placing placing;
    id_vector mapping_ids; /* by the profile's */

    /* The profile's strings, lists and stacks move as it grows. */
    struct arena arena;
    struct id_map string_places;
    VECTOR(const char *) strings;
    const void *seen_stacks;
    const void *seen_chains;
    bool failed;
};

/* The id of one of the profile's stacks, which is added if it is new. */
uint32_t stacks_add(struct symd_stacks *stacks, uint32_t stack);

/* A lasting copy of one of the profile's strings; NULL for "". */
const char *stacks_string(struct symd_stacks *stacks, uint32_t string);

/* Takes in whatever the profile has gained. Call it before anything is read. */
bool stacks_update(struct symd_stacks *stacks);
void stacks_free(struct symd_stacks *stacks);

/* For the getters. */
#define ITEM_OR_NULL(vector, id) ((id) < (vector).count ? &(vector).items[id] : NULL)

#endif
