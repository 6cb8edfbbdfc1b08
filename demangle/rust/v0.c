/* A whole v0 symbol, its tokens, and back references with the limits that tame them. */
#include "demangle/rust/v0.h"

enum {
    EXPANSION_BITS = 6, /* `known` has a bit for each entry */
    BASE_LIMIT = 1 << 20,
    LIMIT_PER_BYTE = 16, /* more than any production prints without back references */
};

/* A base-62 digit's value, or more than 61. Without branches, since hashes defeat prediction. */
static ALWAYS_INLINE unsigned digit_value(uint8_t c)
{
    /* By the top three bits: the first digit or letter there, how many there are, and its value. */
    static const uint8_t first[8] = {0, '0', 'A', 'a'}, count[8] = {0, 10, 26, 26};
    static const uint8_t value[8] = {0, 0, 36, 10};
    unsigned rank = (uint8_t)(c - first[c >> 5]);
    return (value[c >> 5] + rank) | (unsigned)(rank >= count[c >> 5]) << 6;
}

uint64_t symd_v0_number(struct v0 *p)
{
    const uint8_t *first = p->in.at, *at = first;
    uint64_t value = 0;
    bool is_bad = false;
    for (; at < p->in.end && *at != '_'; at++) {
        unsigned digit = digit_value(*at);
        is_bad |= digit >= 62;
        is_bad |= __builtin_mul_overflow(value, 62, &value);
        is_bad |= __builtin_add_overflow(value, digit, &value);
    }
    if (unlikely(is_bad || value == UINT64_MAX || at == p->in.end)) {
        reject(p);
        return 0;
    }
    p->in.at = at + 1;
    return value + (at > first);
}

static void jump(struct v0 *p, const uint8_t *target)
{
    p->bytes_read += (size_t)(p->in.at - p->last_jump);
    if (unlikely(p->in.overrun || p->bytes_read > p->limit || p->out.length > p->limit))
        reject(p);
    else
        p->in.at = target;
    p->last_jump = p->in.at;
}

static unsigned slot_of(uint32_t key)
{
    return key * 0x9e3779b1U >> (32 - EXPANSION_BITS);
}

/*
 * Copying makes a repeated reference cheap, and lets a name that doubles at every step reach the
 * limit in as many steps.
 */
static NEVER_INLINE bool repeat_expansion(struct v0 *p, uint32_t key)
{
    unsigned slot = slot_of(key);
    const struct expansion *earlier = &p->expansions[slot];
    if (!(p->known >> slot & 1) || earlier->key != key ||
        earlier->bound_lifetimes != p->bound_lifetimes)
        return false;
    if (unlikely(p->out.length + earlier->length > p->limit))
        reject(p);
    else if (p->out.length < p->out.capacity)
        symd_output_bytes(&p->out, p->out.data + earlier->start, earlier->length);
    else
        p->out.length += earlier->length;
    return true;
}

static NEVER_INLINE void remember_expansion(struct v0 *p, uint32_t key, uint32_t start)
{
    /* A trait object may reopen a path's arguments, and so change the text. */
    if (p->ends_in_arguments && key % 8 == TYPE_PATH)
        return;
    unsigned slot = slot_of(key);
    p->known |= (uint64_t)1 << slot;
    p->expansions[slot] =
        (struct expansion){key, p->bound_lifetimes, start, (uint32_t)p->out.length - start};
}

void symd_v0_backref(struct v0 *p, enum production production)
{
    size_t position = (size_t)(p->in.at - p->origin) - 1;
    uint64_t target = symd_v0_number(p);
    if (unlikely(target >= position))
        reject(p);
    p->ends_in_arguments = false;
    uint32_t key = (uint32_t)target * 8 + production;
    if (p->hidden || p->in.overrun || repeat_expansion(p, key))
        return;

    const uint8_t *resume = p->in.at;
    uint32_t start = (uint32_t)p->out.length;
    enter(p);
    jump(p, p->origin + key / 8);
    if (production == TYPE)
        symd_v0_type(p);
    else if (production == TYPE_PATH || production == VALUE_PATH)
        symd_v0_path(p, production);
    else
        symd_v0_const(p, production);
    jump(p, resume);
    leave(p);
    remember_expansion(p, key, start);
}

/* <symbol-name> = _R <path> [<instantiating-crate>] [<vendor-specific-suffix>] */
bool symd_rust_v0(struct cursor *in, unsigned flags, struct output *out)
{
    struct expansion expansions[1 << EXPANSION_BITS];
    struct v0 p = {
        .in = *in,
        .out = *out,
        .origin = in->at,
        .with_hash = (flags & SYMD_DEMANGLE_HASH) && !(flags & SYMD_DEMANGLE_SHORT),
        .is_short = flags & SYMD_DEMANGLE_SHORT,
        .limit = BASE_LIMIT + LIMIT_PER_BYTE * cursor_left(in),
        .last_jump = in->at,
        .expansions = expansions,
    };
    symd_v0_path(&p, VALUE_PATH);
    if (is_upper(peek(&p.in))) {
        size_t mark = begin_hidden(&p);
        symd_v0_path(&p, TYPE_PATH);
        end_hidden(&p, mark);
    }
    in->at = p.in.at;
    out->length = p.out.length;
    return !p.in.overrun && p.out.length <= p.limit;
}
