/* From one frame to its caller's, over a copy of a thread's stack. */
#ifndef UNWIND_STEP_H
#define UNWIND_STEP_H

#include "symd/unwind/table.h"

struct registers {
    uint64_t values[MOST_REGISTERS]; /* by DWARF number */
    uint32_t known;                  /* a bit for each */
    uint64_t address;                /* of the next instruction */
    bool is_return_address;          /* rather than where the thread was interrupted */
};

/* It borrows its bytes. */
struct stack_copy {
    uint64_t start;
    struct bytes bytes;
};

enum step {
    STEP_TAKEN,
    STEP_OUTERMOST, /* there is no caller */
    STEP_PAST_COPY, /* the caller's frame was not copied */
    STEP_NO_RULE,
    STEP_BAD_RULE, /* it needs what is not known, or leads nowhere */
};

/* `address` is that of `registers` in the table's file, less one if it is a return address. */
enum step step_by_table(struct unwind_table *table, uint64_t address,
                        const struct stack_copy *stack, struct registers *registers);

/* For generated code, which has no tables: follows the frame pointer, as the kernel does. */
enum step step_by_frame_pointer(const struct architecture *architecture,
                                const struct stack_copy *stack, struct registers *registers);

#endif
