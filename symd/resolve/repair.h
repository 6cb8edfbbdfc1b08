/*
 * Putting back the caller that a chain of frame pointers skips. A function that has no frame of its
 * own is still using its caller's link, so the next address in the chain is in its caller's caller.
 */
#ifndef RESOLVE_REPAIR_H
#define RESOLVE_REPAIR_H

#include "symd/resolve/resolver.h"

/* Call it after the last sample, and before naming, some of which it may do. */
void repair_stacks(struct resolver *resolver);

#endif
