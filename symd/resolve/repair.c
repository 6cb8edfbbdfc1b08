#include "symd/resolve/repair.h"

#include "symd/resolve/tables.h"
#include "symd/unwind/call.h"
#include "symd/unwind/frame_pointer.h"

struct repairer {
    struct resolver *resolver;
    struct id_map hidden;  /* by a pair of locations: the one between them, or PROFILE_UNKNOWN */
    struct id_map callees; /* by a return address's location: a place in `proven` */
    VECTOR(const struct address_range *) proven;
    id_vector stack;
};

/* The proof reads all of the callee's code, and many leaves share one return address. */
static const struct address_range *callee_of(struct repairer *repairer, uint32_t location,
                                             struct unwind_table *table, uint64_t return_address)
{
    uint32_t *place = id_map_slot(&repairer->callees, location + UINT64_C(1));
    if (!place || (*place == NO_ID &&
                   !vector_push(&repairer->proven, proven_callee(table, return_address)))) {
        repairer->resolver->profile->failed = true;
        return NULL;
    }
    if (*place == NO_ID)
        *place = (uint32_t)repairer->proven.count - 1;
    return repairer->proven.items[*place];
}

static uint32_t find_hidden(struct repairer *repairer, uint32_t leaf_id, uint32_t next_id)
{
    struct resolver *resolver = repairer->resolver;
    struct profile_location leaf = resolver->profile->locations.items[leaf_id];
    struct profile_location next = resolver->profile->locations.items[next_id];
    uint64_t in_leaf, in_call, offset;
    struct unwind_table *leafs = table_at(resolver, leaf, &in_leaf);
    if (!leafs || !frame_pointer_is_callers(leafs, in_leaf))
        return PROFILE_UNKNOWN;
    struct unwind_table *table = table_at(resolver, next, &in_call);
    const struct address_range *hidden =
        table ? callee_of(repairer, next_id, table, in_call + 1) : NULL;
    /* If it is the leaf itself, either it recurses or its tables lag behind its prologue. */
    if (!hidden || hidden == unwind_table_function(leafs, in_leaf) ||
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
    id_map_free(&repairer.callees);
    vector_free(&repairer.proven);
    vector_free(&repairer.stack);
}
