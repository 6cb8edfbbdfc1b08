#include "symd/resolve/repair.h"

#include "symd/base/assistant.h"
#include "symd/base/prefetch.h"
#include "symd/resolve/tables.h"
#include "symd/unwind/call.h"
#include "symd/unwind/frame_pointer.h"

enum {
    WORTH_A_THREAD = 1024 /* suspects */
};

/* The call before a return address. */
struct call {
    struct unwind_table *table;
    const struct address_range *callee; /* NULL unless it is fixed */
    uint64_t return_address;
};

/* A sample whose innermost function in a program is not the one that the next address called. */
struct suspect {
    uint32_t sample;
    uint32_t leaf; /* its place in the stack */
    struct unwind_table *table;
    uint64_t address; /* of the leaf, in that table */
    struct call call;
    bool is_proven;
};

struct repairer {
    struct resolver *resolver;
    uint32_t *call_numbers; /* by location: one more than its place in `calls`, or 0 */
    VECTOR(struct call) calls;
    VECTOR(struct suspect) suspects;
    id_vector stack; /* only as room */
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

/* The cheap tests, which settle most: the call is to the leaf, or through a pointer. */
static void examine(struct repairer *repairer, uint32_t sample)
{
    struct resolver *resolver = repairer->resolver;
    struct profile *profile = resolver->profile;
    struct id_list stack = profile_stack(profile, profile->samples.items[sample].stack);
    uint32_t depth = 0;
    while (depth < stack.count && profile_is_in_kernel(profile, stack.ids[depth]))
        depth++;
    if (depth + 1 >= stack.count || stack.ids[depth] == PROFILE_UNKNOWN)
        return;
    struct profile_location leaf = profile->locations.items[stack.ids[depth]];
    struct profile_location next = profile->locations.items[stack.ids[depth + 1]];
    if (leaf.is_return_address || !next.is_return_address ||
        !table_of_image(resolver, image_of_module(&resolver->images, leaf.module)))
        return;
    struct call call = call_before(repairer, stack.ids[depth + 1]);
    uint64_t address;
    /* If it is the leaf itself, either it recurses or its tables lag behind its prologue. */
    if (!call.callee ||
        (leaf.module == next.module && unwind_table_address(call.table, leaf.offset, &address) &&
         address >= call.callee->start && address < call.callee->end))
        return;
    struct unwind_table *table = table_at(resolver, leaf, &address);
    if (table)
        profile->failed |=
            !vector_push(&repairer->suspects, {sample, depth, table, address, call, false});
}

/* It touches only the tables. A proof reads all of the callee's code, and many share one callee. */
static void judge_suspects(void *context)
{
    struct repairer *repairer = context;
    struct id_map proofs = {0};
    vector_each(suspect, &repairer->suspects) {
        struct call call = suspect->call;
        if (!frame_pointer_is_callers(suspect->table, suspect->address))
            continue;
        uint32_t *verdict = id_map_slot(&proofs, (uintptr_t)call.callee);
        call.table->failed |= !verdict;
        if (verdict && *verdict == NO_ID)
            *verdict = proven_callee(call.table, call.return_address) != NULL;
        suspect->is_proven = verdict && *verdict;
    }
    id_map_free(&proofs);
}

static void put_caller_back(struct repairer *repairer, const struct suspect *suspect)
{
    struct resolver *resolver = repairer->resolver;
    struct profile *profile = resolver->profile;
    struct profile_sample *sample = &profile->samples.items[suspect->sample];
    struct id_list stack = profile_stack(profile, sample->stack);
    uint32_t module = profile->locations.items[stack.ids[suspect->leaf + 1]].module;
    uint64_t offset;
    if (!unwind_table_offset(suspect->call.table, suspect->call.callee->start, &offset))
        return;
    uint32_t hidden = images_locate_offset(&resolver->images, profile->modules.items[module].image,
                                           offset, LOCATION_INFERRED);
    profile->failed |= !vector_reserve(&repairer->stack, stack.count + 1ULL);
    if (hidden == PROFILE_UNKNOWN || profile->failed)
        return;
    uint32_t *ids = repairer->stack.items, depth = suspect->leaf + 1;
    memcpy(ids, stack.ids, depth * sizeof *ids);
    ids[depth] = hidden;
    memcpy(ids + depth + 1, stack.ids + depth, (stack.count - depth) * sizeof *ids);
    sample->stack = profile_add_stack(profile, (struct id_list){ids, stack.count + 1});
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

/* The order of naming is the same on one thread, as some formats list frames in it. */
static void judge_while_naming(struct repairer *repairer)
{
    struct resolver *resolver = repairer->resolver;
    CLEANUP(assistant_dismiss) struct assistant assistant = {0};
    bool names_early =
        repairer->suspects.count >= WORTH_A_THREAD && resolver_has_early_work(resolver);
    if (names_early && resolver_threads_at_hand(resolver) > 1)
        assistant_give(&assistant, judge_suspects, repairer);
    else
        judge_suspects(repairer);
    if (names_early)
        resolver_name_early(resolver);
}

void repair_stacks(struct resolver *resolver)
{
    struct profile *profile = resolver->profile;
    struct repairer repairer = {.resolver = resolver};
    repairer.call_numbers = calloc(profile->locations.count, sizeof(uint32_t));
    if (!repairer.call_numbers) {
        profile->failed = true;
        return;
    }
    /* Other profilers than perf unwind by tables, and skip no caller. */
    vector_each(sample, &profile->samples) {
        prefetch_later_leaves(profile, sample);
        if (!profile->events.items[sample->event].is_summed)
            examine(&repairer, (uint32_t)(sample - profile->samples.items));
    }
    judge_while_naming(&repairer);
    vector_each(suspect, &repairer.suspects)
        if (suspect->is_proven)
            put_caller_back(&repairer, suspect);
    vector_each(image, &resolver->images.all)
        profile->failed |= image->table && image->table->failed;
    free(repairer.call_numbers);
    vector_free(&repairer.calls);
    vector_free(&repairer.suspects);
    vector_free(&repairer.stack);
}
