#include "symd/core/spelling.h"

#include "symd/decoder/frames.h"

/* The length of the first part of a DWARF name, without its generic arguments. */
static size_t stem_length(const char *source_name)
{
    bool brackets_are_name = starts_with(source_name, "operator") || source_name[0] == '<';
    size_t length = strcspn(source_name, brackets_are_name ? SCOPE_MARK : "<" SCOPE_MARK);
    /* A generic lambda's, as in operator()<int>. */
    return starts_with(source_name, "operator()<") ? strlen("operator()") : length;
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

/* Each appends what fits of one part, and returns the length with all of it. */
static size_t append(char *out, size_t capacity, size_t at, const char *text, size_t length)
{
    return at + length < capacity ? put(out, at, text, length) : at + length;
}

static size_t append_demangled(char *out, size_t capacity, size_t at, const char *symbol,
                               size_t length, unsigned flags)
{
    size_t room = at < capacity ? capacity - at : 0;
    return at + symd_demangle(symbol, length, flags, room ? out + at : NULL, room, NULL);
}

static size_t spell_with_scopes(const char *part, unsigned flags, char *out, size_t capacity)
{
    for (size_t at = 0;; part++) {
        size_t length = strcspn(part, SCOPE_MARK);
        if (part[length] && (starts_with(part, "_Z") || starts_with(part, "_R")))
            at = append_demangled(out, capacity, at, part, length, flags);
        else
            at = append(out, capacity, at, part,
                        flags & SYMD_DEMANGLE_SHORT ? stem_length(part) : length);
        part += length;
        if (!*part)
            return at;
        at = append(out, capacity, at, "::", 2);
    }
}

size_t spell_function(const char *linkage_name, const char *source_name, unsigned flags, char *out,
                      size_t capacity)
{
    if (!linkage_name)
        return spell_with_scopes(source_name ? source_name : "", flags, out, capacity);
    bool is_short = flags & SYMD_DEMANGLE_SHORT;
    if (!source_name_matters(linkage_name, source_name))
        source_name = "";
    size_t source_length = strlen(source_name);
    size_t stem = stem_length(source_name);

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
