/*
 * Finding the build and the address of each frame in a window. A frame is placed by the best that
 * it has: a build-id, a kernel symbol, a module's name, the user's --maps or --base, or nothing but
 * the call-site test. Set `options`, and zero the rest.
 */
#ifndef BACKTRACE_PLACER_H
#define BACKTRACE_PLACER_H

#include "symd/backtrace/placer_state.h"

/* It may be called again when the window has grown. */
bool place_traces(struct placer *placer, struct window *window, struct symd_error *error);

void placer_free(struct placer *placer);

#endif
