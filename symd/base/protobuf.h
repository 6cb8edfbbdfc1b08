/*
 * The wire format of protocol buffers. What the fields mean is for the caller to know.
 * Writing appends to a text, where a lack of memory shows. Reading borrows the cursor's bytes.
 */
#ifndef SYMD_BASE_PROTOBUF_H
#define SYMD_BASE_PROTOBUF_H

#include "symd/base/cursor.h"
#include "symd/base/text.h"

enum protobuf_type {
    PROTOBUF_VARINT = 0,
    PROTOBUF_FIXED64 = 1,
    PROTOBUF_BYTES = 2, /* also a string, a message, or packed numbers */
    PROTOBUF_FIXED32 = 5,
};

/* A bare number: one of a packed list, between protobuf_begin() and protobuf_end(). */
void protobuf_put_varint(struct text *out, uint64_t value);

void protobuf_put_number(struct text *out, unsigned field, uint64_t value);
void protobuf_put_bytes(struct text *out, unsigned field, const void *data, size_t size);

/* Bytes that are not UTF-8 become U+FFFD, as some readers refuse them. */
void protobuf_put_string(struct text *out, unsigned field, const char *string);

/*
 * Whatever is appended between the two is the field's content. They nest. `start` is what
 * protobuf_begin() returned, and `out` must not have been flushed since.
 */
size_t protobuf_begin(struct text *out, unsigned field);
void protobuf_end(struct text *out, size_t start);

struct protobuf_field {
    uint32_t number;
    enum protobuf_type type;
    uint64_t value;     /* 0 for PROTOBUF_BYTES */
    struct bytes bytes; /* the content, or a number's own encoding */
    struct bytes whole; /* with its key, to pass it on unchanged */
};

/* The message's next field. False at its end, and at a malformed field, which sets `overrun`. */
bool protobuf_next(struct cursor *message, struct protobuf_field *field);

/*
 * A cursor over a nested message, for protobuf_next(), or over a repeated number, packed or not,
 * for cursor_uleb().
 */
static inline struct cursor protobuf_content(const struct protobuf_field *field)
{
    return cursor_at(field->bytes, 0, false);
}

#endif
