/* The runs that a profile merges, taken apart again. A run is all that came from one input. */
#ifndef SYMD_VIEW_RUNS_H
#define SYMD_VIEW_RUNS_H

#include "symd/view/view.h"

struct run {
    VECTOR(struct profile_sample) samples; /* the selected ones */
    uint64_t weight;
};

/* It owns its runs. It is empty for a profile of one run, which needs no timeline. */
typedef VECTOR(struct run) run_list;

size_t count_runs(const struct profile *profile);

/* Fills in an empty list. Fails if a run has no selected sample, which would pass for a quick one.
 */
bool runs_split(run_list *runs, const struct profile *profile, const struct view *view,
                struct symd_error *error);
void runs_free(run_list *runs);

/* The profile with one run's samples. It borrows from both, and is valid until either changes. */
struct profile profile_of_run(const struct profile *profile, const struct run *run);

#endif
