#include "symd/core/spelling.h"

#include "symd/decoder/frames.h"

/* The length of a DWARF name without its generic arguments. */
static size_t stem_length(const char *source_name)
{
    bool brackets_are_name = starts_with(source_name, "operator") || source_name[0] == '<';
    return brackets_are_name ? strlen(source_name) : strcspn(source_name, "<");
}

static size_t put(char *out, size_t at, const char *text, size_t length)
{
    memcpy(out + at, text, length);
    out[at + length] = '\0';
    return at + length;
}

/* Where the name's last part starts, if that is "{{closure}}" or "{closure#0}"; else its length. */
static size_t start_of_closure(const char *name, size_t length)
{
    const char *colon = memrchr(name, ':', length);
    const char *last = colon ? colon + 1 : name;
    bool is_closure =
        *last == '{' && name[length - 1] == '}' && starts_with(last + strspn(last, "{"), "closure");
    return is_closure ? (size_t)(last - name) : length;
}

size_t spell_function(const char *linkage_name, const char *source_name, unsigned flags, char *out,
                      size_t capacity)
{
    bool is_short = flags & SYMD_DEMANGLE_SHORT;
    if (!source_name_matters(linkage_name, source_name))
        source_name = "";
    size_t source_length = strlen(source_name);
    size_t stem = stem_length(source_name);
    if (!linkage_name)
        return source_length < capacity ? put(out, 0, source_name, is_short ? stem : source_length)
                                        : source_length;

    enum symd_mangling mangling;
    size_t length =
        symd_demangle(linkage_name, strlen(linkage_name), flags, out, capacity, &mangling);
    if (length + source_length >= capacity)
        return length + source_length;
    if (mangling != SYMD_MANGLING_RUST_LEGACY && mangling != SYMD_MANGLING_RUST_V0)
        return length;

    size_t closure = start_of_closure(out, length);
    if (closure < length && is_async_body(source_name))
        length = put(out, closure, source_name, stem);
    /* Only a few legacy names, such as drop_in_place's, have their arguments already. */
    if (mangling == SYMD_MANGLING_RUST_LEGACY && !is_short && length && out[length - 1] != '>')
        length = put(out, length, source_name + stem, source_length - stem);
    return length;
}
