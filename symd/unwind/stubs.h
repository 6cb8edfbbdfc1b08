/*
 * The stubs through which a program calls into libraries. lld and mold give them no unwind tables,
 * and nor does any linker on AArch64. They have no frame, so their code says all that is needed.
 */
#ifndef SYMD_UNWIND_STUBS_H
#define SYMD_UNWIND_STUBS_H

#include "symd/unwind/table.h"

/*
 * Whether the tables leave out an address, and it is in a stub. If so, gives the bytes that it has
 * pushed so far, which it does only on its way to the dynamic loader.
 */
bool stub_stack_depth(struct unwind_table *table, uint64_t address, uint64_t *depth);

#endif
