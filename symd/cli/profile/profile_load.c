#include "symd/cli/profile/profile_load.h"

#include "symd/cli/common/console.h"
#include "symd/cli/common/output_file.h"
#include "symd/profile/events.h"
#include "symd/session/inputs.h"

#include <inttypes.h>
#include <sys/stat.h>

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool check_paths(const struct profile_options *options, struct symd_error *error)
{
    vector_each(input, &options->inputs)
        if (options->output && is_same_file(*input, options->output))
            return fail(error, SYMD_ERROR_ARGUMENT, "%s: is an input; name another file to write",
                        options->output);
    return !options->output || output_file_check(options->output, error);
}

static bool check_samples(const struct session *session, const struct profile_options *options,
                          const char *path, struct symd_error *error)
{
    const double second = 1e9;
    uint64_t kept = 0, selected = 0;
    vector_each(event, &session->profile.events) {
        kept += event->is_dummy || event->activity ? 0 : event->samples;
        selected += event->is_selected ? event->samples : 0;
    }
    if (selected || options->session.waits >= WAITS_ALONE) /* those are selected later */
        return true;
    if (kept)
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "there are no samples of '%s'; --stats counts those of each event",
                    options->event);
    if (!session->load.filtered_samples && profile_sum_recordings(&session->profile).has_waits)
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "%s: holds no samples of running threads; try --waiting", path);
    if (!session->load.filtered_samples)
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "%s: holds no samples; record for longer, or in a virtual machine with "
                    "'-e cpu-clock'",
                    path);
    return fail(error, SYMD_ERROR_NOT_FOUND,
                "none of the %" PRIu64 " samples, from %.6f to %.6f s, passes --pid, --tid, --comm "
                "and --time; '--format script' lists them",
                session->load.filtered_samples, (double)session->profile.first_time / second,
                (double)vector_last(&session->profile.recordings)->last_time / second);
}

bool profile_load(struct session *session, const struct profile_options *options,
                  const char *const *paths, size_t count, struct symd_error *error)
{
    if (!check_paths(options, error) || !session_init(session, &options->session, error) ||
        !session_read_inputs(session, paths, count, error) ||
        !profile_select_events(&session->profile, options->event, error) ||
        (!options->allows_no_samples && !check_samples(session, options, paths[0], error)) ||
        !session_resolve(session, error))
        return false;
    console_end_progress();
    return true;
}

bool profile_make_scene(struct scene *scene, const struct session *session,
                        const struct profile_options *options, struct symd_error *error)
{
    struct view view = options->view;
    view.threads = session->load.threads;
    vector_each(event, &session->profile.events)
        view.weigh_by_period |= event->is_selected && event->is_summed;
    /* Some writers of recordings leave every period at 0. */
    view.weigh_by_period &= view_whole(&session->profile, &view).weight > 0;
    return scene_make(scene, &session->profile, &view, &options->session.resolver.notifier, error);
}
