/* symd_profile_open(): a whole session, for a caller outside. */
#include "symd/catalog/profile.h"
#include "symd/core/symbolizer.h"
#include "symd/profile/events.h"
#include "symd/session/coverage.h"
#include "symd/session/inputs.h"

_Static_assert((int)SYMD_WAITS_AND_RUNNING == WAITS_AND_RUNNING, "the two lists agree");

struct opened_profile {
    struct symd_profile catalog; /* first, so that a pointer to it finds the rest */
    struct session session;
};

static bool make_filter(struct sample_filter *filter, const struct symd_profile_options *options)
{
    bool fits = true;
    for (size_t i = 0; i < options->pid_count; i++)
        fits &= vector_push(&filter->pids, options->pids[i]);
    for (size_t i = 0; i < options->tid_count; i++)
        fits &= vector_push(&filter->tids, options->tids[i]);
    for (size_t i = 0; i < options->command_count; i++)
        fits &= vector_push(&filter->names, options->commands[i]);
    bool is_relative = options->times_are_relative;
    filter->from = (struct time_bound){options->from, options->from != 0, is_relative};
    filter->until = (struct time_bound){options->until, options->until != 0, is_relative};
    return fits;
}

static bool load(struct opened_profile *opened, struct symd_symbolizer *symbolizer,
                 const char *const *inputs, size_t count,
                 const struct symd_profile_options *options, struct symd_error *error)
{
    CLEANUP(filter_free) struct sample_filter filter = {0};
    if (!make_filter(&filter, options))
        return fail_memory(error);
    struct session_options settings = {
        .resolver = {.symbolizer = symbolizer,
                     .names = options->names,
                     .trust_paths = options->trust_paths,
                     .no_repair = options->no_inferred_frames,
                     .wants_symbol_offsets = true,
                     .wants_columns = true,
                     .notifier = NOTIFIER_OF(&symbolizer->options)},
        .filter = filter,
        .waits = (enum wait_mode)options->waits,
        .wants_idle = options->selects_idle,
        .wants_timeline = true,
    };
    struct session *session = &opened->session;
    return session_init(session, &settings, error) &&
           session_read_inputs(session, inputs, count, error) &&
           profile_select_events(&session->profile, options->event, error) &&
           session_resolve(session, error) &&
           ((session_warn_of_causes(session) &&
             public_profile_make(&opened->catalog, &session->profile)) ||
            fail_memory(error));
}

struct symd_profile *symd_profile_open(struct symd_symbolizer *symbolizer,
                                       const char *const *inputs, size_t count,
                                       const struct symd_profile_options *options,
                                       struct symd_error *error)
{
    struct symd_error ignored;
    error = error ?: &ignored;
    struct symd_profile_options chosen;
    if (!TAKE_OPTIONS(struct symd_profile_options, selects_idle, &chosen, options, error))
        return NULL;
    if ((unsigned)chosen.waits > SYMD_WAITS_AND_RUNNING) {
        error_set(error, SYMD_ERROR_ARGUMENT, "the options' waits are none of enum symd_waits");
        return NULL;
    }
    if (!count) {
        error_set(error, SYMD_ERROR_ARGUMENT, "no recording was named");
        return NULL;
    }
    struct opened_profile *opened = calloc(1, sizeof *opened);
    if (opened ? load(opened, symbolizer, inputs, count, &chosen, error) : fail_memory(error))
        return &opened->catalog;
    symd_profile_close((struct symd_profile *)opened);
    return NULL;
}

void symd_profile_close(struct symd_profile *profile)
{
    struct opened_profile *opened = (struct opened_profile *)profile;
    if (!opened)
        return;
    public_profile_free(&opened->catalog);
    session_free(&opened->session);
    free(opened);
}
