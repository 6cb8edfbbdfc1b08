/*
 * The short form of a legacy name. Its components are Rust source text, so they are parsed as
 * such, and spelled as the short form of v0 spells the same function:
 *
 *   Vec<T,A>::push                         Vec::push
 *   <Vec<T> as Drop>::drop                 Vec::drop
 *   module::<impl Clone for Thing>::clone  Thing::clone
 *   main::{{closure}}                      main::{closure}
 */
#include "demangle/rust/legacy_short.h"

#include "demangle/rust/legacy_component.h"
#include "symd/base/bytewise.h"

/* An open <Type as Trait> or <impl Trait for Type>. */
struct qualifier {
    uint32_t start : 31; /* of its type in the output */
    uint32_t is_impl : 1;
};

struct shortener {
    struct cursor text; /* the current component */
    struct output *out;
    size_t path_start;  /* where in the output the path being printed began */
    size_t bound_start; /* where the last " + Bound" began, or 0 */
    size_t depth;
    struct qualifier *open; /* on a stack of our own, as the thread's may be small */
};

/* Tokens are code points, or one of these. */
enum {
    TOKEN_END = 0x110000,
    TOKEN_SEPARATOR, /* :: */
    TOKEN_ARROW,     /* ->, whose > closes nothing */
};

static ALWAYS_INLINE bool eat_text(struct cursor *text, const char *expected)
{
    size_t length = strlen(expected);
    return cursor_left(text) >= length && memcmp(text->at, expected, length) == 0 &&
           cursor_skip(text, length);
}

static uint32_t next_token(struct cursor *text)
{
    if (!cursor_left(text))
        return TOKEN_END;
    if (eat_text(text, ".."))
        return TOKEN_SEPARATOR;
    if (eat_text(text, ".$GT$"))
        return TOKEN_ARROW;
    uint32_t escaped = *text->at == '$' ? read_escape(text) : 0;
    return escaped ? escaped : cursor_u8(text);
}

/* The bytes before the next that may start an escape, a separator or an arrow. */
static struct bytes next_word(struct cursor *text)
{
    const uint8_t *at = text->at;
    for (size_t plain = LANE_COUNT; plain == LANE_COUNT && text->end - at >= LANE_COUNT;) {
        byte_lanes piece = lanes_load(at);
        plain = lanes_first(lanes_equal(piece, '$') | lanes_equal(piece, '.'));
        at += plain;
    }
    while (at < text->end && *at != '$' && *at != '.')
        at++;
    return cursor_bytes(text, (size_t)(at - text->at));
}

/* Skips past the > that closes an angle bracket. */
static void skip_bracketed(struct cursor *text)
{
    for (size_t open = 1; open && cursor_left(text);) {
        next_word(text);
        uint32_t token = next_token(text);
        if (token == '<')
            open++;
        else if (token == '>')
            open--;
    }
}

/* Skips the type in `dyn Trait+Item = Type`, up to what follows it. */
static void skip_binding(struct cursor *text)
{
    for (size_t open = 0;;) {
        struct cursor rest = *text;
        if (!open && eat_text(&rest, "$u20$as$u20$"))
            return;
        uint32_t token = next_token(&rest);
        bool closes = token == '>' || token == ')' || token == ']';
        if (token == TOKEN_END || (!open && (closes || token == '+' || token == ',')))
            return;
        if (token == '<' || token == '(' || token == '[')
            open++;
        else if (closes)
            open--;
        *text = rest;
    }
}

/* After a `{`: {{closure}} and the like, and {{vtable.shim}}, which follows its function. */
static void print_braced(struct shortener *s)
{
    if (!eat_text(&s->text, "$u7b$")) {
        put_char(s->out, '{');
        return;
    }
    struct bytes kind = next_word(&s->text);
    put(s->out, eat_text(&s->text, ".shim") ? "::{shim:" : "{");
    symd_output_bytes(s->out, kind.data, kind.size);
    eat_text(&s->text, "$u7d$");
}

static bool open_qualifier(struct shortener *s)
{
    /* The module that an impl stands in says less than its type does. */
    bool is_impl = eat_text(&s->text, "impl$u20$");
    if (is_impl)
        s->out->length = s->path_start;
    if (s->depth == RUST_MAX_DEPTH)
        return false;
    s->path_start = s->out->length;
    s->bound_start = 0;
    s->open[s->depth++] = (struct qualifier){s->path_start & INT32_MAX, is_impl};
    return true;
}

static void close_qualifier(struct shortener *s)
{
    s->path_start = s->open[--s->depth].start;
    s->bound_start = 0;
}

/* After a space: " as ", " for " and " = ", each of which drops something. */
static bool apply_keyword(struct shortener *s)
{
    const struct qualifier *innermost = s->depth ? &s->open[s->depth - 1] : NULL;
    if (innermost && !innermost->is_impl && eat_text(&s->text, "as$u20$")) {
        skip_bracketed(&s->text);
        close_qualifier(s);
        return true;
    }
    if (innermost && innermost->is_impl && eat_text(&s->text, "for$u20$")) {
        s->out->length = innermost->start;
    } else if (s->bound_start && eat_text(&s->text, "$u3d$$u20$")) {
        s->out->length = s->bound_start;
        skip_binding(&s->text);
    } else {
        return false;
    }
    s->path_start = s->out->length;
    s->bound_start = 0;
    return true;
}

/* Legacy names leave out the spaces that v0 names have in (A, B) and dyn A + B. */
static void print_list_separator(struct shortener *s, uint32_t token)
{
    s->bound_start = token == '+' ? s->out->length : 0;
    eat_text(&s->text, "$u20$");
    put(s->out, token == '+' ? " + " : eat_text(&s->text, "$RP$") ? ",)" : ", ");
    s->path_start = s->out->length;
}

static bool print_component(struct shortener *s)
{
    for (bool after_name = false;;) {
        struct bytes word = next_word(&s->text);
        put_slice(s->out, word, s->text.end);
        uint32_t token = next_token(&s->text);
        if (token == TOKEN_END)
            return true;
        if (token == '<' && (after_name || word.size)) {
            skip_bracketed(&s->text);
        } else if (token == '<') {
            if (!open_qualifier(s))
                return false;
        } else if (token == '>' && s->depth) {
            close_qualifier(s);
        } else if (token == TOKEN_SEPARATOR || token == TOKEN_ARROW) {
            put(s->out, token == TOKEN_ARROW ? "->" : "::");
        } else if (token == '{') {
            print_braced(s);
        } else if (token == ',' || token == '+') {
            print_list_separator(s, token);
        } else if (token != ' ' || !apply_keyword(s)) {
            symd_output_utf8(s->out, token);
            if (token < 0x80 && token != '}')
                s->path_start = s->out->length;
        }
        after_name = token == '}' || (token >= 0x80 && token < TOKEN_END);
    }
}

bool symd_rust_legacy_print_short(struct bytes components, struct output *out)
{
    struct qualifier open[RUST_MAX_DEPTH];
    struct shortener s = {.out = out, .path_start = out->length, .open = open};
    for (struct cursor rest = cursor_at(components, 0, false);;) {
        s.text = legacy_component(&rest);
        if (!print_component(&s))
            return false;
        if (!cursor_left(&rest))
            return true;
        put(out, "::");
    }
}
