/* Decoding the identifiers of v0 names that are not ASCII. */
#include "demangle/rust/scan.h"
#include "demangle/rust/unicode.h"

/* RFC 3492, section 5. */
enum {
    BASE = 36,
    T_MIN = 1,
    T_MAX = 26,
    SKEW = 38,
    FIRST_DAMP = 700,
    INITIAL_BIAS = 72,
    INITIAL_CODE_POINT = 0x80,
};

struct decoded {
    uint32_t characters[128];
    size_t count;
};

/* Section 3.3. No valid delta comes near 32 bits, which keeps the arithmetic within 64. */
static bool read_delta(struct cursor *digits, uint64_t bias, uint64_t *delta)
{
    *delta = 0;
    for (uint64_t k = BASE, weight = 1; weight <= UINT32_MAX; k += BASE) {
        uint8_t c = cursor_u8(digits);
        if (!is_lower(c) && !is_digit(c))
            return false;
        uint64_t digit = (uint64_t)(is_lower(c) ? c - 'a' : c - '0' + 26);
        uint64_t threshold = k <= bias ? T_MIN : min_u64(k - bias, T_MAX);
        *delta += digit * weight;
        if (digit < threshold)
            return true;
        weight *= BASE - threshold;
    }
    return false;
}

/* Section 6.1. */
static uint64_t adapt_bias(uint64_t delta, size_t count, bool is_first)
{
    delta /= is_first ? FIRST_DAMP : 2;
    delta += delta / count;
    uint64_t k = 0;
    for (; delta > (BASE - T_MIN) * T_MAX / 2; k += BASE)
        delta /= BASE - T_MIN;
    return k + (BASE - T_MIN + 1) * delta / (delta + SKEW);
}

/* Section 6.2. */
static bool decode(struct bytes ascii, struct cursor digits, struct decoded *text)
{
    if (ascii.size > COUNT_OF(text->characters))
        return false;
    for (text->count = 0; text->count < ascii.size; text->count++)
        text->characters[text->count] = ascii.data[text->count];

    uint64_t code_point = INITIAL_CODE_POINT, bias = INITIAL_BIAS, position = 0, delta;
    while (cursor_left(&digits)) {
        if (text->count == COUNT_OF(text->characters) || !read_delta(&digits, bias, &delta))
            return false;
        text->count++;
        bias = adapt_bias(delta, text->count, text->count == ascii.size + 1);
        position += delta;
        code_point += position / text->count;
        position %= text->count;
        if (!is_scalar_value(code_point))
            return false;
        uint32_t *place = &text->characters[position++];
        memmove(place + 1, place, (text->count - position) * sizeof *place);
        *place = (uint32_t)code_point;
    }
    return true;
}

void symd_rust_print_punycode(struct output *out, struct bytes identifier)
{
    const uint8_t *delimiter = memrchr(identifier.data, '_', identifier.size);
    struct bytes ascii = {identifier.data, delimiter ? (size_t)(delimiter - identifier.data) : 0};
    struct cursor digits = cursor_at(identifier, delimiter ? ascii.size + 1 : 0, false);

    struct decoded text;
    if (decode(ascii, digits, &text)) {
        for (size_t i = 0; i < text.count; i++)
            symd_output_utf8(out, text.characters[i]);
        return;
    }
    put(out, "punycode{");
    symd_output_bytes(out, ascii.data, ascii.size);
    if (ascii.size)
        put_char(out, '-');
    symd_output_bytes(out, digits.at, cursor_left(&digits));
    put_char(out, '}');
}
