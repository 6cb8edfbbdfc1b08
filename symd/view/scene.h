/*
 * A profile as one view shows it: with own code marked, samples chosen, names made readable and
 * stacks cut down. The profile that was loaded stays as it was, so it serves any number of scenes,
 * and must outlive them.
 */
#ifndef SYMD_VIEW_SCENE_H
#define SYMD_VIEW_SCENE_H

#include "symd/base/error.h"
#include "symd/base/notify.h"
#include "symd/view/derived.h"
#include "symd/view/view.h"

/* A writer takes `derived.profile` and `view`. */
struct scene {
    struct derived derived;
    struct view view;
    struct text workspace;
    uint32_t *module_names;
};

#define AUTO_SCENE CLEANUP(scene_free)

/* Fills in a zeroed scene. Fails if what the view asks for is not in the profile. */
bool scene_make(struct scene *scene, const struct profile *loaded, const struct view *view,
                const struct notifier *notifier, struct symd_error *error);
void scene_free(struct scene *scene);

#endif
