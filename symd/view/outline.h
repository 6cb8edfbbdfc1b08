/* As much of the call tree as a page of text can hold. */
#ifndef SYMD_VIEW_OUTLINE_H
#define SYMD_VIEW_OUTLINE_H

#include "symd/view/tree.h"

/*
 * Siblings go from the heaviest. It has the view's number of rows, or else every frame of 0.5%.
 * `smallest_share` receives the share of the root below which frames are left out, or 0 if none
 * are. False if out of memory.
 */
bool outline_build(call_tree *tree, const struct profile *profile, const struct view *view,
                   double *smallest_share);

#endif
