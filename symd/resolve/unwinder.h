/* From a stopped thread to the locations of its stack, whatever holds its memory. */
#ifndef RESOLVE_UNWINDER_H
#define RESOLVE_UNWINDER_H

#include "symd/resolve/resolver.h"
#include "symd/unwind/step.h"

enum {
    LARGEST_STACK_DUMP = 65528, /* that perf takes */
    DEEPEST_STACK = 1 << 13,
};

struct stopped_thread {
    const struct architecture *architecture;
    struct registers registers; /* with at least the address and the stack pointer */
    struct thread_memory memory;
    const struct space *space;
};

struct stack_end {
    enum step why;
    uint32_t module;         /* of the last frame that lay in one, or PROFILE_UNKNOWN */
    bool has_changed_stacks; /* a signal handler ran on one of its own, out of any dump's reach */
};

/* Appends to `stack`, innermost first. */
struct stack_end unwind_thread(struct resolver *resolver, struct stopped_thread *thread,
                               id_vector *stack);

#endif
