/*
 * What a call instruction proves. A link in a chain of frame pointers holds a return address, and
 * the function that made the link is the one that was called just before that address, unless that
 * one has since jumped to another.
 */
#ifndef UNWIND_CALL_H
#define UNWIND_CALL_H

#include "symd/unwind/table.h"

/* The function of this module that the call before a return address always enters, or NULL. */
const struct address_range *fixed_callee(struct unwind_table *table, uint64_t return_address);

/*
 * The function that made the link with this return address, or NULL unless it is certain: the call
 * has a fixed target in this module, which keeps a frame pointer and makes no tail call.
 */
const struct address_range *proven_callee(struct unwind_table *table, uint64_t return_address);

#endif
