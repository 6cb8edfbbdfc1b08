#include "symd/resolve/repair.h"

#include "symd/base/prefetch.h"
#include "symd/resolve/tables.h"
#include "symd/unwind/call.h"
#include "symd/unwind/frame_pointer.h"

/* The call before a return address. */
struct call {
    struct unwind_table *table;
    const struct address_range *callee; /* NULL unless it is fixed */
    uint64_t return_address;
};

struct repairer {
    struct resolver *resolver;
    uint32_t *call_numbers; /* by location: one more than its place in `calls`, or 0 */
    VECTOR(struct call) calls;
    struct id_map proofs; /* by the address of a table's function: whether it is proven */
    id_vector stack;
};

static struct call call_before(struct repairer *repairer, uint32_t location)
{
    struct profile *profile = repairer->resolver->profile;
    uint32_t *number = &repairer->call_numbers[location];
    if (*number)
        return repairer->calls.items[*number - 1];
    uint64_t in_call = 0;
    struct unwind_table *table =
        table_at(repairer->resolver, profile->locations.items[location], &in_call);
    struct call call = {table, table ? fixed_callee(table, in_call + 1) : NULL, in_call + 1};
    if (vector_push(&repairer->calls, call))
        *number = (uint32_t)repairer->calls.count;
    else
        profile->failed = true;
    return call;
}

/* The proof reads all of the callee's code, and many leaves share one callee. */
static bool is_proven(struct repairer *repairer, struct call call)
{
    uint32_t *verdict = id_map_slot(&repairer->proofs, (uintptr_t)call.callee);
    repairer->resolver->profile->failed |= !verdict;
    if (verdict && *verdict == NO_ID)
        *verdict = proven_callee(call.table, call.return_address) != NULL;
    return verdict && *verdict;
}

/* The cheapest tests come first, and settle most: the call is to the leaf, or through a pointer. */
static uint32_t hidden_between(struct repairer *repairer, uint32_t leaf_id, uint32_t next_id)
{
    struct resolver *resolver = repairer->resolver;
    struct profile_location leaf = resolver->profile->locations.items[leaf_id];
    struct profile_location next = resolver->profile->locations.items[next_id];
    if (leaf_id == PROFILE_UNKNOWN || leaf.is_return_address || !next.is_return_address ||
        !table_of_image(resolver, image_of_module(&resolver->images, leaf.module)))
        return PROFILE_UNKNOWN;
    struct call call = call_before(repairer, next_id);
    uint64_t in_leaf, offset;
    /* If it is the leaf itself, either it recurses or its tables lag behind its prologue. */
    if (!call.callee ||
        (leaf.module == next.module && unwind_table_address(call.table, leaf.offset, &in_leaf) &&
         in_leaf >= call.callee->start && in_leaf < call.callee->end))
        return PROFILE_UNKNOWN;
    struct unwind_table *leafs = table_at(resolver, leaf, &in_leaf);
    if (!leafs || !frame_pointer_is_callers(leafs, in_leaf) || !is_proven(repairer, call) ||
        !unwind_table_offset(call.table, call.callee->start, &offset))
        return PROFILE_UNKNOWN;
    return images_locate_offset(&resolver->images,
                                resolver->profile->modules.items[next.module].image, offset,
                                LOCATION_INFERRED);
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

/* Another processor may have made the stacks and locations. */
static ALWAYS_INLINE void prefetch_later_leaves(const struct profile *profile,
                                                const struct profile_sample *sample)
{
    const ptrdiff_t ahead = 8;
    if (vector_last(&profile->samples) - sample < 2 * ahead)
        return;
    __builtin_prefetch((const uint32_t *)profile->stacks.bytes.items + sample[2 * ahead].stack);
    struct id_list stack = profile_stack(profile, sample[ahead].stack);
    prefetch_span(&profile->locations.items[stack.ids[0]], sizeof *profile->locations.items);
    __builtin_prefetch(&profile->locations.items[stack.ids[stack.count > 1]]);
}

void repair_stacks(struct resolver *resolver)
{
    struct repairer repairer = {.resolver = resolver};
    repairer.call_numbers = calloc(resolver->profile->locations.count, sizeof(uint32_t));
    if (!repairer.call_numbers) {
        resolver->profile->failed = true;
        return;
    }
    /* Other profilers than perf unwind by tables, and skip no caller. */
    vector_each(sample, &resolver->profile->samples) {
        prefetch_later_leaves(resolver->profile, sample);
        if (!resolver->profile->events.items[sample->event].is_summed)
            sample->stack = repaired(&repairer, sample->stack);
    }
    vector_each(image, &resolver->images.all)
        resolver->profile->failed |= image->table && image->table->failed;
    free(repairer.call_numbers);
    vector_free(&repairer.calls);
    id_map_free(&repairer.proofs);
    vector_free(&repairer.stack);
}
