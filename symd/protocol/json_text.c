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

/*
 * The start of the first member of the outermost object that has one of the keys, or `end`. They
 * come with their quotes, and `*keys` is left at the one that was found.
 */
static const char *find_value(const char *at, const char *end, const char *const **keys)
{
    for (ptrdiff_t depth = 0; at < end; at = token_end(at, end)) {
        depth += change_of_depth(*at);
        for (const char *const *key = *keys; depth == 1 && *key; key++) {
            size_t length = strlen(*key);
            if ((size_t)(end - at) >= length && memcmp(at, *key, length) == 0 &&
                is_before_colon(at + length, end)) {
                *keys = key;
                return skip_spaces(skip_spaces(at + length, end) + 1, end);
            }
        }
    }
    return end;
}

bool json_text_copy_id(struct text *out, const char *text, size_t length)
{
    const char *end = text + length;
    const char *const *keys = (const char *const[]){"\"id\"", NULL};
    const char *at = find_value(text, end, &keys);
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
    return scan_literal(cursor, "\"0x") &&
           (scan_hex_quickly(cursor, '"', address) ||
            (scan_number(cursor, 16, address) && scan_char(cursor, '"')));
}

static bool take_list(struct cursor *cursor, address_vector *addresses, size_t most)
{
    if (!scan_char(cursor, '['))
        return false;
    if (scan_char(cursor, ']'))
        return true;
    for (uint64_t address; addresses->count < most && read_quoted_address(cursor, &address) &&
                           vector_push(addresses, address);)
        if (!scan_char(cursor, ','))
            return scan_char(cursor, ']');
    return false;
}

static bool take_lists(struct cursor *cursor, address_vector *addresses, end_vector *ends,
                       size_t most)
{
    if (!scan_char(cursor, '['))
        return false;
    while (ends->count < most && take_list(cursor, addresses, most) &&
           vector_push(ends, (uint32_t)addresses->count)) {
        if (!scan_char(cursor, ','))
            return scan_char(cursor, ']');
        scan_char(cursor, ' ');
    }
    return false;
}

bool json_text_take_addresses(struct text *rest, address_vector *addresses, end_vector *ends,
                              size_t most, const char *text, size_t length)
{
    static const char *const keys[] = {"\"addresses\"", "\"stacks\"", NULL};
    const char *const *key = keys;
    size_t start = (size_t)(find_value(text, text + length, &key) - text);
    struct cursor cursor = cursor_at((struct bytes){(const uint8_t *)text, length}, start, false);
    if (!(key == keys ? take_list(&cursor, addresses, most)
                      : take_lists(&cursor, addresses, ends, most)))
        return false;
    text_append(rest, text, start);
    text_string(rest, "[]");
    text_append(rest, cursor.at, cursor_left(&cursor));
    return !rest->failed;
}
