/* The user's own code: telling it from the rest, and reducing a profile to it. */
#ifndef SYMD_VIEW_OWN_CODE_H
#define SYMD_VIEW_OWN_CODE_H

#include "symd/base/error.h"
#include "symd/base/notify.h"
#include "symd/view/crates.h"
#include "symd/view/derived.h"
#include "symd/view/view.h"

/*
 * Sets FRAME_OWN and FRAME_LIBRARY. If the view keeps only own code, fails if there is none, and
 * warns of each of its crates that has none and of a recording without callers.
 */
bool own_code_mark(struct derived *derived, const struct crates *crates, const struct view *view,
                   const struct notifier *notifier, struct symd_error *error);

/*
 * Own code on line 0 goes to the first line of its function. An inferred frame does not, since its
 * time is that of a whole call, which the first line did not make. False if out of memory.
 */
bool own_code_place_line_zero(struct derived *derived);

/*
 * Takes all other frames out of the stacks, so that their time falls to the nearest own caller. A
 * stack with none becomes "[outside own code]", so no sample is lost. False if out of memory.
 */
bool own_code_reduce(struct derived *derived);

/* Appends the folder that holds all own code, with its last slash, if that says anything. */
void own_code_find_workspace(struct text *folder, const struct profile *profile);

#endif
