/*
 * Folding what only passes control on. A run of library frames becomes one frame, such as
 * "[tokio, std: 40 frames]", and the repeats of a recursion become "[recursion]".
 *
 * No sample changes its innermost frame or loses a function that is no library's, so self time,
 * and the total of own code, stay exact.
 */
#ifndef SYMD_VIEW_PLUMBING_H
#define SYMD_VIEW_PLUMBING_H

#include "symd/view/crates.h"
#include "symd/view/derived.h"
#include "symd/view/view.h"

/*
 * A folded run has FRAME_FOLDED, and for a linkage name the names that it hides, one a line and
 * outermost first. False if out of memory.
 */
bool fold_plumbing(struct derived *derived, const struct crates *crates, const struct view *view);

#endif
