#include "symd/base/json.h"

#include <time.h>

#include <math.h>

void json_lay_out(struct json_writer json, const char *key)
{
    if (json.needs_comma)
        text_string(json.out, json.is_spaced && !json.pending_break ? ", " : ",");
    for (unsigned i = 0; i < json.pending_break; i++)
        text_char(json.out, i ? ' ' : '\n');
    if (key) {
        text_json_string(json.out, key);
        text_string(json.out, json.is_spaced ? ": " : ":");
    }
}

void json_end_line(struct json_writer *json)
{
    text_char(json->out, '\n');
    json->needs_comma = false;
}

void json_put_key(struct json_writer *json, const char *key)
{
    json_lay_out(*json, key);
    json->pending_break = 0;
    json->needs_comma = false;
}

void json_put_signed(struct json_writer *json, const char *key, int64_t value)
{
    struct text *out = json_begin_value(json, key);
    if (value < 0)
        text_char(out, '-');
    text_decimal(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void json_put_real(struct json_writer *json, const char *key, double value, int decimals)
{
    if (isfinite(value))
        text_format(json_begin_value(json, key), "%.*f", decimals, value);
    else
        json_put_null(json, key);
}

void json_put_time(struct json_writer *json, const char *key, int64_t seconds)
{
    struct tm parts;
    char text[64];
    bool is_known =
        gmtime_r(&(time_t){seconds}, &parts) && strftime(text, sizeof text, "%FT%TZ", &parts);
    json_put_string(json, key, is_known ? text : NULL);
}

void json_put_raw(struct json_writer *json, const char *key, const char *text, size_t length)
{
    if (length)
        text_append(json_begin_value(json, key), text, length);
}
