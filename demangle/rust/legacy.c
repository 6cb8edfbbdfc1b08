#include "demangle/rust/legacy_component.h"
#include "demangle/rust/legacy_short.h"
#include "symd/base/bytewise.h"

enum {
    HASH_DIGITS = 16
};

static bool is_hash(struct bytes component)
{
    if (component.size != 1 + HASH_DIGITS || component.data[0] != 'h')
        return false;
    byte_lanes digits = lanes_load(component.data + 1);
    byte_lanes is_hex = lanes_between(digits, '0', '9') | lanes_between(digits | 0x20, 'a', 'f');
    return lanes_first(~is_hex) == LANE_COUNT;
}

bool symd_rust_legacy_parse(struct cursor *in, struct legacy_path *path)
{
    struct cursor rest = *in;
    const uint8_t *first = rest.at, *last;
    struct bytes component;
    do {
        last = rest.at;
        component = cursor_bytes(&rest, read_length(&rest));
    } while (is_digit(peek(&rest)));
    *path = (struct legacy_path){.components = {first, (size_t)(rest.at - first)}};
    if (!eat(&rest, 'E'))
        return false;
    if (last != first && is_hash(component))
        *path = (struct legacy_path){{first, (size_t)(last - first)}, component};
    *in = rest;
    return true;
}

bool symd_rust_legacy_guess(struct bytes text, struct legacy_path *path)
{
    const size_t tail_size = strlen("17h") + HASH_DIGITS + strlen("E");
    if (text.size <= tail_size)
        return false;
    const uint8_t *tail = text.data + text.size - tail_size;
    *path = (struct legacy_path){{text.data, text.size - tail_size}, {tail + 2, 1 + HASH_DIGITS}};
    /* A zero before it may belong to its length. */
    return tail[-1] != '0' && tail[0] == '1' && tail[1] == '7' && is_hash(path->hash) &&
           tail[tail_size - 1] == 'E';
}

bool symd_rust_legacy_is_certain(const struct legacy_path *path)
{
    if (path->hash.size)
        return true;
    struct cursor text = cursor_at(path->components, 0, false);
    for (; cursor_left(&text); text.at++)
        if (*text.at == '$' && read_escape(&text))
            return true;
    return false;
}

/* Copies text up to the next `$` or `.`, or a part of that. True if it got there. */
static ALWAYS_INLINE bool copy_plain(struct cursor *text, const uint8_t *readable_end,
                                     struct output *out)
{
    if (unlikely(readable_end - text->at < LANE_COUNT ||
                 out->length + LANE_COUNT > out->capacity)) {
        bool is_special = *text->at == '$' || *text->at == '.';
        if (!is_special)
            put_char(out, (char)*text->at++);
        return is_special;
    }
    byte_lanes piece = lanes_load(text->at);
    size_t plain = lanes_first(lanes_equal(piece, '$') | lanes_equal(piece, '.'));
    size_t most = min_u64(LANE_COUNT, cursor_left(text));
    memcpy(out->data + out->length, &piece, sizeof piece);
    if (plain >= most) { /* a branch, so that the next load need not wait for the search */
        out->length += most;
        text->at += most;
        return false;
    }
    out->length += plain;
    text->at += plain;
    return true;
}

static void print_component(struct cursor text, const uint8_t *readable_end, struct output *out)
{
    while (cursor_left(&text)) {
        if (!copy_plain(&text, readable_end, out))
            continue;
        if (eat(&text, '.')) {
            if (eat(&text, '.'))
                put(out, "::");
            else
                put_char(out, '.');
            continue;
        }
        uint32_t escaped = read_escape(&text);
        if (!escaped) { /* as in rustc-demangle, the rest stays as it is */
            symd_output_bytes(out, text.at, cursor_left(&text));
            return;
        }
        if (escaped < 0x80)
            put_char(out, (char)escaped);
        else
            symd_output_utf8(out, escaped);
    }
}

bool symd_rust_legacy_print(const struct legacy_path *path, unsigned flags, struct output *out)
{
    if (flags & SYMD_DEMANGLE_SHORT)
        return symd_rust_legacy_print_short(path->components, out);

    struct cursor components = cursor_at(path->components, 0, false);
    const uint8_t *readable_end = components.end + path->hash.size;
    for (;;) {
        print_component(legacy_component(&components), readable_end, out);
        if (!cursor_left(&components))
            break;
        put(out, "::");
    }
    if ((flags & SYMD_DEMANGLE_HASH) && path->hash.size) {
        put(out, "::");
        symd_output_bytes(out, path->hash.data, path->hash.size);
    }
    return !components.overrun;
}
