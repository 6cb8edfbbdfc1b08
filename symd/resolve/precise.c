#include "symd/resolve/precise.h"

#include "symd/resolve/naming.h"
#include "symd/resolve/tables.h"
#include "symd/unwind/instruction.h"

/* How many calls the thread may have made between the two moments. */
enum {
    FARTHEST_SKID = 4
};

struct joiner {
    struct resolver *resolver;
    struct profile *profile;
    struct id_map calls; /* by pair_key(): whether one function is known to call the other */
    id_vector stack;
};

static uint64_t pair_key(const struct profile *profile, uint32_t callee, uint32_t caller)
{
    const uint64_t keys[] = {function_key(profile, callee), function_key(profile, caller)};
    return hash_bytes(keys, sizeof keys) | 1;
}

/* An innermost frame says little of its caller, which a chain of frame pointers may have skipped.
 */
static void note_calls(struct joiner *joiner)
{
    struct profile *profile = joiner->profile;
    CLEANUP(id_map_free) struct id_map done = {0};
    vector_each(sample, &profile->samples) {
        uint32_t *is_done = id_map_slot(&done, sample->stack + UINT64_C(1));
        profile->failed |= !is_done;
        if (!is_done || *is_done != NO_ID)
            continue;
        *is_done = true;
        struct id_list stack = profile_stack(profile, sample->stack);
        for (uint32_t i = 1; i + 1 < stack.count && i <= FARTHEST_SKID; i++) {
            uint32_t *seen =
                id_map_slot(&joiner->calls, pair_key(profile, stack.ids[i], stack.ids[i + 1]));
            profile->failed |= !seen;
            if (seen)
                *seen = true;
        }
    }
}

/* The table and the function of a location; either may be NULL. */
struct code {
    struct unwind_table *table;
    const struct address_range *function;
    uint64_t address;
};

static struct code code_at(struct joiner *joiner, uint32_t location)
{
    struct code code = {0};
    code.table =
        table_at(joiner->resolver, joiner->profile->locations.items[location], &code.address);
    code.function = code.table ? unwind_table_function(code.table, code.address) : NULL;
    return code;
}

static bool has_fixed_call(struct joiner *joiner, uint32_t callee_id, uint32_t caller_id)
{
    struct code callee = code_at(joiner, callee_id), caller = code_at(joiner, caller_id);
    if (!caller.function || caller.table != callee.table)
        return false;
    struct call_sites sites = calls_of(callee.table, callee.function);
    for (size_t i = 0; i < sites.count; i++)
        if (unwind_table_function(caller.table, sites.first[i].value - 1) == caller.function)
            return true;
    return false;
}

static bool is_known_call(struct joiner *joiner, uint32_t callee, uint32_t caller)
{
    uint32_t *known = id_map_slot(&joiner->calls, pair_key(joiner->profile, callee, caller));
    joiner->profile->failed |= !known;
    if (known && *known == NO_ID)
        *known = has_fixed_call(joiner, callee, caller);
    return known && *known;
}

/* A function that has just entered itself: the caller's return address follows the exact one. */
static bool has_recursed(const struct profile *profile, uint32_t exact_id, struct id_list later)
{
    const uint64_t longest_call = 7;
    if (later.count < 2)
        return false;
    const struct profile_location *all = profile->locations.items, *exact = &all[exact_id];
    const struct profile_location *leaf = &all[later.ids[0]], *next = &all[later.ids[1]];
    return next->is_return_address && next->module == exact->module &&
           next->offset - exact->offset - 1 < longest_call && leaf->offset < exact->offset;
}

/* Whether the later stack's innermost function cannot be the one that the exact one returned to. */
static bool was_entered_since(struct joiner *joiner, uint32_t exact_id, uint32_t later_id)
{
    struct code exact = code_at(joiner, exact_id), later = code_at(joiner, later_id);
    enum effect effect = exact.table ? instruction_at(exact.table, exact.address).effect : 0;
    return effect == EFFECT_CALL || (effect == EFFECT_JUMP && !exact.function) ||
           (later.function && (later.address == later.function->start ||
                               !may_make_call(later.table, later.function)));
}

/* How many of the later stack's frames were not the callers of the exact address. */
static uint32_t count_newer(struct joiner *joiner, uint32_t exact, struct id_list later)
{
    const struct profile *profile = joiner->profile;
    uint32_t reach = (uint32_t)min_u64(later.count, FARTHEST_SKID);
    if (!reach || profile_is_in_kernel(profile, exact) != profile_is_in_kernel(profile, *later.ids))
        return 0;
    if (has_recursed(profile, exact, later))
        return 2;
    for (uint32_t i = 0; i < reach; i++)
        if (function_key(profile, later.ids[i]) == function_key(profile, exact))
            return i + 1;
    for (uint32_t i = 0; i < reach; i++)
        if (is_known_call(joiner, exact, later.ids[i]))
            return i;
    return was_entered_since(joiner, exact, *later.ids);
}

static uint32_t joined(struct joiner *joiner, uint32_t exact, uint32_t id)
{
    struct profile *profile = joiner->profile;
    struct id_list later = profile_stack(profile, id);
    if (*later.ids == exact)
        return id;
    while (later.count && !profile_is_in_kernel(profile, exact) &&
           profile_is_in_kernel(profile, *later.ids))
        later = (struct id_list){later.ids + 1, later.count - 1};
    joiner->stack.count = 0;
    profile->failed |= !vector_push(&joiner->stack, exact);
    for (uint32_t i = count_newer(joiner, exact, later); i < later.count; i++)
        profile->failed |= !vector_push(&joiner->stack, later.ids[i]);
    return profile->failed ? id : profile_add_stack(profile, id_list_of(&joiner->stack));
}

void join_exact_addresses(struct resolver *resolver)
{
    struct joiner joiner = {.resolver = resolver, .profile = resolver->profile};
    bool has_noted_calls = false;
    vector_each(sample, &resolver->profile->samples) {
        if (!sample->exact || *profile_stack(joiner.profile, sample->stack).ids == sample->exact)
            continue;
        if (!has_noted_calls)
            note_calls(&joiner);
        has_noted_calls = true;
        sample->stack = joined(&joiner, sample->exact, sample->stack);
    }
    id_map_free(&joiner.calls);
    vector_free(&joiner.stack);
}
