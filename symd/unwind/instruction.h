/*
 * What single x86-64 instructions do to the stack, and where a function is called from. Precise
 * samples need both: they have one instruction's address, and the state of a later moment.
 */
#ifndef SYMD_UNWIND_INSTRUCTION_H
#define SYMD_UNWIND_INSTRUCTION_H

#include "symd/unwind/table.h"

enum {
    SYSTEM_CALL_SIZE = 2
};

enum effect {
    EFFECT_NONE, /* on the stack; also for other machines, and if the file lacks the code */
    EFFECT_STACK,
    EFFECT_CALL,
    EFFECT_RETURN,
    EFFECT_JUMP,
};

struct instruction {
    enum effect effect;
    unsigned size; /* known for EFFECT_STACK only */
};

struct instruction instruction_at(struct unwind_table *table, uint64_t address);

/* Whether the bytes before an address can be a call. */
bool follows_instruction_of_call(struct unwind_table *table, uint64_t address);

/* Whether the bytes before an address are a `syscall`. */
bool follows_system_call(struct unwind_table *table, uint64_t address);

/* False only if the function is certain to make no call. */
bool may_make_call(struct unwind_table *table, const struct address_range *function);

/* Each has a return address as its value. */
struct call_sites {
    const struct keyed *first;
    size_t count;
};

/* The fixed calls of a function from its own module. None for NULL, or if there are thousands. */
struct call_sites calls_of(struct unwind_table *table, const struct address_range *function);

#endif
