#include "symd/resolve/repair.h"

#include "symd/resolve/tables.h"
#include "symd/unwind/call.h"
#include "symd/unwind/frame_pointer.h"

struct repairer {
    struct resolver *resolver;
    struct id_map hidden; /* by a pair of locations: the one between them, or PROFILE_UNKNOWN */
    struct id_map proofs; /* by the address of a table's function: whether it is proven */
    id_vector stack;
};

/* The proof reads all of the callee's code, and many leaves share one callee. */
static bool is_proven(struct repairer *repairer, struct unwind_table *table,
                      const struct address_range *callee, uint64_t return_address)
{
    uint32_t *verdict = id_map_slot(&repairer->proofs, (uintptr_t)callee);
    repairer->resolver->profile->failed |= !verdict;
    if (verdict && *verdict == NO_ID)
        *verdict = proven_callee(table, return_address) != NULL;
    return verdict && *verdict;
}

/* The cheapest tests come first, and settle most: the call is to the leaf, or through a pointer. */
static uint32_t find_hidden(struct repairer *repairer, uint32_t leaf_id, uint32_t next_id)
{
    struct resolver *resolver = repairer->resolver;
    struct profile_location leaf = resolver->profile->locations.items[leaf_id];
    struct profile_location next = resolver->profile->locations.items[next_id];
    uint64_t in_leaf, in_call, offset;
    struct unwind_table *leafs = table_at(resolver, leaf, &in_leaf);
    struct unwind_table *table = leafs ? table_at(resolver, next, &in_call) : NULL;
    const struct address_range *hidden = table ? fixed_callee(table, in_call + 1) : NULL;
    /* If it is the leaf itself, either it recurses or its tables lag behind its prologue. */
    if (!hidden || hidden == unwind_table_function(leafs, in_leaf) ||
        !frame_pointer_is_callers(leafs, in_leaf) ||
        !is_proven(repairer, table, hidden, in_call + 1) ||
        !unwind_table_offset(table, hidden->start, &offset))
        return PROFILE_UNKNOWN;
    return images_locate_offset(&resolver->images,
                                resolver->profile->modules.items[next.module].image, offset,
                                LOCATION_INFERRED);
}

static uint32_t hidden_between(struct repairer *repairer, uint32_t leaf, uint32_t next)
{
    struct profile *profile = repairer->resolver->profile;
    const struct profile_location *locations = profile->locations.items;
    if (leaf == PROFILE_UNKNOWN || locations[leaf].is_return_address ||
        !locations[next].is_return_address)
        return PROFILE_UNKNOWN;
    uint32_t *hidden = id_map_slot(&repairer->hidden, (uint64_t)leaf << 32 | next);
    profile->failed |= !hidden;
    if (hidden && *hidden == NO_ID)
        *hidden = find_hidden(repairer, leaf, next);
    return hidden ? *hidden : PROFILE_UNKNOWN;
}

static uint32_t repaired(struct repairer *repairer, uint32_t id)
{
    struct profile *profile = repairer->resolver->profile;
    struct id_list stack = profile_stack(profile, id);
    uint32_t leaf = 0;
    while (leaf < stack.count && profile_is_in_kernel(profile, stack.ids[leaf]))
        leaf++;
    uint32_t hidden = leaf + 1 < stack.count
                          ? hidden_between(repairer, stack.ids[leaf], stack.ids[leaf + 1])
                          : PROFILE_UNKNOWN;
    if (hidden == PROFILE_UNKNOWN)
        return id;
    repairer->stack.count = 0;
    for (uint32_t i = 0; i < stack.count; i++)
        profile->failed |= !vector_push(&repairer->stack, stack.ids[i]) ||
                           (i == leaf && !vector_push(&repairer->stack, hidden));
    return profile->failed ? id : profile_add_stack(profile, id_list_of(&repairer->stack));
}

void repair_stacks(struct resolver *resolver)
{
    struct repairer repairer = {.resolver = resolver};
    /* Other profilers than perf unwind by tables, and skip no caller. */
    vector_each(sample, &resolver->profile->samples)
        if (!resolver->profile->events.items[sample->event].is_summed)
            sample->stack = repaired(&repairer, sample->stack);
    vector_each(image, &resolver->images.all)
        resolver->profile->failed |= image->table && image->table->failed;
    id_map_free(&repairer.hidden);
    id_map_free(&repairer.proofs);
    vector_free(&repairer.stack);
}
