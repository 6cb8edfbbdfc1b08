#include "symd/view/view.h"

#include "symd/base/typeset.h"
#include "symd/profile/events.h"
#include "symd/source/origin.h"

void describe_selection(struct text *text, const struct profile *profile, const struct view *view)
{
    uint64_t samples = 0;
    vector_each(event, &profile->events)
        samples += event->is_selected ? event->samples : 0;
    text_grouped(text, samples);
    text_string(text, samples == 1 ? " sample of " : " samples of ");
    text_printable(text, profile_selection_name(profile));
    if (profile->duration >= 5000000)
        text_format(text, " in %.2f s", (double)profile->duration / 1e9);
    if (view->weigh_by_period)
        text_string(text, ", weighted by period");
}

void view_path(struct text *text, const struct view *view, const char *path)
{
    (view->has_full_paths ? text_string : origin_short_path)(text, path);
}
