/*
 * Writes JSON as it goes, with its own commas and escapes:
 *
 *     struct json_writer json = {.out = &sink->text};
 *     json_begin_object(&json, NULL);
 *     json_put_number(&json, "line", 12);
 *     json_end_object(&json);
 *
 * A key is a name of ours, which needs no escapes. It is NULL in an array, at the top, and after
 * json_put_key(). The writer never looks back, so a sink may be pumped at any point, and a second
 * writer may make a run of items elsewhere. It owns nothing; a lack of memory shows in `out`.
 */
#ifndef SYMD_BASE_JSON_H
#define SYMD_BASE_JSON_H

#include "symd/base/text.h"

struct json_writer {
    struct text *out;
    bool is_spaced;        /* a space after each comma and colon, for people */
    bool needs_comma;      /* set it to go on with a list that another writer began */
    uint8_t pending_break; /* a newline and spaces, this many characters in all */
};

/* What comes next, a value or a closing bracket, starts a new line. Returns `json`. */
static inline struct json_writer *json_break_line(struct json_writer *json, uint8_t indent)
{
    json->pending_break = indent + 1;
    return json;
}

/* Ends a whole document with a newline. Another may follow. */
void json_end_line(struct json_writer *json);

/* A key that comes from an input. */
void json_put_key(struct json_writer *json, const char *key);

/* The comma, white space and key. It takes a copy, so that a writer can live in registers. */
void json_lay_out(struct json_writer json, const char *key);

/* What goes before a value. The caller then appends exactly one to `out`. */
static ALWAYS_INLINE struct text *json_begin_value(struct json_writer *json, const char *key)
{
    struct text *out = json->out;
    if (unlikely(json->is_spaced | json->pending_break)) {
        json_lay_out(*json, key);
        json->pending_break = 0;
        json->needs_comma = true;
        return out;
    }
    size_t comma = json->needs_comma, length = key ? strlen(key) : 0;
    json->needs_comma = true;
    char *room = text_reserve(out, length + 4);
    if (unlikely(!room))
        return out;
    out->length += comma + (key ? length + 3 : 0);
    *room = ',';
    if (key) {
        room += comma;
        room[0] = room[length + 1] = '"';
        memcpy(room + 1, key, length); /* NOLINT(bugprone-not-null-terminated-result) */
        room[length + 2] = ':';
    }
    return out;
}

static ALWAYS_INLINE void json_begin(struct json_writer *json, const char *key, char bracket)
{
    text_char(json_begin_value(json, key), bracket);
    json->needs_comma = false;
}

static ALWAYS_INLINE void json_end(struct json_writer *json, char bracket)
{
    if (unlikely(json->pending_break)) {
        json->needs_comma = false;
        json_lay_out(*json, NULL);
        json->pending_break = 0;
    }
    json->needs_comma = true;
    text_char(json->out, bracket);
}

#define json_begin_object(json, key) json_begin(json, key, '{')
#define json_end_object(json) json_end(json, '}')
#define json_begin_array(json, key) json_begin(json, key, '[')
#define json_end_array(json) json_end(json, ']')

/* null for NULL. Bytes that are not UTF-8 become U+FFFD. */
static ALWAYS_INLINE void json_put_string(struct json_writer *json, const char *key,
                                          const char *value)
{
    text_json_string(json_begin_value(json, key), value);
}

/* For a string whose plain_length() is known. */
static ALWAYS_INLINE void json_put_measured(struct json_writer *json, const char *key,
                                            const char *value, size_t plain_length)
{
    struct text *out = json_begin_value(json, key);
    if (!plain_length) {
        text_json_string(out, value);
        return;
    }
    text_char(out, '"');
    text_append(out, value, plain_length);
    text_char(out, '"');
}

static ALWAYS_INLINE void json_put_null(struct json_writer *json, const char *key)
{
    text_string(json_begin_value(json, key), "null");
}

static ALWAYS_INLINE void json_put_bool(struct json_writer *json, const char *key, bool value)
{
    struct text *out = json_begin_value(json, key);
    if (value)
        text_string(out, "true");
    else
        text_string(out, "false");
}

static ALWAYS_INLINE void json_put_number(struct json_writer *json, const char *key, uint64_t value)
{
    text_decimal(json_begin_value(json, key), value);
}

void json_put_signed(struct json_writer *json, const char *key, int64_t value);

/* With so many digits after the point; null for what is infinite or not a number. */
void json_put_real(struct json_writer *json, const char *key, double value, int decimals);

/* As the string "0x1a2b", since JSON numbers lose bits past the 53rd. */
static ALWAYS_INLINE void json_put_address(struct json_writer *json, const char *key,
                                           uint64_t value)
{
    struct text *out = json_begin_value(json, key);
    text_char(out, '"');
    text_hex(out, value, 0);
    text_char(out, '"');
}

/* Seconds since 1970, as the string "2026-03-01T12:00:00Z". */
void json_put_time(struct json_writer *json, const char *key, int64_t seconds);

/* Text that is JSON already: a value, or in an array a run of them. Nothing if it is empty. */
void json_put_raw(struct json_writer *json, const char *key, const char *text, size_t length);

#endif
