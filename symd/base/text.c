#include "symd/base/text.h"

#include "symd/base/bytewise.h"
#include "symd/base/vector.h"

#include <endian.h>
#include <stdarg.h>
#include <stdio.h>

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

/* The four digits of a number below 10,000, one per byte, the first in the lowest. */
static uint32_t four_digits(uint32_t value)
{
    uint32_t pairs = value / 100 | value % 100 << 16;
    uint32_t tens = (pairs * 103 >> 10) & 0x000f000f; /* each pair divided by 10 */
    return tens | (pairs - tens * 10) << 8;
}

static ALWAYS_INLINE char *put_digits(char *room, uint32_t digits, unsigned skipped)
{
    digits = htole32((digits | 0x30303030) >> 8 * skipped);
    memcpy(room, &digits, sizeof digits);
    return room + sizeof digits - skipped;
}

__attribute__((noinline)) static char *put_long_decimal(char *room, uint64_t value)
{
    return put_digits(put_decimal(room, value / 10000), four_digits((uint32_t)(value % 10000)), 0);
}

/* Four digits at a time, since a loop over a line number's digits ends unpredictably. */
static ALWAYS_INLINE char *put_any_decimal(char *room, uint64_t value)
{
    if (value >= 10000)
        return put_long_decimal(room, value);
    uint32_t digits = four_digits((uint32_t)value);
    return put_digits(room, digits, (unsigned)__builtin_ctz(digits | 1U << 24) / 8);
}

char *put_decimal(char *room, uint64_t value)
{
    return put_any_decimal(room, value);
}

void text_decimal(struct text *text, uint64_t value)
{
    char *room = text_reserve(text, LONGEST_DECIMAL);
    if (room)
        text_end_at(text, put_any_decimal(room, value));
}

/* Eight hexadecimal digits, as they lie in memory. */
static uint64_t eight_hex_digits(uint32_t value)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t nibbles = value;
    nibbles = (nibbles | nibbles << 16) & 0x0000ffff0000ffff;
    nibbles = (nibbles | nibbles << 8) & 0x00ff00ff00ff00ff;
    nibbles = (nibbles | nibbles << 4) & 0x0f * ones;
    uint64_t letters = (nibbles + 6 * ones) >> 4 & ones;
    return htobe64(nibbles + '0' * ones + letters * ('a' - '9' - 1));
}

void text_hex(struct text *text, uint64_t value, unsigned digits)
{
    const size_t most = 16;
    size_t count = max_u64(min_u64(digits, most), (size_t)(67 - __builtin_clzll(value | 1)) / 4);
    char *room = text_reserve(text, 2 + most);
    if (!room)
        return;
    text->length += 2 + count;
    value <<= 4 * (most - count);
    uint64_t halves[] = {eight_hex_digits((uint32_t)(value >> 32)),
                         eight_hex_digits((uint32_t)value)};
    room[0] = '0';
    room[1] = 'x';
    memcpy(room + 2, &halves[0], sizeof halves[0]);
    memcpy(room + 2 + sizeof halves[0], &halves[1], sizeof halves[1]);
}

static bool is_control(uint8_t byte)
{
    return byte < 0x20 || byte == 0x7f;
}

/* The lanes that are not printable ASCII or, for JSON, need a backslash. */
static ALWAYS_INLINE byte_lanes special_lanes(byte_lanes lanes, bool is_for_json)
{
    typedef int8_t signed_lanes __attribute__((vector_size(LANE_COUNT)));
    byte_lanes special = (byte_lanes)((signed_lanes)(lanes + 1) <= ' ');
    return is_for_json ? special | lanes_equal(lanes, '"') | lanes_equal(lanes, '\\') : special;
}

/* The first 8 bytes of a string, and the last 8. */
static ALWAYS_INLINE byte_lanes lanes_of_ends(const char *string, size_t length)
{
    typedef uint64_t word_lanes __attribute__((vector_size(LANE_COUNT)));
    uint64_t first, last;
    memcpy(&first, string, sizeof first);
    memcpy(&last, string + length - sizeof last, sizeof last);
    return (byte_lanes)(word_lanes){first, last};
}

static ALWAYS_INLINE byte_lanes copy_lanes(char *out, const char *in, size_t at, bool is_for_json)
{
    byte_lanes lanes = lanes_load(in + at);
    memcpy(out + at, &lanes, sizeof lanes);
    return special_lanes(lanes, is_for_json);
}

/*
 * Copies a string of 8 bytes or more, and tells whether it was all plain. Pieces overlap at the
 * end, so that no byte is left over for a loop.
 */
static ALWAYS_INLINE bool copy_if_plain(char *out, const char *in, size_t length, bool is_for_json)
{
    const size_t half = LANE_COUNT / 2, pair = 2 * (size_t)LANE_COUNT;
    byte_lanes special;
    if (length >= pair) {
        special = copy_lanes(out, in, length - pair, is_for_json) |
                  copy_lanes(out, in, length - LANE_COUNT, is_for_json);
        for (size_t at = 0; at + pair < length; at += pair)
            special |= copy_lanes(out, in, at, is_for_json) |
                       copy_lanes(out, in, at + LANE_COUNT, is_for_json);
    } else if (length >= LANE_COUNT) {
        special = copy_lanes(out, in, 0, is_for_json) |
                  copy_lanes(out, in, length - LANE_COUNT, is_for_json);
    } else if (length >= half) {
        byte_lanes ends = lanes_of_ends(in, length);
        memcpy(out, &ends, half);
        memcpy(out + length - half, (const char *)&ends + half, half);
        special = special_lanes(ends, is_for_json);
    } else {
        return false;
    }
    return lanes_first(special) == LANE_COUNT;
}

size_t plain_length(const char *string, size_t length)
{
    byte_lanes special = {0};
    if (length < LANE_COUNT / 2) {
        for (size_t i = 0; i < length; i++)
            special |= special_lanes((byte_lanes){0} + (uint8_t)string[i], true);
    } else if (length < LANE_COUNT) {
        special = special_lanes(lanes_of_ends(string, length), true);
    } else {
        for (size_t at = 0; at + LANE_COUNT < length; at += LANE_COUNT)
            special |= special_lanes(lanes_load(string + at), true);
        special |= special_lanes(lanes_load(string + length - LANE_COUNT), true);
    }
    return lanes_first(special) == LANE_COUNT ? length : 0;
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

void text_printable(struct text *text, const char *string)
{
    size_t length = strlen(string);
    char *room = text_reserve(text, length);
    if (!room)
        return;
    text->length += length;
    if (copy_if_plain(room, string, length, false))
        return;
    for (const uint8_t *at = (const uint8_t *)string; *at;) {
        size_t size = *at < 0x80 ? 0 : utf8_sequence_length(at);
        /* A terminal that is not in UTF-8 takes the same controls as single bytes. */
        bool is_unsafe = size ? starts_c1_control(at) : is_control(*at) || (*at & 0xe0) == 0x80;
        size += !size;
        if (is_unsafe)
            *room++ = '?';
        else
            room = mempcpy(room, at, size);
        at += size;
    }
    text->length = (size_t)(room - text->data);
}

void text_valid_utf8(struct text *text, const char *string)
{
    for (const uint8_t *at = (const uint8_t *)string; *at;) {
        const uint8_t *valid = at;
        for (size_t length = 1; *at && length; at += length)
            length = *at < 0x80 ? 1 : utf8_sequence_length(at);
        text_append(text, valid, (size_t)(at - valid));
        if (*at) {
            text_string(text, "\uFFFD");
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
    if (starts_c1_control(at))
        text_format(text, "\\u%04x", at[1]);
    else if (length)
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
    if (room && copy_if_plain(room + 1, string, length, true)) {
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
