/*
 * Which crate each frame belongs to, and whether that is the user's own.
 *
 * A dependency is known by its path, unless it holds the program's main function. A local folder
 * need not be called as its crate is, so there the names of the functions decide. Code that is not
 * Rust counts as a crate "[MODULE]".
 */
#ifndef SYMD_VIEW_CRATES_H
#define SYMD_VIEW_CRATES_H

#include "symd/profile/profile.h"

struct frame_crate {
    uint32_t name; /* in `names` */
    bool is_own;   /* a guess */
    bool is_dependency;
};

/* Owns both members. It covers the frames that the profile had when it was made. */
struct crates {
    struct interner names;
    struct frame_crate *of_frame;
    uint32_t frame_count;
};

/* Fills in zeroed crates. False if out of memory. */
bool crates_find(struct crates *crates, const struct profile *profile);
void crates_free(struct crates *crates);

static inline const char *crate_of_frame(const struct crates *crates, uint32_t frame)
{
    return (const char *)crates->names.bytes.items + crates->of_frame[frame].name;
}

static inline bool crate_is_standard(const char *name)
{
    return strcmp(name, "std") == 0 || strcmp(name, "core") == 0 || strcmp(name, "alloc") == 0;
}

#endif
