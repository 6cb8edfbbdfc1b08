/*
 * Reading untrusted text through a cursor. Each function takes what it names and returns true, or
 * takes nothing and returns false, so a grammar is a chain of &&. To try one of several, scan a
 * copy.
 */
#ifndef BASE_SCAN_H
#define BASE_SCAN_H

#include "symd/base/bytewise.h"

static inline struct cursor scan_string(const char *string)
{
    return cursor_at((struct bytes){(const uint8_t *)string, strlen(string)}, 0, false);
}

/* The next byte, or -1 at the end. */
static inline int scan_peek(const struct cursor *text)
{
    return cursor_left(text) ? *text->at : -1;
}

static inline struct bytes scan_rest(const struct cursor *text)
{
    return (struct bytes){text->at, cursor_left(text)};
}

static inline bool scan_char(struct cursor *text, char wanted)
{
    return scan_peek(text) == (uint8_t)wanted && cursor_skip(text, 1);
}

static inline bool scan_literal(struct cursor *text, const char *wanted)
{
    return bytes_start_with(scan_rest(text), wanted) && cursor_skip(text, strlen(wanted));
}

/* One or more spaces or tabs. */
static inline bool scan_blanks(struct cursor *text)
{
    const uint8_t *start = text->at;
    while (scan_char(text, ' ') || scan_char(text, '\t'))
        continue;
    return text->at != start;
}

/* One or more digits of a base up to 16, whose value fits in 64 bits. */
static inline bool scan_number(struct cursor *text, unsigned base, uint64_t *number)
{
    struct cursor ahead = *text;
    uint64_t value = 0;
    for (unsigned digit; (digit = (unsigned)hex_digit_value((char)scan_peek(&ahead))) < base;
         cursor_skip(&ahead, 1))
        if (value > UINT64_MAX / base || __builtin_add_overflow(value * base, digit, &value))
            return false;
    if (ahead.at == text->at)
        return false;
    *text = ahead;
    *number = value;
    return true;
}

/* The low halves of eight bytes, as one number. */
static ALWAYS_INLINE uint64_t join_nibbles(struct cursor *nibbles)
{
    uint64_t word = cursor_u64(nibbles) & 0x0f0f0f0f0f0f0f0f;
    word = (word | word >> 4) & 0x00ff00ff00ff00ff;
    word = (word | word >> 8) & 0x0000ffff0000ffff;
    return (word | word >> 16) & 0xffffffff;
}

/*
 * For long lists: 1 to 16 hexadecimal digits and then `end`, with no loop over them.
 * It also fails near the end of the text, so it is only ever a first try.
 */
static ALWAYS_INLINE bool scan_hex_quickly(struct cursor *text, char end, uint64_t *number)
{
    if (cursor_left(text) <= LANE_COUNT)
        return false;
    byte_lanes lanes = lanes_load(text->at), letters = lanes_between(lanes | 0x20, 'a', 'f');
    size_t count = lanes_first(~(letters | lanes_between(lanes, '0', '9')));
    if (!count || cursor_peek(text, count) != (uint8_t)end)
        return false;
    lanes += letters & 9;
    struct cursor nibbles = cursor_at((struct bytes){(const uint8_t *)&lanes, LANE_COUNT}, 0, true);
    uint64_t high = join_nibbles(&nibbles);
    uint64_t low = count > LANE_COUNT / 2 ? join_nibbles(&nibbles) : 0; /* alike within a list */
    *number = (high << 32 | low) >> 4 * (LANE_COUNT - count);
    return cursor_skip(text, count + 1);
}

/* A number with "0x" in front. */
static inline bool scan_hex(struct cursor *text, uint64_t *number)
{
    struct cursor ahead = *text;
    if (!scan_literal(&ahead, "0x") || !scan_number(&ahead, 16, number))
        return false;
    *text = ahead;
    return true;
}

/* A hexadecimal number, with or without "0x" or "0X". */
static inline bool scan_any_hex(struct cursor *text, uint64_t *number)
{
    struct cursor ahead = *text;
    if (!scan_literal(&ahead, "0x"))
        scan_literal(&ahead, "0X");
    if (!scan_number(&ahead, 16, number))
        return false;
    *text = ahead;
    return true;
}

/* The whole of a string as a number, which is hexadecimal whatever `base` is if it has "0x". */
static inline bool parse_number(const char *string, unsigned base, uint64_t *number)
{
    struct cursor text = scan_string(string);
    bool is_hex = base == 16 || (string[0] == '0' && (string[1] | 0x20) == 'x');
    return (is_hex ? scan_any_hex(&text, number) : scan_number(&text, base, number)) &&
           !cursor_left(&text);
}

/* Takes the bytes before the first of `stops` or a NUL, or all. There may be none. */
static inline struct bytes scan_until(struct cursor *text, const char *stops)
{
    size_t length = 0;
    while (length < cursor_left(text) && !strchr(stops, text->at[length]))
        length++;
    return cursor_bytes(text, length);
}

/* Takes a line with its LF or CRLF, and returns it without. */
static inline struct cursor scan_line(struct cursor *text)
{
    const uint8_t *feed = memchr(text->at, '\n', cursor_left(text));
    struct cursor line = cursor_split(text, feed ? (size_t)(feed - text->at) : cursor_left(text));
    scan_char(text, '\n');
    if (cursor_left(&line) && line.end[-1] == '\r')
        line.end--;
    return line;
}

#endif
