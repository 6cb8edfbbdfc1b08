#include "symd/view/view.h"

#include "symd/base/file.h"
#include "symd/base/typeset.h"
#include "symd/profile/events.h"
#include "symd/profile/waits.h"
#include "symd/source/origin.h"

struct amount view_whole(const struct profile *profile, const struct view *view)
{
    struct amount whole = {0};
    vector_each(event, &profile->events) {
        if (event->is_selected) {
            whole.weight += view->weigh_by_period ? event->period : event->samples;
            whole.samples += event->samples;
        }
    }
    return whole;
}

static const struct profile_event *selected_event(const struct profile *profile)
{
    static const struct profile_event none;
    vector_each(event, &profile->events)
        if (event->is_selected)
            return event;
    return &none;
}

static enum event_unit unit_of(const struct profile *profile, const struct view *view)
{
    return view->weigh_by_period ? selected_event(profile)->unit : UNIT_COUNT;
}

/* As pprof's producers call the event that counts them. */
static bool is_called_samples(const struct profile *profile)
{
    return strcmp(profile_string(profile, selected_event(profile)->name), "samples") == 0;
}

const char *view_unit(const struct profile *profile, const struct view *view)
{
    static const char *const names[] = {
        [UNIT_COUNT] = "events",
        [UNIT_NANOSECONDS] = "nanoseconds",
        [UNIT_BYTES] = "bytes",
        [UNIT_OBJECTS] = "objects",
    };
    return view->weigh_by_period && !is_called_samples(profile) ? names[unit_of(profile, view)]
                                                                : "samples";
}

/* In the largest of `units` that it reaches, each `step` times the last, with three digits. */
static void put_scaled(struct text *text, uint64_t value, double step, const char *const *units)
{
    double scaled = (double)value;
    const char *const *unit = units;
    for (; unit[1] && scaled >= step; unit++)
        scaled /= step;
    int decimals = unit == units || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
    text_format(text, "%.*f %s", decimals, scaled, *unit);
}

static void put_time(struct text *text, uint64_t nanoseconds)
{
    put_scaled(text, nanoseconds, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

void view_value(struct text *text, const struct profile *profile, const struct view *view,
                uint64_t weight)
{
    static const char *const sizes[] = {"B", "KiB", "MiB", "GiB", "TiB", NULL};
    enum event_unit unit = unit_of(profile, view);
    if (unit == UNIT_NANOSECONDS) {
        put_time(text, weight);
    } else if (unit == UNIT_BYTES) {
        put_scaled(text, weight, 1024, sizes);
    } else {
        const char *plural = view_unit(profile, view);
        text_grouped(text, weight);
        text_format(text, " %.*s", (int)strlen(plural) - (weight == 1), plural);
    }
}

bool view_shows_values(const struct profile *profile, const struct view *view)
{
    const struct profile_event *event = selected_event(profile);
    return view->weigh_by_period && (event->is_summed || event->activity);
}

void view_path(struct text *text, const struct view *view, const char *path)
{
    if (view->has_full_paths)
        text_string(text, path);
    else
        origin_short_path(text, path, view->workspace);
}

void view_place(struct text *text, const struct profile *profile, const struct view *view,
                const struct profile_frame *frame)
{
    if (frame->file && frame->line) {
        view_path(text, view, profile_string(profile, frame->file));
        text_format(text, ":%u", frame->line);
    }
}

const char *view_module(const struct profile *profile, const struct view *view, uint32_t module)
{
    return view->module_names ? profile_string(profile, view->module_names[module])
                              : path_base_name(profile_module_path(profile, module));
}

static void put_samples(struct text *text, uint64_t count)
{
    text_grouped(text, count);
    text_string(text, count == 1 ? " sample" : " samples");
}

void describe_selection(struct text *text, const struct profile *profile, const struct view *view)
{
    const uint64_t shortest_duration = 5000000;
    struct amount whole = view_whole(profile, view);
    if (view_shows_values(profile, view))
        view_value(text, profile, view, whole.weight);
    else
        put_samples(text, whole.samples);
    enum wait_mode waits = profile_selected_waits(profile);
    if (!is_called_samples(profile)) {
        text_string(text, " of ");
        text_printable(text, waits == WAITS_ALONE ? "waiting"
                             : waits              ? "running and waiting"
                                                  : profile_selection_name(profile));
    }
    if (profile->duration < shortest_duration)
        return;
    struct processor_time processor = profile_processor_time(profile);
    if (processor.time) {
        text_string(text, waits == WAITS_ALONE ? ", beside " : ": ");
        text_string(text, processor.is_estimate ? "about " : "");
        put_time(text, processor.time);
        text_string(text, " of processor time");
    }
    text_string(text, " in ");
    put_time(text, profile->duration);
    text_string(text, " of wall time");
}

void describe_waits(struct text *text, const struct profile *profile)
{
    size_t start = text->length;
    bool has_selection = profile_selected_waits(profile);
    for (enum activity wait = ACTIVITY_RUNNING + 1; wait < ACTIVITY_COUNT; wait++) {
        vector_each(event, &profile->events) {
            if (event->activity != wait || !event->period)
                continue;
            bool is_left_out = has_selection && !event->is_selected; /* only the last can be */
            text_string(text, text->length == start ? "Waits: " : is_left_out ? "; " : ", ");
            text_string(text, is_left_out ? "--idle adds " : "");
            put_time(text, event->period);
            if (!is_left_out)
                text_format(text, " %s", activity_phrase(wait));
        }
    }
    if (!has_selection && text->length == start && profile_sum_recordings(profile).has_waits)
        text_string(text, "--waiting and --wall show where threads waited");
}

void describe_other_events(struct text *text, const struct profile *profile)
{
    size_t start = text->length;
    vector_each(event, &profile->events) {
        if (!event->samples || event->is_selected || event->is_dummy || event->activity)
            continue;
        text_string(text, text->length > start ? ", " : "Other events, for --event: ");
        text_printable(text, profile_string(profile, event->name));
        if (!event->is_summed) {
            text_string(text, " (");
            put_samples(text, event->samples);
            text_char(text, ')');
        }
    }
}

void describe_patterns(struct text *text, const struct profile *profile, const struct view *view)
{
    if (!view->focus.count && !view->ignore.count)
        return;
    uint64_t kept = 0;
    vector_each(sample, &profile->samples)
        kept += profile_is_selected(profile, sample) ? view_weight(view, sample) : 0;
    text_format(text, "%s %.1f%%; shares are of all samples",
                !view->ignore.count  ? "--focus keeps"
                : !view->focus.count ? "--ignore leaves"
                                     : "--focus and --ignore keep",
                percent_of(kept, view_whole(profile, view).weight));
}
