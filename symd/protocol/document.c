#include "symd/protocol/document.h"

#include "symd/protocol/json_text.h"

#include "symd/base/scan.h"
#include <errno.h>

struct jansson jansson;

bool jansson_load(struct symd_error *error)
{
    static const char *const names[] = {JANSSON_FUNCTIONS(LIBRARY_NAME) NULL};
    if (!library_load(LIBRARY_JANSSON, names, &jansson, error))
        return false;
    /* The first object seeds jansson's hash function, which threads must not race to do. */
    AUTO_DOCUMENT json_t *first = document_parse("{}", 2, error);
    return first != NULL;
}

static json_t *load(const char *text, size_t length, json_error_t *problem)
{
    json_t *document = jansson.json_loadb(text, length, JSON_REJECT_DUPLICATES, problem);
    if (document || json_error_code(problem) != json_error_numeric_overflow)
        return document;
    AUTO_TEXT struct text quoted = {0};
    json_text_quote_large_numbers(&quoted, text, length);
    if (!quoted.failed)
        document = jansson.json_loadb(quoted.data, quoted.length, JSON_REJECT_DUPLICATES, problem);
    return document;
}

static const char *advice_on(const json_error_t *problem)
{
    switch (json_error_code(problem)) {
    case json_error_invalid_utf8:
        return "; send UTF-8";
    case json_error_premature_end_of_input:
    case json_error_end_of_input_expected:
        return "; send each request whole, on one line that ends with a line feed";
    default:
        return "";
    }
}

json_t *document_parse(const char *text, size_t length, struct symd_error *error)
{
    const char *byte_order_mark = "\ufeff";
    if (bytes_start_with((struct bytes){(const uint8_t *)text, length}, byte_order_mark)) {
        text += strlen(byte_order_mark);
        length -= strlen(byte_order_mark);
    }
    /* Tested first, since jansson passes over one that follows a number. */
    if (memchr(text, '\0', length)) {
        error_set(error, SYMD_ERROR_ARGUMENT, "not JSON: it has NUL bytes; send UTF-8, not UTF-16");
        return NULL;
    }
    json_error_t problem;
    errno = 0;
    json_t *document = load(text, length, &problem);
    /* Short of memory, jansson blames the text, or drops a letter from a string and goes on. */
    bool had_memory = errno != ENOMEM;
    if (had_memory && json_is_object(document))
        return document;
    if (!had_memory)
        (void)fail_memory(error);
    else if (document)
        error_set(error, SYMD_ERROR_ARGUMENT, "expected a JSON object, not a list");
    else if (json_error_code(&problem) == json_error_null_character)
        error_set(error, SYMD_ERROR_ARGUMENT, "a string holds \\u0000, which no name or path can");
    else
        error_set(error, SYMD_ERROR_ARGUMENT, "not a JSON object: at byte %d, %s%s",
                  problem.position, problem.text, advice_on(&problem));
    document_free(&document);
    return NULL;
}

void document_free(json_t **document)
{
    if (*document)
        jansson.json_delete(*document);
    *document = NULL;
}

json_t *member_of(const json_t *object, const char *key)
{
    json_t *value = jansson.json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

bool read_address(const json_t *value, uint64_t *address)
{
    if (json_is_integer(value)) {
        json_int_t number = jansson.json_integer_value(value);
        *address = (uint64_t)number;
        return number >= 0;
    }
    const char *digits = jansson.json_string_value(value);
    return digits && parse_number(digits, 16, address);
}
