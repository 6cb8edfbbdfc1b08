/*
 * Fitting a stack to a build whose code is not at hand, by its symbols and lines.
 *
 * Landmarks are the functions that most traces pass through: _start, main, and those with which
 * Rust starts a thread, panics and takes a backtrace. They suggest slides. The evidence for one is
 * exact to the byte: a call that never returns ends its function, and most calls end a source line.
 */
#ifndef SLIDE_LANDMARKS_H
#define SLIDE_LANDMARKS_H

#include "symd/slide/fit.h"

/* A quick test of whether a slide is worth fit_symbols(). */
bool passes_landmarks(const struct stack *stack, struct build *build, uint64_t slide);

/* False if the stack contradicts the build. */
bool fit_symbols(const struct stack *stack, struct build *build, uint64_t slide, struct fit *fit);

#endif
