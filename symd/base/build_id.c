#include "symd/base/build_id.h"

struct build_id build_id_from_bytes(struct bytes bytes)
{
    struct build_id id = {0};
    if (bytes.size < BUILD_ID_SHORTEST || bytes.size > BUILD_ID_LONGEST ||
        memcmp(bytes.data, id.bytes, bytes.size) == 0)
        return id;
    id.size = (uint8_t)bytes.size;
    memcpy(id.bytes, bytes.data, bytes.size);
    return id;
}

struct build_id build_id_parse(const char *hex)
{
    uint8_t bytes[BUILD_ID_LONGEST];
    size_t size = 0;
    for (; *hex; hex += 2) {
        int high = hex_digit_value(hex[0]);
        int low = hex_digit_value(hex[1]);
        if (high < 0 || low < 0 || size == sizeof bytes)
            return (struct build_id){0};
        bytes[size++] = (uint8_t)(high << 4 | low);
    }
    return build_id_from_bytes((struct bytes){bytes, size});
}

struct build_id_text build_id_format(const struct build_id *id)
{
    struct build_id_text text = {0};
    for (size_t i = 0; i < id->size; i++) {
        text.hex[2 * i] = "0123456789abcdef"[id->bytes[i] >> 4];
        text.hex[2 * i + 1] = "0123456789abcdef"[id->bytes[i] & 15];
    }
    return text;
}
