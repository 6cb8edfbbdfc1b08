/* Finding the function that a user means. */
#ifndef VIEW_PICK_H
#define VIEW_PICK_H

#include "symd/base/error.h"
#include "symd/view/view.h"

/* Owns its members. */
struct picked_function {
    struct text name; /* short, and terminated */
    bool *has_frame;  /* by frame */
    bool has_closures;
};

/*
 * Picks, among the functions in the selected samples, the one whose name is `wanted`; else the one
 * whose name ends with those parts. Its closures count as part of it, and so do all instances that
 * have its short name, unless a full or mangled name was given. The error lists the candidates.
 * `picked` starts zeroed.
 */
bool pick_function(struct picked_function *picked, const struct profile *profile,
                   const char *wanted, struct symd_error *error);
void picked_function_free(struct picked_function *picked);

#endif
