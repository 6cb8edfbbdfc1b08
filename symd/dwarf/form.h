/* Attribute forms (DWARF 5, 7.5.6): how a value is encoded, and what kind of thing it is. */
#ifndef DWARF_FORM_H
#define DWARF_FORM_H

#include "symd/base/cursor.h"

/* What the size of some forms depends on. */
struct unit_format {
    uint16_t version;
    uint8_t address_size;
    uint8_t offset_size;
};

/* An encoding of 0 to 16 is a number of that many bytes. */
enum form_encoding {
    ENCODING_LARGEST_FIXED = 16,
    ENCODING_ULEB,
    ENCODING_SLEB,
    ENCODING_STRING,
    ENCODING_BLOCK1,
    ENCODING_BLOCK2,
    ENCODING_BLOCK4,
    ENCODING_BLOCK,
    ENCODING_INDIRECT,
    ENCODING_UNKNOWN,
};

enum value_kind {
    VALUE_ABSENT,
    VALUE_OTHER,
    VALUE_CONSTANT, /* or an offset into another section */
    VALUE_BLOCK,
    VALUE_LIST_INDEX,
    VALUE_ADDRESS,
    VALUE_ADDRESS_INDEX,
    VALUE_STRING,
    VALUE_STRING_OFFSET,
    VALUE_STRING_INDEX,
    VALUE_LINE_STRING_OFFSET,
    VALUE_SUPPLEMENT_STRING_OFFSET,
    VALUE_UNIT_REFERENCE,
    VALUE_FILE_REFERENCE,
    VALUE_SUPPLEMENT_REFERENCE,
};

enum {
    STANDARD_FORM_COUNT = 0x2d
};

struct form {
    uint8_t encoding;
    uint8_t kind;
};

struct value {
    union {
        uint64_t number;
        const char *string;
        const uint8_t *block;
    };
    uint32_t block_size;
    uint8_t kind;
};

struct form form_describe(uint64_t code, struct unit_format format);

/* For whoever describes many forms of one unit. */
struct form_table {
    struct unit_format format;
    struct form standard[STANDARD_FORM_COUNT];
};

struct form_table form_table_for(struct unit_format format);

static ALWAYS_INLINE struct form form_table_at(const struct form_table *table, uint64_t code)
{
    return unlikely(code >= STANDARD_FORM_COUNT) ? form_describe(code, table->format)
                                                 : table->standard[code];
}

/* The encodings that form_read() does not keep inline. */
struct value form_read_rare(struct cursor *cursor, struct form form, struct unit_format format);

/* `implied` is the value of a form that takes no bytes. An unknown form is an overrun. */
static ALWAYS_INLINE struct value form_read(struct cursor *cursor, struct form form,
                                            struct unit_format format, uint32_t implied)
{
    struct value value = {.kind = form.kind};
    if (form.encoding <= sizeof value.number) {
        value.number = cursor_any_uint(cursor, form.encoding) | implied;
    } else if (form.encoding == ENCODING_ULEB) {
        value.number = cursor_uleb(cursor);
    } else if (form.encoding == ENCODING_BLOCK) {
        struct bytes block = cursor_bytes(cursor, cursor_uleb(cursor));
        value.block = block.data;
        value.block_size = (uint32_t)block.size;
    } else {
        struct cursor copy = *cursor; /* so that the caller's cursor can stay in registers */
        value = form_read_rare(&copy, form, format);
        *cursor = copy;
    }
    return value;
}

/* Splits off a length-led structure (7.4), and tells whether its offsets take 4 bytes or 8. */
static inline struct cursor read_initial_length(struct cursor *cursor, uint8_t *offset_size)
{
    uint64_t length = cursor_u32(cursor);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return cursor_split(cursor, length == UINT32_MAX ? cursor_u64(cursor) : length);
}

#endif
