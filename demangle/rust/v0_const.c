/* v0 constants: literals, and the references, arrays, tuples and structures built from them. */
#include "demangle/rust/v0.h"

/* {<hex-digit>} _ */
static struct bytes read_digits(struct v0 *p)
{
    struct bytes digits = {p->in.at, 0};
    for (; is_lower_hex(peek(&p->in)); p->in.at++)
        digits.size++;
    if (!eat(&p->in, '_'))
        reject(p);
    return digits;
}

/* False if the number needs more than 64 bits. */
static bool value_of(struct bytes digits, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (*value >> 60)
            return false;
        *value = *value << 4 | (uint64_t)hex_digit_value((char)digits.data[i]);
    }
    return true;
}

static void print_integer(struct v0 *p, uint8_t type)
{
    struct bytes digits = read_digits(p);
    uint64_t value;
    if (value_of(digits, &value)) {
        symd_output_number(&p->out, value, 10);
    } else {
        put(&p->out, "0x");
        symd_output_bytes(&p->out, digits.data, digits.size);
    }
    if (p->with_hash)
        put(&p->out, symd_v0_basic_type(type));
}

/* Two digits as a byte. Fails the cursor if they are missing. */
static uint32_t read_byte(struct cursor *digits)
{
    uint64_t value;
    value_of(cursor_bytes(digits, 2), &value);
    return (uint32_t)value;
}

/* One character of UTF-8 written in hexadecimal. Fails the cursor if it is malformed. */
static uint32_t read_character(struct cursor *digits)
{
    static const uint32_t lowest[] = {0, 0x80, 0x800, 0x10000};
    uint32_t lead = read_byte(digits);
    if (lead < 0x80)
        return lead;
    unsigned more = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
    uint32_t value = lead & 0x3fU >> more;
    bool is_valid = lead >= 0xc0 && lead < 0xf8;
    for (unsigned i = 0; i < more; i++) {
        uint32_t byte = read_byte(digits);
        is_valid &= (byte & 0xc0) == 0x80;
        value = value << 6 | (byte & 0x3f);
    }
    if (is_valid && value >= lowest[more] && is_scalar_value(value))
        return value;
    cursor_fail(digits);
    return 0;
}

static NEVER_INLINE void print_string(struct v0 *p)
{
    struct cursor digits = cursor_at(read_digits(p), 0, false);
    put_char(&p->out, '"');
    while (cursor_left(&digits))
        symd_rust_print_escaped(&p->out, read_character(&digits), '"');
    put_char(&p->out, '"');
    if (digits.overrun)
        reject(p);
}

static NEVER_INLINE void print_scalar(struct v0 *p, uint8_t type)
{
    uint64_t value;
    if (type == 'p') {
        put_char(&p->out, '_');
    } else if (type && strchr("htmyoj", type)) {
        print_integer(p, type);
    } else if (type && strchr("aslxni", type)) {
        if (eat(&p->in, 'n'))
            put_char(&p->out, '-');
        print_integer(p, type);
    } else if (type == 'b' && value_of(read_digits(p), &value) && value <= 1) {
        put(&p->out, value ? "true" : "false");
    } else if (type == 'c' && value_of(read_digits(p), &value) && is_scalar_value(value)) {
        put_char(&p->out, '\'');
        symd_rust_print_escaped(&p->out, (uint32_t)value, '\'');
        put_char(&p->out, '\'');
    } else {
        reject(p);
    }
}

/* {<const>} E. Returns how many there were. */
static ALWAYS_INLINE size_t print_values(struct v0 *p)
{
    size_t count = 0;
    for (; next_item(p, count, ", "); count++)
        symd_v0_const(p, CONST_VALUE);
    return count;
}

/* V <path> (U | T {<const>} E | S {<identifier> <const>} E) */
static ALWAYS_INLINE void print_variant(struct v0 *p)
{
    symd_v0_path(p, VALUE_PATH);
    if (eat(&p->in, 'T')) {
        put_char(&p->out, '(');
        print_values(p);
        put_char(&p->out, ')');
    } else if (eat(&p->in, 'S')) {
        put(&p->out, " { ");
        for (size_t i = 0; next_item(p, i, ", "); i++) {
            optional_number(p, 's');
            symd_v0_identifier(p, "");
            put(&p->out, ": ");
            symd_v0_const(p, CONST_VALUE);
        }
        put(&p->out, " }");
    } else if (!eat(&p->in, 'U')) {
        reject(p);
    }
}

static ALWAYS_INLINE void print_expression(struct v0 *p, uint8_t tag)
{
    switch (tag) {
    case 'e': /* a literal is a &str, so the str itself is *"..." */
        put_char(&p->out, '*');
        print_string(p);
        break;
    case 'R':
    case 'Q':
        put(&p->out, tag == 'R' ? "&" : "&mut ");
        symd_v0_const(p, CONST_VALUE);
        break;
    case 'A':
        put_char(&p->out, '[');
        print_values(p);
        put_char(&p->out, ']');
        break;
    case 'T':
        put_char(&p->out, '(');
        put(&p->out, print_values(p) == 1 ? ",)" : ")");
        break;
    case 'V':
        print_variant(p);
        break;
    default:
        reject(p);
    }
}

void symd_v0_const(struct v0 *p, enum production production)
{
    if (eat(&p->in, 'B')) {
        symd_v0_backref(p, production);
        return;
    }
    enter(p);
    uint8_t tag = cursor_u8(&p->in);
    if (tag == 'R' && eat(&p->in, 'e')) {
        print_string(p);
    } else if (is_upper(tag) || tag == 'e') {
        if (production == CONST_ARGUMENT)
            put_char(&p->out, '{');
        print_expression(p, tag);
        if (production == CONST_ARGUMENT)
            put_char(&p->out, '}');
    } else {
        print_scalar(p, tag);
    }
    leave(p);
}
