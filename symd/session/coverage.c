#include "symd/session/coverage.h"

#include "symd/base/file.h"
#include "symd/session/unused_inputs.h"
#include "symd/view/view.h"

#include "symd/base/json.h"
#include <inttypes.h>

enum {
    MOST_MODULES_NAMED = 6
};

/* Samples of the selected events, for the modules that share a path, a build-id and a cause. */
struct coverage {
    uint32_t path;
    uint32_t build_id;
    enum cause cause;
    uint64_t samples;    /* that have any frame here */
    uint64_t self;       /* that were taken here */
    uint64_t unresolved; /* that have a frame here with no name */
    uint32_t last_seen;  /* one more than the index of a sample */
    uint32_t last_unresolved;
};

struct survey {
    VECTOR(struct coverage) modules; /* the most samples first */
    uint64_t samples;
    uint64_t resolved; /* samples whose innermost frame has a name */
};

static void survey_free(struct survey *survey)
{
    vector_free(&survey->modules);
}

static int compare_coverage(const void *left, const void *right)
{
    const struct coverage *a = left, *b = right;
    return a->samples != b->samples ? compare_u64(b->samples, a->samples)
                                    : compare_u64(a->path, b->path);
}

/* Of a location. */
struct verdict {
    uint32_t group : 31;
    uint32_t is_unresolved : 1;
};

static void count_sample(struct survey *survey, const struct profile *profile, uint32_t index,
                         const struct verdict *verdicts)
{
    const struct profile_sample *sample = &profile->samples.items[index];
    struct id_list stack = profile_stack(profile, sample->stack);
    uint32_t first = activity_is_wait(profile->events.items[sample->event].activity); /* a label */
    for (uint32_t i = first; i < stack.count; i++) {
        struct coverage *module = &survey->modules.items[verdicts[stack.ids[i]].group];
        bool is_unresolved = verdicts[stack.ids[i]].is_unresolved;
        if (i == first) {
            module->self += sample->count;
            survey->resolved += is_unresolved ? 0 : sample->count;
        }
        module->samples += module->last_seen <= index ? sample->count : 0;
        module->last_seen = index + 1;
        if (is_unresolved && module->last_unresolved <= index) {
            module->unresolved += sample->count;
            module->last_unresolved = index + 1;
        }
    }
}

static bool has_unresolved(struct id_list stack, const struct verdict *verdicts)
{
    bool found = false;
    for (uint32_t i = 0; i < stack.count; i++)
        found |= verdicts[stack.ids[i]].is_unresolved;
    return found;
}

/* Warnings need no more of a sample whose frames all have names than its count. */
static bool survey_take(struct survey *survey, const struct session *session, bool is_for_warnings)
{
    const struct profile *profile = &session->profile;
    CLEANUP(interner_free) struct interner keys = {0};
    AUTO_FREE uint32_t *groups = allocate_zeroed(profile->modules.count, sizeof *groups);
    if (!groups || !vector_reserve(&survey->modules, profile->modules.count))
        return false;
    for (size_t i = 0; i < profile->modules.count; i++) {
        const struct profile_module *module = &profile->modules.items[i];
        enum cause cause = image_of_module(&session->resolver.images, (uint32_t)i)->cause;
        const uint32_t key[] = {module->path, module->build_id, cause};
        uint32_t offset = intern(&keys, key, sizeof key);
        if (offset == NO_ID)
            return false;
        groups[i] = offset / (uint32_t)sizeof key;
        survey->modules.items[groups[i]] =
            (struct coverage){.path = module->path, .build_id = module->build_id, .cause = cause};
    }
    survey->modules.count = keys.count;
    AUTO_FREE struct verdict *verdicts =
        allocate_zeroed(profile->locations.count, sizeof *verdicts);
    if (!verdicts)
        return false;
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const struct profile_frame *frame =
            profile_frame(profile, profile_chain(profile, i).ids[0]);
        verdicts[i] = (struct verdict){groups[frame->module] & INT32_MAX,
                                       (frame->flags & FRAME_UNRESOLVED) != 0};
    }
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        if (!profile_is_selected(profile, sample))
            continue;
        survey->samples += sample->count;
        if (!is_for_warnings || has_unresolved(profile_stack(profile, sample->stack), verdicts))
            count_sample(survey, profile, i, verdicts);
    }
    vector_sort(&survey->modules, compare_coverage);
    while (survey->modules.count && !vector_last(&survey->modules)->samples)
        survey->modules.count--;
    return true;
}

static void put_string(struct json_writer *json, const char *key, const char *value)
{
    json_put_string(json, key, *value ? value : NULL);
}

static void put_share(struct json_writer *json, uint64_t part, uint64_t whole)
{
    /* Rounded down, so that 1 means all. */
    uint64_t ten_thousandths = whole ? part * 10000 / whole : 0;
    json_put_real(json, "resolved_share", (double)ten_thousandths / 10000, 4);
}

static void put_events(struct json_writer *json, const struct profile *profile)
{
    json_begin_array(json_break_line(json, 2), "events");
    vector_each(event, &profile->events) {
        json_begin_object(json_break_line(json, 4), NULL);
        put_string(json, "name", profile_string(profile, event->name));
        json_put_number(json, "samples", event->samples);
        json_put_number(json, "period", event->period);
        json_put_bool(json, "selected", event->is_selected);
        json_end_object(json);
    }
    json_end_array(json_break_line(json, 2));
}

static void put_modules(struct json_writer *json, const struct profile *profile,
                        const struct survey *survey)
{
    json_begin_array(json_break_line(json, 2), "modules");
    vector_each(module, &survey->modules) {
        json_begin_object(json_break_line(json, 4), NULL);
        put_string(json, "path", profile_string(profile, module->path));
        put_string(json, "build_id", profile_string(profile, module->build_id));
        json_put_number(json, "samples", module->samples);
        json_put_number(json, "self_samples", module->self);
        json_put_string(json, "cause", module->unresolved ? cause_text(module->cause)->code : NULL);
        put_share(json, module->samples - module->unresolved, module->samples);
        json_end_object(json);
    }
    json_end_array(json_break_line(json, 2));
}

bool session_write_stats(const struct session *session, struct text *out)
{
    CLEANUP(survey_free) struct survey survey = {0};
    if (!survey_take(&survey, session, false))
        return false;
    struct recording all = profile_sum_recordings(&session->profile);
    struct json_writer *json = &(struct json_writer){.out = out, .is_spaced = true};
    json_begin_object(json, NULL);
    json_put_number(json_break_line(json, 2), "sample_records", all.samples);
    json_put_number(json_break_line(json, 2), "lost_samples", all.lost_samples);
    json_put_bool(json_break_line(json, 2), "complete", !all.is_incomplete);
    json_put_number(json_break_line(json, 2), "selected_samples", survey.samples);
    put_share(json_break_line(json, 2), survey.resolved, survey.samples);
    put_events(json, &session->profile);
    put_modules(json, &session->profile, &survey);
    json_end_object(json_break_line(json, 0));
    json_end_line(json);
    return !out->failed;
}

/* Nearly every profile has a few stray addresses, and a warning on every run would go unread. */
static bool is_worth_a_word(const struct survey *survey, const struct coverage *module)
{
    double share = percent_of(module->unresolved, survey->samples);
    /* The chains of a program that is starting or ending break whatever its flags. */
    if (module->cause == CAUSE_NO_MAPPING)
        return share >= 20 && survey->samples >= FEWEST_SAMPLES;
    if (module->cause == CAUSE_NO_SYMBOL)
        return are_many_broken(module->unresolved, survey->samples, 1);
    return share >= (module->cause == CAUSE_VDSO_STRIPPED ? 1 : 0.1);
}

static void warn_of_cause(const struct session *session, const struct survey *survey,
                          enum cause cause, struct text *names)
{
    size_t count = 0;
    names->length = 0;
    vector_each(module, &survey->modules) {
        if (module->cause != cause || !is_worth_a_word(survey, module) ||
            count++ >= MOST_MODULES_NAMED)
            continue;
        double share = percent_of(module->unresolved, survey->samples);
        text_format(names, "%s%.80s (%.1f%%%s)", count > 1 ? ", " : "",
                    path_base_name(profile_string(&session->profile, module->path)), share,
                    count > 1 ? "" : " of samples");
    }
    if (count > MOST_MODULES_NAMED)
        text_format(names, " and %zu more (see --stats)", count - MOST_MODULES_NAMED);
    if (text_terminated(names))
        session_warn(session, "unresolved: %s: %s; %s", names->data, cause_text(cause)->cause,
                     cause_text(cause)->fix);
}

static int compare_unresolved(const void *left, const void *right)
{
    const struct coverage *a = left, *b = right;
    return compare_u64(b->unresolved, a->unresolved) ?: compare_coverage(left, right);
}

bool session_warn_of_causes(const struct session *session)
{
    CLEANUP(survey_free) struct survey survey = {0};
    AUTO_TEXT struct text names = {0};
    if (!survey_take(&survey, session, true))
        return false;
    struct recording all = profile_sum_recordings(&session->profile);
    if (all.lost_samples > all.samples / 100)
        session_warn(session,
                     "perf lost %" PRIu64 " samples and kept %" PRIu64
                     "; record with a lower -F or a larger -m",
                     all.lost_samples, all.samples);
    vector_sort(&survey.modules, compare_unresolved);
    bool is_told[CAUSE_COUNT] = {[CAUSE_NONE] = true};
    vector_each(module, &survey.modules) {
        if (!is_told[module->cause] && is_worth_a_word(&survey, module)) {
            is_told[module->cause] = true;
            warn_of_cause(session, &survey, module->cause, &names);
        }
    }
    if (!session->options.shares_symbols)
        warn_of_unused_inputs(&session, 1, &session->options.resolver.notifier);
    return !names.failed;
}
