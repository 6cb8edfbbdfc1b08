/* What views need to know of a frame beyond its fields. */
#ifndef VIEW_FRAMES_H
#define VIEW_FRAMES_H

#include "symd/base/text.h"
#include "symd/profile/profile.h"
#include "symd/view/name_text.h"

#include <symd/demangle.h>

/* Flags that frames have only in a scene. */
enum {
    FRAME_OWN = 1 << 16,
    FRAME_LIBRARY = 1 << 17,  /* known to be of the standard library, a runtime or a dependency */
    FRAME_MADE_UP = 1 << 18,  /* it is no function, and has no module */
    FRAME_FOLDED = 1 << 19,   /* see plumbing.h */
    FRAME_ASYNC = 1 << 20,    /* the body of an async function or block */
    FRAME_POLL = 1 << 21,     /* a Future::poll that was written by hand */
    FRAME_EXECUTOR = 1 << 22, /* it runs a spawned task */
    FRAME_ROOT = 1 << 23,     /* the root of a stack, in a view of tasks or types */
};

/* The same for all frames of one instance of a function, and never 0. */
static inline uint64_t frame_function_key(const struct profile_frame *frame)
{
    return ((uint64_t)frame->linkage_name << 32 | frame->name) + 1;
}

/* By name, file, line and module, for ties: ids depend on the order in which inputs were read. */
int frame_compare(const struct profile *profile, uint32_t left, uint32_t right);

/* Of two frames, the one with more of `weights`, which are by frame. */
static inline uint32_t frame_heavier(const struct profile *profile, const uint64_t *weights,
                                     uint32_t a, uint32_t b)
{
    if (a != b && weights[a] == weights[b])
        return frame_compare(profile, a, b) < 0 ? a : b;
    return weights[a] > weights[b] ? a : b;
}

/* Whose it is: "own", "dependency", "standard", "kernel", "unresolved", "folded", "wait"
 * or "other". */
const char *frame_origin(const struct profile_frame *frame);

struct leading_frames {
    uint32_t leader;
    uint32_t callee; /* the frame that it called, or NO_ID */
};

/*
 * The frame that answers for a stack: the innermost of own code; or else of any code but the
 * standard library's; or else of any code outside the kernel; or else the outermost.
 */
struct leading_frames find_leading_frames(const struct profile *profile, uint32_t stack_id);

/* See name_in_c_library(). It points into the profile. */
struct name_span frame_name_in_c_library(const struct profile *profile,
                                         const struct profile_frame *frame);

/*
 * A frame's name as symd_demangle spells it with `flags`, whatever style the profile has. It
 * replaces the contents of `buffer`, and is "" if that runs out of memory. `mangling` may be NULL.
 */
const char *frame_spelling(struct text *buffer, const struct profile *profile,
                           const struct profile_frame *frame, unsigned flags,
                           enum symd_mangling *mangling);

/*
 * Line 0 is code that the compiler merged from several lines, and the file that comes with it may
 * be just whichever the line table named last. So such a frame's home is the earliest frame of its
 * function that has a line, if there is one. Any other frame is its own home.
 *
 * Returns the home of each frame from `first` on, for the caller to free; NULL if out of memory.
 */
uint32_t *find_home_frames_from(const struct profile *profile, uint32_t first);

static inline uint32_t *find_home_frames(const struct profile *profile)
{
    return find_home_frames_from(profile, 0);
}

#endif
