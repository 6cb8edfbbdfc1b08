#include "symd/view/scene.h"

#include "symd/view/focus.h"
#include "symd/view/module_names.h"
#include "symd/view/own_code.h"
#include "symd/view/plumbing.h"
#include "symd/view/readable.h"
#include "symd/view/tasks.h"
#include "symd/view/types.h"

void scene_free(struct scene *scene)
{
    derived_free(&scene->derived);
    text_free(&scene->workspace);
    free(scene->module_names);
}

static bool changes_profile(const struct view *view)
{
    return view->focus.count || view->ignore.count || view->marks_own_code ||
           view->keeps_only_own_code || view->places_line_zero || view->folds_plumbing ||
           view->renaming != RENAMING_NONE || grouping_roots_stacks(view->grouping);
}

/* Two runs are compared by their paths as they were recorded. */
static bool shorten_paths(struct scene *scene)
{
    if (scene->view.is_compared)
        return true;
    own_code_find_workspace(&scene->workspace, &scene->derived.profile);
    scene->view.workspace = text_terminated(&scene->workspace);
    scene->view.module_names = scene->module_names = name_modules(&scene->derived.profile);
    return scene->view.workspace && scene->module_names;
}

bool scene_make(struct scene *scene, const struct profile *loaded, const struct view *view,
                const struct notifier *notifier, struct symd_error *error)
{
    *scene = (struct scene){.derived.profile = *loaded, .view = *view};
    if (!changes_profile(view))
        return true;
    struct derived *derived = &scene->derived;
    CLEANUP(crates_free) struct crates crates = {0};
    if (!derived_copy(derived) || !crates_find(&crates, loaded))
        return fail_memory(error);
    if (!own_code_mark(derived, &crates, view, notifier, error))
        return false;

    AUTO_FREE uint32_t *types = NULL;
    bool is_short = view->renaming == RENAMING_READABLE;
    if (view->grouping == GROUP_TYPE &&
        (!(types = types_find(derived, !is_short)) || (is_short && !shorten_names(derived))))
        return fail_memory(error);

    /* These change frames, and add none. Tasks are known by the names that the compiler gave. */
    bool wants_tasks = view->grouping == GROUP_TASK;
    if (!shorten_paths(scene) || (wants_tasks && !tasks_mark_futures(derived)) ||
        ((view->places_line_zero || view->keeps_only_own_code) &&
         !own_code_place_line_zero(derived)) ||
        !rename_frames(derived, view->renaming))
        return fail_memory(error);
    if (!focus_samples(derived, view, notifier, error))
        return false;

    bool had_memory = (!wants_tasks || tasks_root_stacks(derived, &crates, notifier)) &&
                      (!types || types_root_stacks(derived, types, notifier)) &&
                      (!view->keeps_only_own_code || own_code_reduce(derived)) &&
                      (!view->folds_plumbing || fold_plumbing(derived, &crates, view));
    return had_memory || fail_memory(error);
}
