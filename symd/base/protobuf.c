#include "symd/base/protobuf.h"

enum {
    LONGEST_VARINT = 10,
    TYPE_BITS = 3,
};

static size_t encode_varint(char *room, uint64_t value)
{
    size_t length = 0;
    for (; value >= 0x80; value >>= 7)
        room[length++] = (char)(value | 0x80);
    room[length] = (char)value;
    return length + 1;
}

void protobuf_put_varint(struct text *out, uint64_t value)
{
    char *room = text_reserve(out, LONGEST_VARINT);
    if (room)
        out->length += encode_varint(room, value);
}

static void put_key(struct text *out, unsigned field, enum protobuf_type type)
{
    protobuf_put_varint(out, (uint64_t)field << TYPE_BITS | type);
}

void protobuf_put_number(struct text *out, unsigned field, uint64_t value)
{
    put_key(out, field, PROTOBUF_VARINT);
    protobuf_put_varint(out, value);
}

void protobuf_put_bytes(struct text *out, unsigned field, const void *data, size_t size)
{
    put_key(out, field, PROTOBUF_BYTES);
    protobuf_put_varint(out, size);
    text_append(out, data, size);
}

void protobuf_put_string(struct text *out, unsigned field, const char *string)
{
    size_t start = protobuf_begin(out, field);
    text_valid_utf8(out, string);
    protobuf_end(out, start);
}

/* One byte is left for the length, which is enough for most. Longer content is moved. */
size_t protobuf_begin(struct text *out, unsigned field)
{
    put_key(out, field, PROTOBUF_BYTES);
    text_char(out, 0);
    return out->length;
}

void protobuf_end(struct text *out, size_t start)
{
    if (!text_reserve(out, LONGEST_VARINT) || out->failed)
        return;
    char length[LONGEST_VARINT];
    size_t size = out->length - start, extra = encode_varint(length, size) - 1;
    if (extra)
        memmove(out->data + start + extra, out->data + start, size);
    memcpy(out->data + start - 1, length, extra + 1);
    out->length += extra;
}

bool protobuf_next(struct cursor *message, struct protobuf_field *field)
{
    if (!cursor_left(message))
        return false;
    const uint8_t *start = message->at;
    uint64_t key = cursor_uleb(message);
    *field = (struct protobuf_field){.number = (uint32_t)(key >> TYPE_BITS),
                                     .type = key & ((1 << TYPE_BITS) - 1)};
    const uint8_t *content = message->at;
    message->big_endian = false;
    if (field->type == PROTOBUF_VARINT)
        field->value = cursor_uleb(message);
    else if (field->type == PROTOBUF_FIXED64)
        field->value = cursor_u64(message);
    else if (field->type == PROTOBUF_FIXED32)
        field->value = cursor_u32(message);
    else if (field->type == PROTOBUF_BYTES)
        content = cursor_bytes(message, cursor_uleb(message)).data;
    else
        cursor_fail(message);
    if (!field->number || key > UINT32_MAX)
        cursor_fail(message);
    field->bytes = (struct bytes){content, (size_t)(message->at - content)};
    field->whole = (struct bytes){start, (size_t)(message->at - start)};
    return !message->overrun;
}
