#include "symd/protocol/json_text.h"

#include "symd/base/json.h"
#include "symd/base/scan.h"

#define SPACES " \t\r\n"

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

/* A token is a string, a number or word, or any one other character. */
static const char *token_end(const char *at, const char *end)
{
    static const char stops[] = SPACES "\"{}[]:,";
    if (*at == '"') {
        for (at++; at < end && *at != '"'; at++)
            at += *at == '\\' && at + 1 < end;
        return at + (at < end);
    }
    if (is_one_of(*at, stops))
        return at + 1;
    while (at < end && !is_one_of(*at, stops))
        at++;
    return at;
}

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && is_one_of(*at, SPACES))
        at++;
    return at;
}

static bool is_before_colon(const char *at, const char *end)
{
    at = skip_spaces(at, end);
    return at < end && *at == ':';
}

static int change_of_depth(char c)
{
    return is_one_of(c, "{[") - is_one_of(c, "}]");
}

/* The start of the outermost object's member, or `end`. The key comes with its quotes. */
static const char *find_value(const char *at, const char *end, const char *key)
{
    size_t length = strlen(key);
    for (ptrdiff_t depth = 0; at < end; at = token_end(at, end)) {
        depth += change_of_depth(*at);
        if (depth == 1 && (size_t)(end - at) >= length && memcmp(at, key, length) == 0 &&
            is_before_colon(at + length, end))
            return skip_spaces(skip_spaces(at + length, end) + 1, end);
    }
    return end;
}

bool json_text_copy_id(struct text *out, const char *text, size_t length)
{
    const char *end = text + length;
    const char *at = find_value(text, end, "\"id\"");
    for (ptrdiff_t depth = 0; at < end;) {
        if (depth == 0 && is_one_of(*at, ",}"))
            return true;
        depth += change_of_depth(*at);
        const char *next = token_end(at, end);
        text_append(out, is_one_of(*at, SPACES) ? " " : at, (size_t)(next - at));
        at = next;
    }
    return false;
}

static bool read_large_number(const char *at, const char *end, uint64_t *number)
{
    struct cursor text = {.at = (const uint8_t *)at, .end = (const uint8_t *)end};
    return *at != '0' && scan_number(&text, 10, number) && !cursor_left(&text) &&
           *number > INT64_MAX;
}

void json_text_quote_large_numbers(struct text *out, const char *text, size_t length)
{
    for (const char *end = text + length, *next; text < end; text = next) {
        uint64_t number;
        next = token_end(text, end);
        /* Where a key belongs, quotes would make bad JSON good. */
        if (read_large_number(text, next, &number) && !is_before_colon(next, end))
            json_put_address(&(struct json_writer){.out = out}, NULL, number);
        else
            text_append(out, text, (size_t)(next - text));
    }
}

/* Reads "0x1a2b" with its quotes, after one space at most. */
static bool read_quoted_address(struct cursor *cursor, uint64_t *address)
{
    scan_char(cursor, ' ');
    return scan_char(cursor, '"') && scan_hex(cursor, address) && scan_char(cursor, '"');
}

bool json_text_take_addresses(struct text *rest, address_vector *addresses, size_t most,
                              const char *text, size_t length)
{
    size_t start = (size_t)(find_value(text, text + length, "\"addresses\"") - text);
    struct cursor cursor = cursor_at((struct bytes){(const uint8_t *)text, length}, start, false);
    uint8_t mark = cursor_u8(&cursor) == '[' ? ',' : 0;
    for (uint64_t address; mark == ',' && addresses->count < most &&
                           read_quoted_address(&cursor, &address) &&
                           vector_push(addresses, address);)
        mark = cursor_u8(&cursor);
    if (mark == ']') {
        text_append(rest, text, start);
        text_string(rest, "[]");
        text_append(rest, cursor.at, cursor_left(&cursor));
    }
    bool is_taken = mark == ']' && !rest->failed;
    addresses->count = is_taken ? addresses->count : 0;
    return is_taken;
}
