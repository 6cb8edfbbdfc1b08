/* Reading JSON, with jansson. It is loaded on first use, so that other commands start sooner. */
#ifndef PROTOCOL_DOCUMENT_H
#define PROTOCOL_DOCUMENT_H

#include "symd/base/common.h"
#include "symd/base/library.h"

#include <jansson.h>

#define JANSSON_FUNCTIONS(X) \
    X(json_loadb)            \
    X(json_dumps)            \
    X(json_delete)           \
    X(json_object_get)       \
    X(json_object_iter)      \
    X(json_object_iter_key)  \
    X(json_object_iter_next) \
    X(json_array_size)       \
    X(json_array_get)        \
    X(json_string_value)     \
    X(json_integer_value)

extern struct jansson {
    JANSSON_FUNCTIONS(LIBRARY_FIELD)
} jansson;

/* Call it before anything else here, and before starting threads. */
bool jansson_load(struct symd_error *error);

/* NULL, with SYMD_ERROR_ARGUMENT, unless the text is one JSON object. */
json_t *document_parse(const char *text, size_t length, struct symd_error *error);
void document_free(json_t **document);

#define AUTO_DOCUMENT CLEANUP(document_free)

/* NULL if `object` is none, or if the member is absent or null. */
json_t *member_of(const json_t *object, const char *key);

/* A string of hexadecimal digits, with or without 0x, or a whole number that is not negative. */
bool read_address(const json_t *value, uint64_t *address);

#endif
