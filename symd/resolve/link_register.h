/*
 * PowerPC's chains. The kernel cannot tell where an interrupted function has its return address, so
 * it writes down both the link register and the stack slot for it. One of them is often spare: a
 * duplicate, a stale address in the function itself, or a slot that is not yet filled.
 */
#ifndef SYMD_RESOLVE_LINK_REGISTER_H
#define SYMD_RESOLVE_LINK_REGISTER_H

#include "symd/resolve/resolver.h"

/* Call it after naming. */
void drop_spare_link_registers(struct resolver *resolver);

#endif
