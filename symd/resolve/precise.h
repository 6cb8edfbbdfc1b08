/*
 * Precise samples. The processor notes the exact address, and the stack is taken some instructions
 * later, when the thread may have entered or left a function. Here the exact address becomes the
 * innermost frame, under those frames of the later stack that were its callers.
 */
#ifndef SYMD_RESOLVE_PRECISE_H
#define SYMD_RESOLVE_PRECISE_H

#include "symd/resolve/resolver.h"

/* Call it after naming. */
void join_exact_addresses(struct resolver *resolver);

#endif
