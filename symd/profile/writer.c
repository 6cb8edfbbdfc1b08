#include "symd/profile/writer.h"

#include "symd/profile/events.h"
#include "symd/profile/origin.h"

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

void view_path(struct text *text, const struct view *view, const char *path)
{
    (view->has_full_paths ? text_string : origin_short_path)(text, path);
}

size_t text_fit(struct text *text, const char *data, size_t size, size_t width, size_t head)
{
    size_t length = utf8_count(data, size);
    if (length <= width) {
        text_append(text, data, size);
        return length;
    }
    size_t tail = utf8_skip(data, size, length - (width - head - 3));
    text_append(text, data, utf8_skip(data, size, head));
    text_string(text, "...");
    text_append(text, data + tail, size - tail);
    return width;
}

void text_replace_since(struct text *text, size_t start, char from, char to)
{
    if (start >= text->length)
        return;
    char *end = text->data + text->length;
    for (char *at = text->data + start; (at = memchr(at, from, (size_t)(end - at)));)
        *at++ = to;
}
