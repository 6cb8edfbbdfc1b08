/*
 * How well a file fits what was recorded of an image: the range that was mapped, and the return
 * addresses in it. This also tells where in the file an offset lies, if its segments do not.
 */
#ifndef SYMD_RESOLVE_FILE_FIT_H
#define SYMD_RESOLVE_FILE_FIT_H

#include "symd/resolve/resolver.h"

/* What the mapped range is to the file's executable segments. */
enum shape {
    SHAPE_UNKNOWN, /* no loader would have mapped it so */
    SHAPE_EXACT,
    SHAPE_INSIDE,
    SHAPE_MOVED, /* of their size, but elsewhere in the file, as after patchelf */
    SHAPE_OUTSIDE,
};

struct file_fit {
    enum shape shape;
    struct placement placement;
    unsigned calls; /* return addresses that follow a call in this file */
    unsigned misses;
};

/* Leaves the counts at 0. */
struct file_fit fit_mapping(const struct image *image, struct symd_module *file);

/* Also tries some of the return addresses that the image has so far. */
struct file_fit fit_file(struct resolver *resolver, const struct image *image,
                         struct symd_module *file);

/* Code without frame pointers leaves a few strays in any chain. */
static inline bool fit_has_wrong_calls(struct file_fit fit)
{
    return fit.misses * 7 > fit.calls;
}

/* Whether the code alone shows that this is the file that ran. */
static inline bool fit_is_convincing(struct file_fit fit)
{
    return fit.shape == SHAPE_EXACT && fit.calls >= 3 && !fit.misses;
}

#endif
