/*
 * What a Rust program allocated, from its stacks alone. Next to the allocator are the methods of
 * the container that wanted the room, then those of any that is built on it, as a String is on a
 * Vec. The outermost of these names the type.
 */
#ifndef SYMD_VIEW_TYPES_H
#define SYMD_VIEW_TYPES_H

#include "symd/base/notify.h"
#include "symd/view/derived.h"

/* By sample, the string that names its type, or 0. It needs full names. NULL if out of memory. */
uint32_t *types_find(struct derived *derived, bool keeps_modules);

/*
 * Starts each stack at its type, or else at "[unknown type]"; that frame has FRAME_ROOT. Warns if
 * none is known. False if out of memory.
 */
bool types_root_stacks(struct derived *derived, const uint32_t *types,
                       const struct notifier *notifier);

#endif
