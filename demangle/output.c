#include "demangle/output.h"

void symd_output_bytes(struct output *out, const void *bytes, size_t length)
{
    size_t at = out->length;
    out->length += length;
    if (at < out->capacity && length)
        memcpy(out->data + at, bytes, min_u64(length, out->capacity - at));
}

void symd_output_number(struct output *out, uint64_t value, unsigned base)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = "0123456789abcdef"[base == 16 ? value % 16 : value % 10];
        value = base == 16 ? value / 16 : value / 10;
    } while (value);
    symd_output_bytes(out, digits + first, sizeof digits - first);
}

void symd_output_utf8(struct output *out, uint32_t code_point)
{
    unsigned more = (unsigned)(code_point >= 0x80) + (code_point >= 0x800) + (code_point > 0xffff);
    unsigned lead = more ? 0xff80U >> more : 0;
    put_char(out, (char)(lead | code_point >> 6 * more));
    while (more--)
        put_char(out, (char)(0x80 | (code_point >> 6 * more & 0x3f)));
}
