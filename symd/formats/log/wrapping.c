#include "symd/formats/log/wrapping.h"

#include "symd/base/scan.h"
#include "symd/formats/log/clues.h"

static struct raw_span span_of(const struct plain_line *line, const uint8_t *start,
                               const uint8_t *end)
{
    uint32_t first = (uint32_t)(start - line->text.data), last = (uint32_t)(end - line->text.data);
    if (!line->places)
        return (struct raw_span){first, last};
    uint32_t raw_end = last ? line->places[last - 1].end : line->raw_start;
    return (struct raw_span){first < last ? line->places[first].start : raw_end, raw_end};
}

struct raw_span plain_line_span(const struct plain_line *line, struct bytes part)
{
    return span_of(line, part.data, part.data + part.size);
}

/* Empties a buffer, and makes room for the most that `size` bytes can become. */
static struct plain_buffer *start_buffer(struct unwrapper *unwrapper, size_t index, size_t size)
{
    struct plain_buffer *buffer = &unwrapper->buffers[index];
    buffer->bytes.count = buffer->places.count = 0;
    unwrapper->failed |=
        !vector_reserve(&buffer->bytes, size + 1) || !vector_reserve(&buffer->places, size + 1);
    return unwrapper->failed ? NULL : buffer;
}

static void put(struct plain_buffer *buffer, uint8_t byte, struct raw_span place)
{
    buffer->bytes.items[buffer->bytes.count++] = byte;
    buffer->places.items[buffer->places.count++] = place;
}

static struct plain_line line_of(const struct plain_buffer *buffer, uint32_t raw_start,
                                 struct wrapping wrapping)
{
    return (struct plain_line){.text = {buffer->bytes.items, buffer->bytes.count},
                               .places = buffer->places.items,
                               .raw_start = raw_start,
                               .wrapping = wrapping};
}

static bool scan_color(struct cursor *text)
{
    struct cursor ahead = *text;
    if (!scan_literal(&ahead, "\033[") && !scan_literal(&ahead, "#033[") &&
        !scan_literal(&ahead, "\\x1b["))
        return false;
    while (scan_peek(&ahead) >= '0' && scan_peek(&ahead) <= '?')
        cursor_skip(&ahead, 1);
    if (cursor_u8(&ahead) < '@')
        return false;
    *text = ahead;
    return true;
}

/* Takes a line break, and returns it; or NULL. */
static const char *scan_break(struct cursor *text)
{
    static const char *const breaks[] = {"\r\n", "\n", "\r", "#015#012", "#012", "\\r\\n", "\\n"};
    for (size_t i = 0; i < COUNT_OF(breaks); i++)
        if (scan_literal(text, breaks[i]))
            return breaks[i];
    return NULL;
}

static bool may_start_escape(uint8_t byte)
{
    return byte == '\n' || byte == '\r' || byte == '#' || byte == '\\' || byte == '\033' ||
           byte == 0xc2 || byte == 0xe2;
}

/* Chats and mail programs put a no-break space for a space, and an en dash for a hyphen. */
static uint8_t scan_plain_byte(struct cursor *text)
{
    return scan_literal(text, "#011")     ? '\t'
           : scan_literal(text, "\u00a0") ? ' '
           : scan_literal(text, "\u2013") ? '-'
                                          : cursor_u8(text);
}

static bool visit_lines(struct unwrapper *unwrapper, const struct plain_line *whole)
{
    bool is_of_interest = false;
    const char *line_break = NULL;
    uint32_t raw_start = whole->raw_start;
    for (struct cursor rest = cursor_at(whole->text, 0, false); cursor_left(&rest);) {
        struct plain_buffer *buffer = start_buffer(unwrapper, DEEPEST_QUOTING, cursor_left(&rest));
        if (!buffer)
            return false;
        const char *ending = NULL;
        while (cursor_left(&rest) && !ending) {
            const uint8_t *at = rest.at;
            if (!may_start_escape(*at) || (!(ending = scan_break(&rest)) && !scan_color(&rest) &&
                                           !scan_literal(&rest, "#015"))) {
                uint8_t byte = may_start_escape(*at) ? scan_plain_byte(&rest) : cursor_u8(&rest);
                put(buffer, byte, span_of(whole, at, rest.at));
            }
        }
        struct plain_line line = line_of(buffer, raw_start, whole->wrapping);
        line.is_whole_string = whole->wrapping.quote_depth && !line_break && !ending;
        line.follows_header = !line_break && ending && *ending != '\r' && *ending != '\n';
        line_break = ending ? ending : line_break;
        line.wrapping.line_break = line_break || !whole->wrapping.quote_depth ? line_break : "\n";
        is_of_interest |= unwrapper->visit(unwrapper->context, &line);
        raw_start = span_of(whole, rest.at, rest.at).end;
    }
    return is_of_interest;
}

/* After a backslash. Only ASCII matters to the forms. */
static uint8_t scan_escape(struct cursor *text)
{
    uint8_t letter = cursor_u8(text);
    if (letter != 'u' && letter != 'x')
        return letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter == 't' ? '\t' : letter;
    bool is_braced = scan_char(text, '{');
    size_t size =
        is_braced ? scan_until(&(struct cursor){text->at, text->end, false, false}, "}\"\\").size
        : letter == 'u' ? 4
                        : 2;
    struct cursor digits = cursor_split(text, min_u64(size, cursor_left(text)));
    uint64_t value = 0;
    scan_number(&digits, 16, &value);
    if (is_braced)
        scan_char(text, '}');
    return value < 0x80 ? (uint8_t)value : value == 0xa0 ? ' ' : '?';
}

/* Takes the next string that stands where a value may, and returns it without its quotes. */
static bool scan_quoted(struct cursor *rest, const uint8_t *line_start, struct cursor *string)
{
    for (const uint8_t *quote; (quote = memchr(rest->at, '"', cursor_left(rest)));) {
        cursor_skip(rest, (size_t)(quote - rest->at) + 1);
        *string = *rest;
        while (cursor_left(rest) && scan_peek(rest) != '"')
            if (cursor_u8(rest) == '\\')
                cursor_skip(rest, 1);
        string->end = rest->at;
        scan_char(rest, '"');
        if (quote == line_start || strchr(":=[,( \t", quote[-1]))
            return true;
    }
    return false;
}

static bool visit_strings(struct unwrapper *unwrapper, const struct plain_line *whole)
{
    bool is_of_interest = false;
    uint8_t depth = whole->wrapping.quote_depth;
    struct cursor rest = cursor_at(whole->text, 0, false);
    for (struct cursor string;
         depth < DEEPEST_QUOTING && scan_quoted(&rest, whole->text.data, &string);) {
        if (!unwrapper->wants_all && !has_clue(scan_rest(&string)))
            continue;
        struct plain_buffer *buffer = start_buffer(unwrapper, depth, cursor_left(&string));
        if (!buffer)
            return false;
        uint32_t raw_start = span_of(whole, string.at, string.at).end;
        while (cursor_left(&string)) {
            const uint8_t *at = string.at;
            uint8_t byte = cursor_u8(&string);
            byte = byte == '\\' ? scan_escape(&string) : byte;
            put(buffer, byte, span_of(whole, at, string.at));
        }
        struct plain_line inner = line_of(buffer, raw_start, (struct wrapping){depth + 1, NULL});
        is_of_interest |= visit_strings(unwrapper, &inner);
    }
    return is_of_interest || visit_lines(unwrapper, whole);
}

bool unwrap_line(struct unwrapper *unwrapper, struct bytes line)
{
    struct plain_line whole = {.text = line};
    for (size_t i = 0; i < line.size; i++)
        if (may_start_escape(line.data[i]) || line.data[i] == '"')
            return visit_strings(unwrapper, &whole);
    return unwrapper->visit(unwrapper->context, &whole);
}

void unwrapper_free(struct unwrapper *unwrapper)
{
    for (size_t i = 0; i < COUNT_OF(unwrapper->buffers); i++) {
        vector_free(&unwrapper->buffers[i].bytes);
        vector_free(&unwrapper->buffers[i].places);
    }
}

void write_quoted(struct text *out, struct bytes text, unsigned quote_depth)
{
    if (!quote_depth) {
        text_append(out, text.data, text.size);
        return;
    }
    for (const uint8_t *at = text.data; at < text.data + text.size; at++) {
        char escape[] = "\\u0000";
        bool is_short = *at == '"' || *at == '\\' || *at == '\n' || *at == '\r';
        if (is_short) {
            escape[1] = (char)(*at == '\n' ? 'n' : *at == '\r' ? 'r' : *at);
        } else {
            escape[4] = (char)('0' + *at / 16);
            escape[5] = "0123456789abcdef"[*at % 16];
        }
        if (is_short || *at < ' ')
            write_quoted(out, (struct bytes){(uint8_t *)escape, is_short ? 2 : strlen(escape)},
                         quote_depth - 1);
        else
            text_char(out, (char)*at);
    }
}
