/*
 * A growable byte buffer for output. A zeroed one is empty. When memory runs out, `failed` is set
 * and stays set, so that a writer appends freely and tests once.
 */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "symd/base/common.h"

struct text {
    char *data;
    size_t length;
    size_t capacity;
    bool failed;
};

#define AUTO_TEXT CLEANUP(text_free)

bool text_grow(struct text *text, size_t extra);
void text_free(struct text *text);

/* Where `extra` more bytes may be written, or NULL. The writer then adds to `length`. */
static inline char *text_reserve(struct text *text, size_t extra)
{
    if (unlikely(text->capacity - text->length <= extra) && !text_grow(text, extra))
        return NULL;
    return text->data + text->length;
}

/* For a writer that has filled that room up to `end`. */
static inline void text_end_at(struct text *text, const char *end)
{
    text->length = (size_t)(end - text->data);
}

static inline void text_append(struct text *text, const void *bytes, size_t length)
{
    char *room = text_reserve(text, length);
    if (room && length) {
        text->length += length; /* first, as the copy might alias it and force a reload */
        memcpy(room, bytes, length);
    }
}

static inline void text_string(struct text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

static inline void text_char(struct text *text, char c)
{
    text_append(text, &c, 1);
}

void text_decimal(struct text *text, uint64_t value);

enum {
    LONGEST_DECIMAL = 20
};

/* The same into so much room, any of which it may change. Returns the number's end. */
char *put_decimal(char *room, uint64_t value);

/* "0x" and at least `digits` lower-case digits, up to 16. */
void text_hex(struct text *text, uint64_t value, unsigned digits);

/* `string` with each control character as '?', so that it stays on its line and moves no cursor. */
void text_printable(struct text *text, const char *string);

/* The length of a string that neither a terminal nor JSON needs changed; 0 for any other. */
size_t plain_length(const char *string, size_t length);

/* A string that was measured once, to be written many times. */
struct label {
    const char *text;
    size_t plain_length;
};

static inline struct label label_of(const char *text)
{
    return (struct label){text, text ? plain_length(text, strlen(text)) : 0};
}

/* Like text_printable(), for a string whose plain_length() is known. */
static inline void text_measured(struct text *text, const char *string, size_t plain_length)
{
    if (plain_length)
        text_append(text, string, plain_length);
    else
        text_printable(text, string);
}

/* `string` with each byte that is not part of well-formed UTF-8 as U+FFFD. */
void text_valid_utf8(struct text *text, const char *string);

/* How many characters `size` bytes of UTF-8 hold, and how many bytes the first `count` take. */
size_t utf8_count(const char *data, size_t size);
size_t utf8_skip(const char *data, size_t size, size_t count);

/* A quoted JSON string, or null for NULL. Bytes that are not UTF-8 become U+FFFD. */
void text_json_string(struct text *text, const char *string);

__attribute__((format(printf, 2, 3))) void text_format(struct text *text, const char *format, ...);

/* The contents as a C string, valid until the next change; NULL if `failed`. */
const char *text_terminated(struct text *text);

/* U+0080 to U+009F, among which are a terminal's short forms of its escape sequences. */
static inline bool starts_c1_control(const uint8_t *at)
{
    return at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
}

#endif
