#include "symd/base/typeset.h"

void text_grouped(struct text *text, uint64_t value)
{
    if (value < 1000) {
        text_decimal(text, value);
        return;
    }
    text_grouped(text, value / 1000);
    text_format(text, ",%03u", (unsigned)(value % 1000));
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
