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

/* Code of unknown origin, as in a stripped or a generated program, is neither own nor a library. */
struct frame_crate {
    uint32_t name; /* in `names` */
    bool is_own;
    bool is_library;
    bool is_standard; /* then it is a library, too */
};

/* Owns its members. */
struct crates {
    struct interner names;
    VECTOR(struct frame_crate) frames;
    struct survey *survey; /* the evidence so far */
};

/*
 * Judges the frames that a profile has gained since the last call; for the first, `crates` is
 * zeroed. Earlier verdicts stand. False if out of memory.
 */
bool crates_find(struct crates *crates, const struct profile *profile);
void crates_free(struct crates *crates);

static inline const char *crate_of_frame(const struct crates *crates, uint32_t frame)
{
    return (const char *)crates->names.bytes.items + crates->frames.items[frame].name;
}

#endif
