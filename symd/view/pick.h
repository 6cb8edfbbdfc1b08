/* Finding the function that a user means. */
#ifndef SYMD_VIEW_PICK_H
#define SYMD_VIEW_PICK_H

#include "symd/base/error.h"
#include "symd/base/notify.h"
#include "symd/view/view.h"

/* Owns its members. */
struct picked_function {
    struct text name; /* without arguments, and terminated */
    bool *has_frame;  /* by frame */
    bool has_closures;
};

/*
 * Picks, among the functions in the selected samples, the one whose name is `wanted` or ends with
 * those parts; failing that, one that has all those words. If several fit, it takes the hottest and
 * tells the notifier. Closures count as part of a function, and so do all its instances, unless a
 * full or mangled name was given. `picked` starts zeroed.
 */
bool pick_function(struct picked_function *picked, const struct profile *profile,
                   const char *wanted, const struct notifier *notifier, struct symd_error *error);
void picked_function_free(struct picked_function *picked);

#endif
