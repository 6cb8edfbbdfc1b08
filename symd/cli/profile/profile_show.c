#include "symd/cli/profile/profile_show.h"

#include "symd/base/assistant.h"
#include "symd/cli/common/console.h"
#include "symd/cli/profile/profile_load.h"
#include "symd/cli/profile/profile_output.h"
#include "symd/doctor/recording.h"
#include "symd/profile/events.h"
#include "symd/session/coverage.h"
#include "symd/view/name_text.h"
#include "symd/view/pick.h"
#include "symd/view/tally.h"

#include <math.h>

/* Points of share by which counting samples may miss, before that is worth a warning. */
static const double tolerable_skew = 2;

void profile_prepare(struct profile_options *options, const struct output_format *format)
{
    struct view *view = &options->view;
    struct resolver_options *resolver = &options->session.resolver;
    unsigned traits = format->traits;
    view->is_tree |=
        format->write == write_tree || (view->is_inverted && (traits & FORMAT_HAS_TABLES));
    bool has_tables = (traits & FORMAT_HAS_TABLES) && !view->is_tree;
    bool is_usual = has_tables && !view->is_grouped && !options->function;

    if ((traits & FORMAT_FOR_PEOPLE) || view->grouping == GROUP_TYPE)
        profile_options_for_people(options);
    /* Tables count every frame, since folding would change the totals of those that it hides. */
    bool folds = (traits & FORMAT_FOLDS) || view->is_tree;
    view->folds_plumbing = !has_tables && !view->is_unfolded && (options->wants_folding || folds);
    view->places_line_zero = is_usual && !view->is_unfolded;
    if ((traits & FORMAT_DRAWS_WAITS) && !options->session.waits && !options->event)
        options->session.waits = WAITS_BESIDE_SAMPLES;
    view->keep_other_events = !options->event;

    unsigned rows = view->rows;
    unsigned usual_tables = options->session.waits == WAITS_AND_RUNNING ? 4 : 3;
    unsigned parts = options->function || format->write == write_timeline ? 2 : 1;
    profile_options_fit_terminal(options, is_usual ? usual_tables : parts);
    if (!rows && (view->is_tree || strcmp(format->name, "json") == 0))
        view->rows = view->is_tree ? 0 : UINT32_MAX;
    /* Identical code moves time between functions, but never to another module or thread. */
    resolver->wants_identical_code |= format->write == write_report && !options->function &&
                                      grouping_is_of_frames(view->grouping) &&
                                      view->grouping != GROUP_MODULE;
    options->session.wants_timeline = resolver->wants_symbol_offsets =
        traits & FORMAT_NEEDS_TIMELINE;
}

/* No part of a profile can have shares by count and by period that lie further apart than this. */
static double largest_skew(const struct profile *profile)
{
    double count = 0, period = 0, skew = 0;
    vector_each(event, &profile->events) {
        count += event->is_selected ? (double)event->samples : 0;
        period += event->is_selected ? (double)event->period : 0;
    }
    vector_each(sample, &profile->samples)
        if (profile_is_selected(profile, sample) && period > 0)
            skew += fabs((double)sample->count / count - (double)sample->period / period);
    return 100 * skew / 2;
}

/* With a frequency, a counter's first samples stand for a few events, later ones for millions. */
static void warn_of_periods(const struct profile *profile)
{
    AUTO_TALLY struct tally tally = {0};
    if (largest_skew(profile) <= tolerable_skew ||
        !tally_count_innermost(&tally, profile, &(struct view){.weigh_by_period = true},
                               GROUP_FUNCTION))
        return;
    const struct tally_row *worst = NULL;
    double skew = tolerable_skew;
    vector_each(row, &tally.rows) {
        double gap = fabs(percent_of(row->self.samples, tally.whole.samples) -
                          percent_of(row->self.weight, tally.whole.weight));
        worst = gap > skew ? row : worst;
        skew = gap > skew ? gap : skew;
    }
    if (!worst)
        return;
    AUTO_TEXT struct text name = {0};
    name_fit(&name, tally_label(&tally, worst), 60);
    console_message(
        "the samples have uneven periods, so counts mislead: %s has %.0f%% of the samples "
        "but %.0f%% of the events; pass --weight period",
        text_terminated(&name), percent_of(worst->self.samples, tally.whole.samples),
        percent_of(worst->self.weight, tally.whole.weight));
}

/* A report says this in its heading. The other values of a heap profile are no other samples. */
static void warn_of_other_events(const struct scene *scene)
{
    AUTO_TEXT struct text line = {0};
    describe_other_events(&line, &scene->derived.profile);
    if (line.length && !view_shows_values(&scene->derived.profile, &scene->view))
        console_message("only %s is shown. %s", profile_selection_name(&scene->derived.profile),
                        text_terminated(&line));
}

static bool has_times(const struct profile *profile, struct symd_error *error)
{
    vector_each(recording, &profile->recordings)
        if (recording->is_summed || (recording->samples && !recording->last_time))
            return fail(error, SYMD_ERROR_NOT_FOUND,
                        "%s: does not tell when its samples were taken, so it has no timeline",
                        profile_string(profile, recording->name));
    return true;
}

static void survey(void *examiner)
{
    examiner_survey(examiner);
}

/* The examiner, if there is one, surveys the samples meanwhile. */
static bool make_scene(struct scene *scene, const struct session *session,
                       const struct profile_options *options, struct examiner *examiner,
                       struct symd_error *error)
{
    CLEANUP(assistant_dismiss) struct assistant assistant = {0};
    if (examiner && session->load.threads > 1)
        assistant_give(&assistant, survey, examiner);
    else if (examiner)
        survey(examiner);
    return profile_make_scene(scene, session, options, error);
}

bool profile_show(struct session *session, const struct profile_options *options,
                  const struct output_format *format, struct symd_error *error)
{
    if (format->write == write_timeline && !has_times(&session->profile, error))
        return false;
    AUTO_SCENE struct scene scene = {0};
    CLEANUP(picked_function_free) struct picked_function function = {0};
    const struct profile *profile = &scene.derived.profile;
    CLEANUP(findings_free) struct findings findings = {0};
    CLEANUP(examiner_free) struct examiner examiner;
    examiner_start(&examiner, &findings, session);
    bool is_report = format->traits & FORMAT_IS_REPORT;
    bool is_ready = make_scene(&scene, session, options, is_report ? &examiner : NULL, error) &&
                    (!options->function || pick_function(&function, profile, options->function,
                                                         &console_notifier, error));
    if (!is_ready) {
        session_warn_of_causes(session); /* missing names may be why */
        return false;
    }
    scene.view.function = options->function ? &function : NULL;
    AUTO_TEXT struct text problems = {0};
    if (is_report) {
        examiner_finish(&examiner);
        findings_write_gists(&findings, &problems);
        scene.view.closing = text_terminated(&problems);
    }

    AUTO_OUTPUT struct profile_output output;
    if (!profile_output_open(&output, options->output, error))
        return false;
    output.is_paged = is_report && !options->has_no_pager;
    profile_writer *write =
        scene.view.is_tree && format->write == write_report ? write_tree : format->write;
    if (!write(profile, &scene.view, &output.sink))
        return fail_memory(error);
    if (!profile_output_commit(&output, error))
        return false;

    if (!options->event && !(format->traits & (FORMAT_IS_REPORT | FORMAT_HOLDS_EVENTS)))
        warn_of_other_events(&scene);
    if (format->write == write_folded && !options->has_weight && !scene.view.weigh_by_period)
        warn_of_periods(profile);
    return session_warn_of_causes(session) || fail_memory(error);
}
