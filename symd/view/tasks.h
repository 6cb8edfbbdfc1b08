/*
 * Async tasks, from a plain recording. A future's state is its stack: polling it polls what it
 * awaits, each from the line of its .await. So the task is the outermost future that is not the
 * executor's, and what lies between two futures only passes the poll on.
 */
#ifndef SYMD_VIEW_TASKS_H
#define SYMD_VIEW_TASKS_H

#include "symd/base/notify.h"
#include "symd/view/crates.h"
#include "symd/view/derived.h"

/* Sets FRAME_ASYNC, FRAME_POLL and FRAME_EXECUTOR, from the names as they were loaded. */
bool tasks_mark_futures(struct derived *derived);

/*
 * Starts each stack at its task, or else at "[outside any task]"; that frame has FRAME_ROOT. Warns
 * if there is no task at all. Both return false if out of memory.
 */
bool tasks_root_stacks(struct derived *derived, const struct crates *crates,
                       const struct notifier *notifier);

#endif
