/*
 * The short form of a legacy name. Its components are Rust source text, so they are parsed as
 * such, and spelled as the short form of v0 spells the same function:
 *
 *   Vec<T,A>::push                         Vec::push
 *   <Vec<T> as Drop>::drop                 Vec::drop
 *   module::<impl Clone for Thing>::clone  Thing::clone
 *   main::{{closure}}                      main::{closure}
 */
#include "demangle/rust/legacy.h"

#include <base/bytewise.h>

struct shortener {
    struct cursor text; /* the current component */
    struct output *out;
    unsigned depth;
};

/* Where the text being read stands, which decides what ends it. */
enum context {
    IN_COMPONENT,
    IN_QUALIFIER, /* <Type as Trait> */
    IN_IMPL,      /* <impl Trait for Type> */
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
    uint32_t escaped = *text->at == '$' ? symd_rust_legacy_escape(text) : 0;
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

/* `path_start` is where in the output the path began that the text continues. */
static bool print_text(struct shortener *s, enum context context, size_t path_start)
{
    struct cursor *text = &s->text;
    struct output *out = s->out;
    const size_t start = out->length;
    size_t bound_start = start; /* of the last " + Bound" */
    bool after_name = false;
    for (;;) {
        struct bytes word = next_word(text);
        put_slice(out, word, text->end);
        after_name |= word.size > 0;

        uint32_t token = next_token(text);
        if (token == TOKEN_END || (token == '>' && context != IN_COMPONENT))
            return true;
        if (token == '<' && after_name) {
            skip_bracketed(text);
        } else if (token == '<') {
            /* The module that an impl stands in says less than its type does. */
            bool is_impl = eat_text(text, "impl$u20$");
            if (is_impl)
                out->length = path_start;
            if (++s->depth > RUST_MAX_DEPTH ||
                !print_text(s, is_impl ? IN_IMPL : IN_QUALIFIER, out->length))
                return false;
            s->depth--;
        } else if (token == ' ' && context == IN_QUALIFIER && eat_text(text, "as$u20$")) {
            skip_bracketed(text);
            return true;
        } else if (token == ' ' && context == IN_IMPL && eat_text(text, "for$u20$")) {
            out->length = path_start = bound_start = start;
        } else if (token == ' ' && bound_start > start && eat_text(text, "$u3d$$u20$")) {
            out->length = path_start = bound_start;
            skip_binding(text);
        } else if (token == TOKEN_SEPARATOR) {
            put(out, "::");
        } else if (token == TOKEN_ARROW) {
            put(out, "->");
        } else if (token == '{') {
            print_braced(s);
        } else if (token == ',' || token == '+') {
            bound_start = token == '+' ? out->length : start;
            put(out, token == '+' ? " + " : ", ");
            eat_text(text, "$u20$");
            path_start = out->length;
        } else {
            symd_output_utf8(out, token);
            if (token < 0x80 && token != '}')
                path_start = out->length;
        }
        bound_start = min_u64(bound_start, out->length);
        after_name = token == '}' || token == '{' || (token >= 0x80 && token < TOKEN_END);
    }
}

bool symd_rust_legacy_print_short(struct bytes components, struct output *out)
{
    struct shortener s = {.out = out};
    struct cursor rest = cursor_at(components, 0, false);
    size_t start = out->length;
    for (;;) {
        s.text = legacy_component(&rest);
        if (!print_text(&s, IN_COMPONENT, start))
            return false;
        if (!cursor_left(&rest))
            return true;
        put(out, "::");
    }
}
