/* What the unwind tables tell of frame pointers. They need no code for this. */
#ifndef UNWIND_FRAME_POINTER_H
#define UNWIND_FRAME_POINTER_H

#include "symd/unwind/table.h"

enum frame_pointer {
    FRAME_POINTER_UNKNOWN,   /* the tables do not say */
    FRAME_POINTER_UNTOUCHED, /* no stack is used, as in a leaf: the chain only skips the caller */
    FRAME_POINTER_OMITTED,   /* stack is used without a link in the chain */
    FRAME_POINTER_KEPT,
};

/* Judges the whole function that covers an address. */
enum frame_pointer frame_pointer_of_function(struct unwind_table *table, uint64_t address);

/* Whether at this instruction the frame pointer is certain to be the caller's. */
bool frame_pointer_is_callers(struct unwind_table *table, uint64_t address);

/* Whether under this rule the function has its link in the chain. */
bool rule_has_frame_record(const struct unwind_table *table, const struct rule *rule);

#endif
