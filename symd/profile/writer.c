#include "symd/profile/writer.h"

#include "symd/profile/events.h"

#include <base/file.h>
#include <errno.h>

void sink_flush(struct sink *sink)
{
    if (!sink->error && sink->text.failed)
        sink->error = ENOMEM;
    if (!sink->error && !file_write_all(sink->descriptor, sink->text.data, sink->text.length))
        sink->error = errno;
    sink->text.length = 0;
}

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

void text_grouped(struct text *text, uint64_t value)
{
    if (value < 1000) {
        text_decimal(text, value);
        return;
    }
    text_grouped(text, value / 1000);
    text_format(text, ",%03u", (unsigned)(value % 1000));
}

void text_replace_since(struct text *text, size_t start, char from, char to)
{
    if (start >= text->length)
        return;
    char *end = text->data + text->length;
    for (char *at = text->data + start; (at = memchr(at, from, (size_t)(end - at)));)
        *at++ = to;
}
