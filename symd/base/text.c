#include <base/text.h>

#include <base/vector.h>
#include <stdarg.h>
#include <stdio.h>

static const char hex_digits[] = "0123456789abcdef";

bool text_grow(struct text *text, size_t extra)
{
    /* One spare byte is always kept for text_terminated(). */
    char *grown = vector_grow(text->data, &text->capacity, text->length + 1, extra, 1);
    if (grown)
        text->data = grown;
    else
        text->failed = true;
    return grown != NULL;
}

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

void text_decimal(struct text *text, uint64_t value)
{
    char *room = text_reserve(text, 20);
    if (!room)
        return;
    size_t digits = 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10)
        digits++;
    text->length += digits;
    for (; digits; value /= 10)
        room[--digits] = (char)('0' + value % 10);
}

void text_hex(struct text *text, uint64_t value, unsigned digits)
{
    size_t count = max_u64(digits, (size_t)(67 - __builtin_clzll(value | 1)) / 4);
    char *room = text_reserve(text, 2 + count);
    if (!room)
        return;
    text->length += 2 + count;
    room[0] = '0';
    room[1] = 'x';
    for (; count; value >>= 4)
        room[1 + count--] = hex_digits[value & 15];
}

void text_utf8(struct text *text, uint32_t code_point)
{
    static const uint8_t lead[] = {0x00, 0xc0, 0xe0, 0xf0};
    unsigned more = code_point < 0x80 ? 0 : code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
    text_char(text, (char)(lead[more] | code_point >> 6 * more));
    while (more--)
        text_char(text, (char)(0x80 | (code_point >> 6 * more & 0x3f)));
}

static bool is_control(uint8_t byte)
{
    return byte < 0x20 || byte == 0x7f;
}

/* Sixteen bytes at a time, in whatever vector instructions the target has. */
typedef uint8_t byte_vector __attribute__((vector_size(16)));

/*
 * Copies `length` bytes, which must be 16 or more, and tells whether any was a control or, for
 * JSON, any other that cannot be taken as it is.
 */
static ALWAYS_INLINE bool copy_finding(char *out, const char *in, size_t length, bool is_for_json)
{
    byte_vector found = {0};
    for (size_t at = 0; at < length; at += sizeof found) {
        size_t start = min_u64(at, length - sizeof found); /* the last piece overlaps */
        byte_vector piece;
        memcpy(&piece, in + start, sizeof piece);
        memcpy(out + start, &piece, sizeof piece);
        found |= (byte_vector)((piece < 0x20) | (piece == 0x7f));
        if (is_for_json)
            found |= (byte_vector)((piece > 0x7f) | (piece == '"') | (piece == '\\'));
    }
    uint64_t halves[2];
    memcpy(halves, &found, sizeof halves);
    return halves[0] | halves[1];
}

void text_printable(struct text *text, const char *string)
{
    size_t length = strlen(string);
    char *room = text_reserve(text, length);
    if (!room)
        return;
    text->length += length;
    if (length >= sizeof(byte_vector) && !copy_finding(room, string, length, false))
        return;
    for (size_t i = 0; i < length; i++)
        room[i] = (char)(is_control((uint8_t)string[i]) ? '?' : string[i]);
}

/* The length of the well-formed multi-byte sequence at `at`, or 0 (Unicode, table 3-7). */
static size_t utf8_sequence_length(const uint8_t *at)
{
    if (at[0] < 0xc2 || at[0] > 0xf4)
        return 0;
    size_t length = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    uint8_t lowest = at[0] == 0xe0 ? 0xa0 : at[0] == 0xf0 ? 0x90 : 0x80;
    uint8_t highest = at[0] == 0xed ? 0x9f : at[0] == 0xf4 ? 0x8f : 0xbf;
    if (at[1] < lowest || at[1] > highest)
        return 0;
    for (size_t i = 2; i < length; i++)
        if ((at[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

void text_valid_utf8(struct text *text, const char *string)
{
    for (const uint8_t *at = (const uint8_t *)string; *at;) {
        const uint8_t *valid = at;
        for (size_t length = 1; *at && length; at += length)
            length = *at < 0x80 ? 1 : utf8_sequence_length(at);
        text_append(text, valid, (size_t)(at - valid));
        if (*at) {
            text_utf8(text, 0xfffd);
            at++;
        }
    }
}

static bool starts_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

size_t utf8_count(const char *data, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += starts_character(data[i]);
    return count;
}

size_t utf8_skip(const char *data, size_t size, size_t count)
{
    for (size_t i = 0; i < size; i++)
        if (starts_character(data[i]) && count-- == 0)
            return i;
    return size;
}

/* Writes the character at `at`, which is not plain ASCII text, and returns its length. */
static size_t json_special(struct text *text, const uint8_t *at)
{
    size_t length = utf8_sequence_length(at);
    if (length)
        text_append(text, at, length);
    else if (*at >= 0x80)
        text_string(text, "\\ufffd");
    else if (is_control(*at))
        text_format(text, "\\u%04x", *at);
    else
        text_format(text, "\\%c", *at);
    return length ? length : 1;
}

void text_json_string(struct text *text, const char *string)
{
    if (!string) {
        text_string(text, "null");
        return;
    }
    size_t length = strlen(string);
    char *room = text_reserve(text, length + 2);
    if (room && length >= sizeof(byte_vector) && !copy_finding(room + 1, string, length, true)) {
        room[0] = room[length + 1] = '"';
        text->length += length + 2;
        return;
    }
    text_char(text, '"');
    for (const uint8_t *at = (const uint8_t *)string; *at;) {
        const uint8_t *plain = at;
        while (*at >= 0x20 && *at < 0x7f && *at != '"' && *at != '\\')
            at++;
        text_append(text, plain, (size_t)(at - plain));
        if (*at)
            at += json_special(text, at);
    }
    text_char(text, '"');
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = length < 0 ? NULL : text_reserve(text, (size_t)length);
    if (!room) {
        text->failed = true;
        return;
    }
    va_start(arguments, format);
    vsnprintf(room, (size_t)length + 1, format, arguments);
    va_end(arguments);
    text->length += (size_t)length;
}

const char *text_terminated(struct text *text)
{
    char *end = text_reserve(text, 0);
    if (!end || text->failed)
        return NULL;
    *end = '\0';
    return text->data;
}
