#include "symd/resolve/unwinder.h"

#include "symd/resolve/tables.h"
#include "symd/unwind/call.h"
#include "symd/unwind/instruction.h"

/* How well the frame that a candidate leads to bears it out. */
enum support {
    SUPPORT_NONE,
    SUPPORT_ANY_CALL,
    SUPPORT_CALL_OF_IT
};

static enum support support_of(struct resolver *resolver, const struct stopped_thread *thread,
                               const struct address_range *function, uint64_t return_address)
{
    const struct mapping *mapping = space_find(thread->space, return_address - 1);
    struct unwind_table *table =
        mapping ? table_of_image(resolver, images_server(&resolver->images, mapping->image)) : NULL;
    uint64_t address;
    if (!table || !unwind_table_address(table, return_address - mapping->base, &address) ||
        !follows_instruction_of_call(table, address))
        return SUPPORT_NONE;
    const struct address_range *callee = fixed_callee(table, address);
    return callee == function ? SUPPORT_CALL_OF_IT : callee ? SUPPORT_NONE : SUPPORT_ANY_CALL;
}

/*
 * A return has taken its address off the stack, and so out of the dump. Each call of the function
 * is tried in its place; those that lead on to a sound frame must all lie in one caller.
 */
static enum step step_over_return(struct resolver *resolver, struct stopped_thread *thread,
                                  struct profile_location place, id_vector *stack)
{
    uint64_t address, offset, site = 0;
    struct unwind_table *table = table_at(resolver, place, &address);
    struct call_sites sites = calls_of(table, unwind_table_function(table, address));
    const struct address_range *caller = NULL;
    struct registers outer = thread->registers;
    enum support best = SUPPORT_ANY_CALL;
    bool is_in_doubt = false;
    for (const struct keyed *call = sites.first; call < sites.first + sites.count; call++) {
        const struct address_range *function = unwind_table_function(table, call->value - 1);
        struct registers trial = thread->registers;
        trial.is_return_address = true;
        if (step_by_table(table, call->value - 1, &thread->memory, &trial) != STEP_TAKEN)
            continue;
        enum support support = support_of(resolver, thread, function, trial.address);
        if (support < best)
            continue;
        bool is_first = !caller || support > best;
        is_in_doubt = !is_first && (is_in_doubt || function != caller);
        site = is_first ? call->value : 0;
        caller = function;
        best = support;
        outer = trial;
    }
    if (!caller || is_in_doubt || !unwind_table_offset(table, site ?: caller->start, &offset))
        return STEP_OUTERMOST;
    uint32_t location = images_locate_offset(
        &resolver->images, resolver->profile->modules.items[place.module].image, offset,
        site ? LOCATION_RETURN_ADDRESS : LOCATION_INFERRED);
    resolver->profile->failed |= !vector_push(stack, location);
    thread->registers = outer;
    return STEP_TAKEN;
}

/* NULL unless the thread is at a return address, and has a memo. */
static struct known_step *place_in_memo(const struct stopped_thread *thread)
{
    const struct registers *registers = &thread->registers;
    if (!thread->memo || !registers->is_return_address)
        return NULL;
    return &thread->memo->steps[hash_to_bits(registers->address ^ (uintptr_t)thread->space,
                                             STEP_MEMO_BITS)];
}

static enum step step_from(struct resolver *resolver, struct stopped_thread *thread,
                           uint32_t location, id_vector *stack)
{
    struct profile_location place = resolver->profile->locations.items[location];
    bool has_run = thread->registers.has_run;
    thread->registers.has_run = false;
    if (image_of_module(&resolver->images, place.module)->identity.kind == IMAGE_JIT)
        return step_by_frame_pointer(thread->architecture, &thread->memory, &thread->registers);
    uint64_t address;
    struct unwind_table *table = table_at(resolver, place, &address);
    if (!table || table->architecture != thread->architecture)
        return STEP_NO_RULE;
    if (unlikely(has_run)) {
        struct instruction instruction = instruction_at(table, address);
        if (instruction.effect == EFFECT_RETURN)
            return step_over_return(resolver, thread, place, stack);
        if (instruction.effect == EFFECT_CALL)
            thread->registers.values[thread->architecture->stack_pointer] += sizeof address;
        if (instruction.effect == EFFECT_STACK)
            address += instruction.size;
    }
    struct known_step *known = place_in_memo(thread);
    struct rule rule;
    if (!known || !unwind_table_rule(table, address, &rule))
        return step_by_table(table, address, &thread->memory, &thread->registers);
    if (!rule.is_signal_frame)
        *known = (struct known_step){
            thread->space, thread->registers.address, table, rule, location, place.module};
    return step_by_rule(table, &rule, &thread->memory, &thread->registers);
}

struct stack_end unwind_thread(struct resolver *resolver, struct stopped_thread *thread,
                               id_vector *stack)
{
    struct profile *profile = resolver->profile;
    const struct registers *registers = &thread->registers;
    struct stack_end end = {STEP_TAKEN, .module = PROFILE_UNKNOWN};
    while (end.why == STEP_TAKEN && stack->count < DEEPEST_STACK && !profile->failed) {
        const struct known_step *known = place_in_memo(thread);
        if (known && known->return_address == registers->address && known->space == thread->space &&
            known->table->architecture == thread->architecture) {
            profile->failed |= !vector_push(stack, known->location);
            end.module = known->module;
            end.why = step_by_rule(known->table, &known->rule, &thread->memory, &thread->registers);
            continue;
        }
        uint32_t location = images_locate(&resolver->images, thread->space, registers->address,
                                          registers->is_return_address);
        profile->failed |= !vector_push(stack, location);
        if (location == PROFILE_UNKNOWN)
            break;
        end.module = profile->locations.items[location].module;
        end.why = step_from(resolver, thread, location, stack);
        /* A signal handler returns to the very start of a trampoline, which made no call. */
        if (end.why == STEP_TAKEN && !registers->is_return_address) {
            profile->locations.items[location].is_return_address = false;
            uint64_t top = registers->values[thread->architecture->stack_pointer];
            end.has_changed_stacks |= top - thread->memory.stack_top > LARGEST_STACK_DUMP;
        }
    }
    return end;
}
