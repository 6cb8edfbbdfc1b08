/* Placing the frames that say which build they are in, or which symbol of the kernel. */
#ifndef BACKTRACE_BY_ID_H
#define BACKTRACE_BY_ID_H

#include "symd/backtrace/placer_state.h"

/* Each returns false only on a failure that ends the work. */
bool place_by_id(struct placer *placer, struct trace *trace);
bool place_by_symbol(struct placer *placer, struct trace *trace);

#endif
