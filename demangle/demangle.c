/* The entry point: tells the manglings apart, and deals with what surrounds a name. */
#include "demangle/itanium/itanium.h"
#include "demangle/rust/rust.h"
#include "demangle/rust/scan.h"
#include "demangle/suffix.h"
#include "symd/base/bytewise.h"

#include <symd/demangle.h>

static ALWAYS_INLINE bool has_prefix(struct bytes text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static bool is_ascii(struct bytes text)
{
    byte_lanes seen = {0};
    if (text.size < LANE_COUNT) {
        memcpy(&seen, text.data, text.size);
    } else {
        seen = lanes_load(text.data + text.size - LANE_COUNT);
        for (size_t at = 0; at + LANE_COUNT < text.size; at += LANE_COUNT)
            seen |= lanes_load(text.data + at);
    }
    return lanes_first(lanes_between(seen, 0x80, 0xff)) == LANE_COUNT;
}

static struct bytes rest_of(struct cursor in)
{
    return cursor_bytes(&in, cursor_left(&in));
}

static bool print_v0(struct bytes symbol, unsigned flags, struct output *out)
{
    struct cursor in = cursor_at(symbol, strlen("_R"), false);
    if (!symd_rust_v0(&in, flags, out) || !symd_is_suffix(rest_of(in)) || !is_ascii(symbol))
        return false;
    symd_print_rust_suffix(rest_of(in), flags, out);
    return true;
}

static bool print_itanium(struct bytes symbol, unsigned flags, struct output *out)
{
    size_t version = length_before(symbol, '@'), needed;
    size_t room = out->capacity - min_u64(out->length, out->capacity);
    if (!symd_itanium_demangle((const char *)symbol.data, version, flags,
                               room ? out->data + out->length : NULL, room, &needed))
        return false;
    out->length += needed;
    if (version < symbol.size)
        symd_output_bytes(out, symbol.data + version, symbol.size - version);
    return true;
}

/* Most legacy names end in their hash, and need only one pass. */
static bool print_usual_legacy(struct cursor in, unsigned flags, struct output *out)
{
    struct legacy_path path;
    size_t start = out->length;
    bool is_printed = !(flags & SYMD_DEMANGLE_SHORT) &&
                      symd_rust_legacy_guess(rest_of(in), &path) && is_ascii(rest_of(in)) &&
                      symd_rust_legacy_print(&path, flags, out);
    if (!is_printed)
        out->length = start;
    return is_printed;
}

static enum symd_mangling print_symbol(struct bytes symbol, unsigned flags, struct output *out)
{
    if (has_prefix(symbol, "_R"))
        return print_v0(symbol, flags, out) ? SYMD_MANGLING_RUST_V0 : SYMD_MANGLING_NONE;

    struct legacy_path path;
    struct cursor in = cursor_at(symbol, strlen("_ZN"), false);
    if (has_prefix(symbol, "_ZN") && print_usual_legacy(in, flags, out))
        return SYMD_MANGLING_RUST_LEGACY;
    bool may_be_legacy = has_prefix(symbol, "_ZN") && symd_rust_legacy_parse(&in, &path) &&
                         symd_is_suffix(rest_of(in)) && is_ascii(symbol);
    if (!(may_be_legacy && symd_rust_legacy_is_certain(&path)) && print_itanium(symbol, flags, out))
        return SYMD_MANGLING_ITANIUM;
    if (!may_be_legacy || !symd_rust_legacy_print(&path, flags, out))
        return SYMD_MANGLING_NONE;
    symd_print_rust_suffix(rest_of(in), flags, out);
    return SYMD_MANGLING_RUST_LEGACY;
}

__attribute__((visibility("default"))) size_t symd_demangle(const char *symbol, size_t length,
                                                            unsigned flags, char *out,
                                                            size_t capacity,
                                                            enum symd_mangling *mangling)
{
    char no_room;
    char *buffer = capacity ? out : &no_room;
    struct output output = {buffer, capacity ? capacity - 1 : 0, 0};
    struct bytes whole = {(const uint8_t *)(length ? symbol : ""), length}, name = whole;

    /* Mach-O adds an underscore. PowerPC marks entry points with a dot, which tools keep. */
    bool has_dot = has_prefix(name, "._");
    if (has_dot || has_prefix(name, "__Z") || has_prefix(name, "__R"))
        name = (struct bytes){name.data + 1, name.size - 1};
    if (has_dot && !(flags & SYMD_DEMANGLE_SHORT))
        put_char(&output, '.');

    enum symd_mangling found = SYMD_MANGLING_NONE;
    if (length <= SYMD_DEMANGLE_MAX_LENGTH)
        found = print_symbol(name, flags, &output);
    if (found == SYMD_MANGLING_NONE) {
        output.length = 0;
        if ((flags & SYMD_DEMANGLE_SHORT) && !has_prefix(name, "_R") && !has_prefix(name, "_Z"))
            symd_print_without_clones(whole, &output);
        else
            symd_output_bytes(&output, whole.data, whole.size);
    }

    buffer[min_u64(output.length, output.capacity)] = '\0';
    if (mangling)
        *mangling = found;
    return output.length;
}
