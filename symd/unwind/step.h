/* From one frame to its caller's, over whatever holds a thread's stack. */
#ifndef UNWIND_STEP_H
#define UNWIND_STEP_H

#include "symd/unwind/table.h"

struct registers {
    uint64_t values[MOST_REGISTERS]; /* by DWARF number */
    uint32_t known;                  /* a bit for each */
    uint64_t address;                /* of the next instruction */
    bool is_return_address;          /* rather than where the thread was interrupted */
    bool has_run;                    /* the values are from after the instruction at `address` */
};

struct thread_memory {
    uint64_t stack_top; /* the stack pointer of the innermost frame */
    struct bytes stack; /* from there up, in our own byte order */
    /* For any other eight bytes; false if they were not kept. It may be NULL. */
    bool (*read)(const struct thread_memory *memory, uint64_t address, uint64_t *value);
    const void *context;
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
                        const struct thread_memory *memory, struct registers *registers);

/* The same, for a caller that has the table's rule for that address at hand. */
enum step step_by_rule(const struct unwind_table *table, const struct rule *rule,
                       const struct thread_memory *memory, struct registers *registers);

/* For generated code, which has no tables: follows the frame pointer, as the kernel does. */
enum step step_by_frame_pointer(const struct architecture *architecture,
                                const struct thread_memory *memory, struct registers *registers);

#endif
