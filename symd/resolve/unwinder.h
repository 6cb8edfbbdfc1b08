/* From a stopped thread to the locations of its stack, whatever holds its memory. */
#ifndef RESOLVE_UNWINDER_H
#define RESOLVE_UNWINDER_H

#include "symd/resolve/resolver.h"
#include "symd/unwind/step.h"

enum {
    LARGEST_STACK_DUMP = 65528, /* that perf takes */
    DEEPEST_STACK = 1 << 13,
};

enum {
    STEP_MEMO_BITS = 11
};

/* Stacks share most of their callers. A zeroed memo is empty; its spaces must outlast it. */
struct step_memo {
    struct known_step {
        const struct space *space;
        uint64_t return_address;
        const struct unwind_table *table;
        struct rule rule;
        uint32_t location;
        uint32_t module;
    } steps[1 << STEP_MEMO_BITS];
};

struct stopped_thread {
    const struct architecture *architecture;
    struct registers registers; /* with at least the address and the stack pointer */
    struct thread_memory memory;
    const struct space *space;
    struct step_memo *memo; /* may be NULL */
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
