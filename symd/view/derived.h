/*
 * A profile that a view may change, made from one that it may not. It owns copies of the frames,
 * locations and samples, and borrows the rest, so the original must outlive it. Samples keep their
 * indexes, so the timeline fits both.
 */
#ifndef SYMD_VIEW_DERIVED_H
#define SYMD_VIEW_DERIVED_H

#include "symd/profile/profile.h"

struct derived {
    struct profile profile;
    bool is_copy;     /* until then it borrows everything, and must not be changed */
    bool owns_stacks; /* they are the bulk of a profile, so they are only ever made anew */
};

/* `derived` starts as {.profile = original}. False if out of memory. */
bool derived_copy(struct derived *derived);
void derived_free(struct derived *derived);

/* A change to a frame shows in every stack that has it. Valid until the profile next grows. */
static inline struct profile_frame *derived_frame(struct derived *derived, uint32_t id)
{
    return (struct profile_frame *)derived->profile.frames.bytes.items + id;
}

/* One frame of a stack. */
struct path_step {
    uint32_t frame;
    uint32_t location; /* PROFILE_UNKNOWN for a frame that a view made up */
    uint32_t call;     /* the place of that location in the stack, which inlined frames share */
};

/* Outermost first. */
typedef VECTOR(struct path_step) call_path;

/* Replaces the contents of `path`. False if out of memory. */
bool call_path_of_stack(call_path *path, const struct profile *profile, uint32_t stack);

/* Gives a path a new outermost step. False if out of memory. */
bool call_path_prepend(call_path *path, struct path_step step);

/* Changes a path, and leaves at least one step in it. False if out of memory. */
typedef bool path_editor(void *context, const struct profile_sample *sample, call_path *path);

/* Gives each sample the stack that `edit` makes of its own. False if out of memory. */
bool derived_edit_paths(struct derived *derived, path_editor *edit, void *context);

/* A step that is no function, such as "[outside own code]". */
struct path_step derived_make_step(struct derived *derived, const char *name, uint32_t flags);

#endif
