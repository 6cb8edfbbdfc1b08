#include "symd/resolve/unwinder.h"

#include "symd/resolve/tables.h"

enum {
    DEEPEST_STACK = 1 << 13
};

static enum step step_from(struct resolver *resolver, struct stopped_thread *thread,
                           struct profile_location place)
{
    if (image_of_module(&resolver->images, place.module)->identity.kind == IMAGE_JIT)
        return step_by_frame_pointer(thread->architecture, &thread->memory, &thread->registers);
    uint64_t address;
    struct unwind_table *table = table_at(resolver, place, &address);
    if (!table || table->architecture != thread->architecture)
        return STEP_NO_RULE;
    return step_by_table(table, address, &thread->memory, &thread->registers);
}

struct stack_end unwind_thread(struct resolver *resolver, struct stopped_thread *thread,
                               id_vector *stack)
{
    struct profile *profile = resolver->profile;
    const struct registers *registers = &thread->registers;
    struct stack_end end = {STEP_TAKEN, PROFILE_UNKNOWN};
    while (end.why == STEP_TAKEN && stack->count < DEEPEST_STACK && !profile->failed) {
        uint32_t location = images_locate(&resolver->images, thread->space, registers->address,
                                          registers->is_return_address);
        profile->failed |= !vector_push(stack, location);
        if (location == PROFILE_UNKNOWN)
            break;
        end.module = profile->locations.items[location].module;
        end.why = step_from(resolver, thread, profile->locations.items[location]);
        /* A signal handler returns to the very start of a trampoline, which made no call. */
        if (end.why == STEP_TAKEN && !registers->is_return_address)
            profile->locations.items[location].is_return_address = false;
    }
    return end;
}
