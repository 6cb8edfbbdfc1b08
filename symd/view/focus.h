/* Choosing samples by the functions in their stacks: --focus and --ignore. */
#ifndef SYMD_VIEW_FOCUS_H
#define SYMD_VIEW_FOCUS_H

#include "symd/base/error.h"
#include "symd/base/notify.h"
#include "symd/view/derived.h"
#include "symd/view/view.h"

/*
 * Moves the samples that are left out to an event that nobody selects; the totals of the real ones
 * stay. A pattern is text that a name holds or, if none does, an extended regular expression. It
 * looks inside generic arguments only if it has a '<'. Fails if no sample is left.
 */
bool focus_samples(struct derived *derived, const struct view *view,
                   const struct notifier *notifier, struct symd_error *error);

#endif
