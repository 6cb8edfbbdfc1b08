/* v0 types and lifetimes. Short names have no lifetimes, as legacy names have none. */
#include "demangle/rust/v0.h"

const char *symd_v0_basic_type(uint8_t tag)
{
    static const char *const names['z' + 1] = {
        ['a'] = "i8",  ['b'] = "bool", ['c'] = "char",  ['d'] = "f64",   ['e'] = "str",
        ['f'] = "f32", ['h'] = "u8",   ['i'] = "isize", ['j'] = "usize", ['l'] = "i32",
        ['m'] = "u32", ['n'] = "i128", ['o'] = "u128",  ['p'] = "_",     ['s'] = "i16",
        ['t'] = "u16", ['u'] = "()",   ['v'] = "...",   ['x'] = "i64",   ['y'] = "u64",
        ['z'] = "!",
    };
    return tag < COUNT_OF(names) ? names[tag] : NULL;
}

/* `index` counts back from the innermost bound lifetime; 0 is an erased one. */
NEVER_INLINE void symd_v0_lifetime(struct v0 *p, uint64_t index)
{
    if (p->hidden)
        return;
    uint64_t rank = p->bound_lifetimes - index;
    put_char(&p->out, '\'');
    if (index > p->bound_lifetimes) {
        reject(p);
    } else if (index == 0) {
        put_char(&p->out, '_');
    } else if (rank < 26) {
        put_char(&p->out, (char)('a' + rank));
    } else {
        put_char(&p->out, '_');
        symd_output_number(&p->out, rank, 10);
    }
}

/* After an L: the lifetime between two texts, or nothing if it is erased. */
static NEVER_INLINE void print_named_lifetime(struct v0 *p, const char *before, const char *after)
{
    uint64_t index = symd_v0_number(p);
    if (index == 0 || p->is_short)
        return;
    put(&p->out, before);
    symd_v0_lifetime(p, index);
    put(&p->out, after);
}

/* [G <base-62-number>]. The caller restores `bound_lifetimes` where their scope ends. */
static NEVER_INLINE void print_binder(struct v0 *p)
{
    uint64_t count = optional_number(p, 'G');
    if (count == 0 || p->hidden || p->is_short)
        return;
    if (count > p->limit / strlen("'a, ") || p->out.length > p->limit) {
        reject(p);
        return;
    }
    put(&p->out, "for<");
    while (count--) {
        p->bound_lifetimes++;
        symd_v0_lifetime(p, 1);
        put(&p->out, count ? ", " : "> ");
    }
}

/* <abi> = C | <undisambiguated-identifier>, in which `_` stands for `-`. */
static NEVER_INLINE void print_abi(struct v0 *p)
{
    put(&p->out, "extern \"");
    if (eat(&p->in, 'C')) {
        put_char(&p->out, 'C');
    } else {
        if (peek(&p->in) == 'u' || peek(&p->in) == '0')
            reject(p);
        size_t at = p->out.length;
        symd_v0_identifier(p, "");
        for (; at < min_u64(p->out.length, p->out.capacity); at++)
            if (p->out.data[at] == '_')
                p->out.data[at] = '-';
    }
    put(&p->out, "\" ");
}

/* F [<binder>] [U] [K <abi>] {<type>} E <type> */
static ALWAYS_INLINE void print_function(struct v0 *p)
{
    uint32_t outer_lifetimes = p->bound_lifetimes;
    print_binder(p);
    if (eat(&p->in, 'U'))
        put(&p->out, "unsafe ");
    if (eat(&p->in, 'K'))
        print_abi(p);
    put(&p->out, "fn(");
    for (size_t i = 0; next_item(p, i, ", "); i++)
        symd_v0_type(p);
    put_char(&p->out, ')');
    if (!eat(&p->in, 'u')) {
        put(&p->out, " -> ");
        symd_v0_type(p);
    }
    p->bound_lifetimes = outer_lifetimes;
}

/* <path> {p <undisambiguated-identifier> <term>}: the bindings join the trait's arguments. */
static ALWAYS_INLINE void print_dyn_trait(struct v0 *p)
{
    symd_v0_path(p, TYPE_PATH);
    if (!eat(&p->in, 'p'))
        return;
    size_t mark = p->is_short ? begin_hidden(p) : 0;
    if (p->ends_in_arguments) {
        p->out.length -= strlen(">");
        put(&p->out, ", ");
    } else {
        put_char(&p->out, '<');
    }
    for (;;) {
        symd_v0_identifier(p, "");
        put(&p->out, " = ");
        print_term(p);
        if (!eat(&p->in, 'p'))
            break;
        put(&p->out, ", ");
    }
    put_char(&p->out, '>');
    if (p->is_short)
        end_hidden(p, mark);
}

/* D [<binder>] {<dyn-trait>} E <lifetime> */
static ALWAYS_INLINE void print_dyn(struct v0 *p)
{
    uint32_t outer_lifetimes = p->bound_lifetimes;
    put(&p->out, "dyn ");
    print_binder(p);
    for (bool any = false; next_item(p, any, " + "); any = true)
        print_dyn_trait(p);
    p->bound_lifetimes = outer_lifetimes;
    if (eat(&p->in, 'L'))
        print_named_lifetime(p, " + ", "");
    else
        reject(p);
}

/* <pattern> = R <const> <const> | O <pattern> {<pattern>} E | N */
static NEVER_INLINE void print_pattern(struct v0 *p)
{
    enter(p);
    switch (cursor_u8(&p->in)) {
    case 'R':
        symd_v0_const(p, CONST_ARGUMENT);
        put(&p->out, "..=");
        symd_v0_const(p, CONST_ARGUMENT);
        break;
    case 'O':
        do
            print_pattern(p);
        while (next_item(p, 1, " | "));
        break;
    case 'N':
    case 'u': /* what rustc writes, though rustc-demangle expects N */
        put(&p->out, "!null");
        break;
    default:
        reject(p);
    }
    leave(p);
}

static NEVER_INLINE void print_compound_type(struct v0 *p)
{
    enter(p);
    uint8_t tag = cursor_u8(&p->in);
    switch (tag) {
    case 'R':
    case 'Q':
        put_char(&p->out, '&');
        if (eat(&p->in, 'L'))
            print_named_lifetime(p, "", " ");
        if (tag == 'Q')
            put(&p->out, "mut ");
        symd_v0_type(p);
        break;
    case 'P':
    case 'O':
        put(&p->out, tag == 'P' ? "*const " : "*mut ");
        symd_v0_type(p);
        break;
    case 'A':
    case 'S':
        put_char(&p->out, '[');
        symd_v0_type(p);
        if (tag == 'A') {
            put(&p->out, "; ");
            symd_v0_const(p, CONST_VALUE);
        }
        put_char(&p->out, ']');
        break;
    case 'T': {
        size_t count = 0;
        put_char(&p->out, '(');
        for (; next_item(p, count, ", "); count++)
            symd_v0_type(p);
        if (count == 1)
            put_char(&p->out, ',');
        put_char(&p->out, ')');
        break;
    }
    case 'F':
        print_function(p);
        break;
    case 'D':
        print_dyn(p);
        break;
    case 'W':
        symd_v0_type(p);
        put(&p->out, " is ");
        print_pattern(p);
        break;
    case 'w':
        put(&p->out, "#[splat] ");
        symd_v0_type(p);
        break;
    default:
        reject(p);
    }
    leave(p);
}

/* Only chooses, and ends in a tail call, so that it takes no stack. */
void symd_v0_type(struct v0 *p)
{
    uint8_t tag = peek(&p->in);
    const char *basic = symd_v0_basic_type(tag);
    if (tag == 'N' || tag == 'I' || tag == 'C' || tag == 'M' || tag == 'X' || tag == 'Y') {
        symd_v0_path(p, TYPE_PATH);
    } else if (eat(&p->in, 'B')) {
        symd_v0_backref(p, TYPE);
    } else if (basic) {
        p->in.at++;
        while (*basic)
            put_char(&p->out, *basic++);
    } else {
        print_compound_type(p);
    }
}
