/*
 * The things for which jansson's tree will not do, and the text of a request is needed. That
 * text need not be valid JSON.
 */
#ifndef PROTOCOL_JSON_TEXT_H
#define PROTOCOL_JSON_TEXT_H

#include "symd/base/text.h"
#include "symd/base/vector.h"

typedef VECTOR(uint64_t) address_vector;
typedef VECTOR(uint32_t) end_vector;

/* Appends the value of the outermost object's "id", as it is written but on one line. */
bool json_text_copy_id(struct text *out, const char *text, size_t length);

/*
 * Copies the text, with each whole number from 2^63 to 2^64 - 1 as a string of hexadecimal digits.
 * A kernel's addresses lie there, and jansson's integers end before it.
 */
void json_text_quote_large_numbers(struct text *out, const char *text, size_t length);

/*
 * If "addresses" is a list of the usual form, or "stacks" a list of such lists, and there are no
 * more than `most`, reads it, and copies the text without its items to `rest`. `ends` gets the
 * count of addresses at the end of each stack. jansson takes longer to read an address than we to
 * look it up.
 */
bool json_text_take_addresses(struct text *rest, address_vector *addresses, end_vector *ends,
                              size_t most, const char *text, size_t length);

#endif
