/* What views need to know of a frame beyond its fields. */
#ifndef VIEW_FRAMES_H
#define VIEW_FRAMES_H

#include "symd/base/text.h"
#include "symd/profile/profile.h"

#include <symd/demangle.h>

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
 * Returns the home of each frame, for the caller to free; NULL if out of memory.
 */
uint32_t *find_home_frames(const struct profile *profile);

#endif
