/*
 * Writing a name into the caller's buffer. Bytes past its end are counted but not stored, so that
 * one pass both fills the buffer and finds the length needed. A writer takes text back by
 * lowering `length`. Bytes between `length` and `capacity` are scratch.
 */
#ifndef DEMANGLE_OUTPUT_H
#define DEMANGLE_OUTPUT_H

#include "symd/base/cursor.h"

struct output {
    char *data;
    size_t capacity;
    size_t length;
};

/* Out of line, to keep the common case small. `bytes` may be earlier output. */
void symd_output_bytes(struct output *out, const void *bytes, size_t length);

void symd_output_number(struct output *out, uint64_t value, unsigned base);
void symd_output_utf8(struct output *out, uint32_t code_point);

static ALWAYS_INLINE void put_char(struct output *out, char c)
{
    size_t at = out->length++;
    if (at < out->capacity)
        out->data[at] = c;
}

/* For literals, whose copy becomes a store or two. */
static ALWAYS_INLINE void put(struct output *out, const char *literal)
{
    size_t at = out->length, length = strlen(literal);
    if (unlikely(at + length > out->capacity)) {
        symd_output_bytes(out, literal, length);
        return;
    }
    out->length = at + length;
    memcpy(out->data + at, literal, length); /* NOLINT(bugprone-not-null-terminated-result) */
}

/*
 * Writes `text`, after which memory is readable up to `readable_end`. Most identifiers are short,
 * and one copy of a fixed size spares them a call and a mispredicted branch on their length.
 */
static ALWAYS_INLINE void put_slice(struct output *out, struct bytes text,
                                    const uint8_t *readable_end)
{
    enum {
        WIDE = 32
    };
    size_t at = out->length;
    if (text.size > WIDE || readable_end - text.data < WIDE || at + WIDE > out->capacity) {
        symd_output_bytes(out, text.data, text.size);
        return;
    }
    out->length = at + text.size;
    memcpy(out->data + at, text.data, WIDE);
}

#endif
