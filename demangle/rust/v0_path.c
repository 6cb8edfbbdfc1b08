/* v0 paths and identifiers. */
#include "demangle/rust/v0.h"
#include "symd/base/bytewise.h"

/* <undisambiguated-identifier> = [u] <decimal-number> [_] <bytes> */
NEVER_INLINE void symd_v0_identifier(struct v0 *p, const char *prefix)
{
    bool is_punycode = eat(&p->in, 'u');
    size_t length = eat(&p->in, '0') ? 0 : read_length(&p->in);
    eat(&p->in, '_');
    struct bytes name = cursor_bytes(&p->in, length);
    if (is_punycode && (!name.size || name.data[name.size - 1] == '_'))
        reject(p);
    if (!name.size || p->hidden)
        return;
    while (*prefix)
        put_char(&p->out, *prefix++);
    if (is_punycode)
        symd_rust_print_punycode(&p->out, name);
    else
        put_slice(&p->out, name, p->in.end);
}

/* The same, with no branch that depends on the name where it is plain and below 100 bytes. */
static ALWAYS_INLINE void print_identifier(struct v0 *p, const char *prefix)
{
    const uint8_t *at = p->in.at, *end = p->in.end;
    if (end - at > 3 && at[0] >= '1' && at[0] <= '9') {
        size_t has_two_digits = is_digit(at[1]);
        size_t length = (size_t)(at[0] - '0');
        length += (9 * length + at[1] - '0') & -has_two_digits;
        at += 1 + has_two_digits;
        if (*at > '9' && *at != '_' && length <= (size_t)(end - at)) {
            p->in.at = at + length;
            if (p->hidden)
                return;
            put(&p->out, prefix);
            put_slice(&p->out, (struct bytes){at, length}, end);
            return;
        }
    }
    symd_v0_identifier(p, prefix);
}

/* Skips a crate's hash in one step, if it is plainly a number that fits in 64 bits. */
static ALWAYS_INLINE bool skip_hash(struct cursor *in)
{
    if (cursor_left(in) < LANE_COUNT || in->at[0] != 's')
        return false;
    byte_lanes piece = lanes_load(in->at);
    size_t end =
        lanes_first(~(lanes_between(piece, '0', '9') | lanes_between(piece | 0x20, 'a', 'z')));
    /* The largest has 11 digits, and starts with an l. */
    bool starts_low = is_digit(in->at[1]) || (in->at[1] >= 'a' && in->at[1] < 'l');
    size_t longest = strlen("s") + 10 + starts_low;
    return end <= longest && in->at[end] == '_' && cursor_skip(in, end + 1);
}

static NEVER_INLINE void print_crate_and_hash(struct v0 *p)
{
    uint64_t hash = optional_number(p, 's');
    symd_v0_identifier(p, "");
    if (p->with_hash && !p->hidden && hash) {
        put_char(&p->out, '[');
        symd_output_number(&p->out, hash, 16);
        put_char(&p->out, ']');
    }
}

/* C <identifier> */
static ALWAYS_INLINE void print_crate(struct v0 *p)
{
    if (!p->with_hash && skip_hash(&p->in))
        print_identifier(p, "");
    else
        print_crate_and_hash(p);
}

/* {closure#0}, {shim:vtable#0}. Legacy names have no such numbers, so short names drop them. */
static NEVER_INLINE void print_special_segment(struct v0 *p, uint8_t namespace, uint64_t number)
{
    put(&p->out, "::{");
    if (namespace == 'C')
        put(&p->out, "closure");
    else if (namespace == 'S')
        put(&p->out, "shim");
    else if (namespace == 'K' && p->is_short)
        put(&p->out, "constant");
    else
        put_char(&p->out, (char)namespace);
    symd_v0_identifier(p, ":");
    if (!p->is_short) {
        put_char(&p->out, '#');
        symd_output_number(&p->out, number, 10);
    }
    put_char(&p->out, '}');
}

/*
 * N <namespace> <path> <identifier>. A run of these opens with all its tags, outermost first, so
 * it needs no recursion: the identifiers are matched with the `count` tags at `tags`, backwards.
 */
static ALWAYS_INLINE void print_segments(struct v0 *p, const uint8_t *tags, size_t count)
{
    while (count-- && !p->in.overrun) {
        uint8_t namespace = tags[2 * count + 1];
        uint64_t number = optional_number(p, 's');
        if (is_lower(namespace))
            print_identifier(p, "::");
        else if (is_upper(namespace))
            print_special_segment(p, namespace, number);
        else
            reject(p);
    }
    p->ends_in_arguments = false;
}

static ALWAYS_INLINE void skip_path(struct v0 *p)
{
    size_t mark = begin_hidden(p);
    symd_v0_path(p, TYPE_PATH);
    end_hidden(p, mark);
}

/* M <impl-path> <type>, X <impl-path> <type> <path>, or Y <type> <path> */
static ALWAYS_INLINE void print_qualified(struct v0 *p, uint8_t tag)
{
    if (tag != 'Y') {
        optional_number(p, 's');
        skip_path(p);
    }
    if (p->is_short) {
        symd_v0_type(p);
        if (tag != 'M')
            skip_path(p);
        return;
    }
    put_char(&p->out, '<');
    symd_v0_type(p);
    if (tag != 'M') {
        put(&p->out, " as ");
        symd_v0_path(p, TYPE_PATH);
    }
    put_char(&p->out, '>');
}

/* I <path> {<generic-arg>} E */
static ALWAYS_INLINE void print_instance(struct v0 *p, enum production production)
{
    symd_v0_path(p, production);
    size_t mark = p->is_short ? begin_hidden(p) : 0;
    if (production == VALUE_PATH)
        put(&p->out, "::");
    put_char(&p->out, '<');
    for (bool any = false; next_item(p, any, ", "); any = true) {
        if (eat(&p->in, 'L'))
            symd_v0_lifetime(p, symd_v0_number(p));
        else
            print_term(p);
    }
    put_char(&p->out, '>');
    if (p->is_short)
        end_hidden(p, mark);
    p->ends_in_arguments = !p->is_short;
}

void symd_v0_path(struct v0 *p, enum production production)
{
    enter(p);
    const uint8_t *tags = p->in.at;
    size_t segments = 0;
    while (cursor_left(&p->in) > 2 * segments + 2 && tags[2 * segments] == 'N')
        segments++;
    p->in.at += 2 * segments;

    uint8_t tag = cursor_u8(&p->in);
    if (tag == 'B') {
        symd_v0_backref(p, production);
    } else if (tag == 'I') {
        print_instance(p, production);
    } else {
        if (tag == 'C')
            print_crate(p);
        else if (tag == 'M' || tag == 'X' || tag == 'Y')
            print_qualified(p, tag);
        else
            reject(p);
        p->ends_in_arguments = false;
    }
    if (segments)
        print_segments(p, tags, segments);
    leave(p);
}
