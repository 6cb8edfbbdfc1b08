/* The entry point: tells the manglings apart, and deals with what surrounds a name. */
#include <symd/demangle.h>

#include "demangle/itanium/itanium.h"
#include "demangle/rust/rust.h"
#include "demangle/rust/scan.h"
#include "demangle/suffix.h"

static ALWAYS_INLINE bool has_prefix(struct bytes text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static bool is_ascii(struct bytes text)
{
    uint64_t seen = 0, word;
    if (text.size < sizeof word) {
        memcpy(&seen, text.data, text.size);
    } else {
        for (size_t at = 0; at + sizeof word < text.size; at += sizeof word) {
            memcpy(&word, text.data + at, sizeof word);
            seen |= word;
        }
        memcpy(&word, text.data + text.size - sizeof word, sizeof word);
        seen |= word;
    }
    return !(seen & 0x8080808080808080);
}

static struct bytes rest_of(struct cursor *in)
{
    return cursor_bytes(in, cursor_left(in));
}

static bool print_v0(struct bytes symbol, unsigned flags, struct output *out)
{
    struct cursor in = cursor_at(symbol, strlen("_R"), false);
    return symd_rust_v0(&in, flags, out) && is_ascii(symbol) &&
           symd_print_rust_suffix(rest_of(&in), flags, out);
}

static bool print_legacy(const struct legacy_path *path, struct bytes suffix, unsigned flags,
                         struct output *out)
{
    return symd_rust_legacy_print(path, flags, out) && symd_print_rust_suffix(suffix, flags, out);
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

static enum symd_mangling print_symbol(struct bytes symbol, unsigned flags, struct output *out)
{
    if (has_prefix(symbol, "_R"))
        return print_v0(symbol, flags, out) ? SYMD_MANGLING_RUST_V0 : SYMD_MANGLING_NONE;

    size_t start = out->length;
    struct legacy_path path;
    struct cursor in = cursor_at(symbol, strlen("_ZN"), false);
    bool may_be_legacy =
        has_prefix(symbol, "_ZN") && symd_rust_legacy_parse(&in, &path) && is_ascii(symbol);
    struct bytes suffix = rest_of(&in);
    if (may_be_legacy && symd_rust_legacy_is_certain(&path) &&
        print_legacy(&path, suffix, flags, out))
        return SYMD_MANGLING_RUST_LEGACY;

    out->length = start;
    if (print_itanium(symbol, flags, out))
        return SYMD_MANGLING_ITANIUM;
    if (may_be_legacy && print_legacy(&path, suffix, flags, out))
        return SYMD_MANGLING_RUST_LEGACY;
    return SYMD_MANGLING_NONE;
}

__attribute__((visibility("default"))) size_t symd_demangle(const char *symbol, size_t length,
                                                            unsigned flags, char *out,
                                                            size_t capacity,
                                                            enum symd_mangling *mangling)
{
    struct output output = {out, capacity ? capacity - 1 : 0, 0};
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

    if (capacity)
        out[min_u64(output.length, output.capacity)] = '\0';
    if (mangling)
        *mangling = found;
    return output.length;
}
