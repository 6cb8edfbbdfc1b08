#include "symd/view/name_text.h"
#include "symd/base/affix.h"

const char *name_closing_bracket(const char *open)
{
    char closing = *open == '<' ? '>' : ')';
    size_t depth = 0;
    for (const char *at = open; *at; at++) {
        depth += *at == *open;
        if (*at == closing && !(closing == '>' && at[-1] == '-') && --depth == 0)
            return at;
    }
    return NULL;
}

static bool opens_arguments(const char *name, const char *at)
{
    if ((*at != '<' && *at != '(') || at == name || ends_with(name, at, "operator"))
        return false;
    if (*at == '<' && ends_with(name, at, "::"))
        return !starts_with(at, "<impl ");
    return is_name_char(at[-1]) || at[-1] == '}' || (*at == '(' && strchr(">)", at[-1]));
}

void name_drop_arguments(struct text *out, const char *name)
{
    const char *kept = name;
    for (const char *at = name; (at = strpbrk(at, "<(")); at++) {
        if (!opens_arguments(name, at))
            continue;
        const char *end = name_closing_bracket(at);
        if (!end)
            break;
        text_append(out, kept, (size_t)(at - kept) - (ends_with(kept, at, "::") ? 2 : 0));
        kept = end + 1;
        at = end;
    }
    text_string(out, kept);
}

const char *name_own_part(const char *name)
{
    const char *own = name;
    size_t depth = 0;
    for (const char *at = name; (at = strpbrk(at, "<([{>)]}:")); at++) {
        if (own <= at && starts_with(own, "operator"))
            break;
        if (*at == '<' || *at == '(' || *at == '[' || *at == '{')
            depth++;
        else if (*at != ':' && depth && at[-1] != '-')
            depth--;
        else if (!depth && at[0] == ':' && at[1] == ':' && at[2] && at[2] != '{' && at[2] != '<')
            own = at + 2;
    }
    /* Go and Java have folders for modules. */
    const char *slash = own == name && !strpbrk(name, " <") ? strrchr(name, '/') : NULL;
    return slash && slash[1] ? slash + 1 : own;
}

/*
 * Turns the <Type as Trait>:: that `out` has from `start` on into Type::, or into Trait:: if the
 * type is a bare parameter. Returns how many characters that saved.
 */
static size_t drop_half_of_owner(struct text *out, size_t start)
{
    char *open = text_terminated(out) ? out->data + start : NULL;
    const char *close = open && *open == '<' ? name_closing_bracket(open) : NULL;
    const char *as = close ? memmem(open, (size_t)(close - open), " as ", strlen(" as ")) : NULL;
    if (!as || strcmp(close, ">::") != 0)
        return 0;
    bool is_parameter = as == open + 2;
    const char *kept = is_parameter ? as + strlen(" as ") : open + 1;
    size_t length = (size_t)((is_parameter ? close : as) - kept);
    size_t saved = utf8_count(open, (size_t)(close + 1 - open)) - utf8_count(kept, length);
    memmove(open, kept, length);
    out->length = start + length;
    text_string(out, "::");
    return saved;
}

size_t name_fit(struct text *out, const char *name, size_t width)
{
    size_t length = utf8_count(name, strlen(name));
    if (length <= width) {
        text_string(out, name);
        return length;
    }
    AUTO_TEXT struct text plain = {0};
    name_drop_arguments(&plain, name);
    const char *at = text_terminated(&plain) ?: name, *own = name_own_part(at);
    size_t start = out->length;
    for (length = utf8_count(at, strlen(at)); length > width && at < own;) {
        const char *end = at;
        while (is_name_char(*end))
            end++;
        if (end > at && starts_with(end, "::") && (end + 2 == own || end[2] != '{')) {
            length -= utf8_count(at, (size_t)(end - at)) + 2;
            at = end + 2;
        } else {
            end += end == at;
            text_append(out, at, (size_t)(end - at));
            at = end;
        }
    }
    if (length > width)
        length -= drop_half_of_owner(out, start);
    if (length > width) {
        out->length = start;
        at = own;
        length = utf8_count(at, strlen(at));
    }
    text_string(out, at);
    return length;
}

struct name_span name_in_c_library(const char *name, bool is_known)
{
    /* Functions with a version for each processor, and what those versions are called. */
    static const char *const tuned[] = {"mem", "str", "stp", "wcs", "wmem", "rawmem", NULL};
    static const char *const processors[] = {
        "_sse",   "_ssse",  "_avx",  "_evex", "_erms",    "_generic", "_simd",   "_asimd",
        "_sve",   "_a64fx", "_mops", "_emag", "_thunder", "_neon",    "_falkor", "_zva",
        "_power", "_ppc",   "_z13",  "_ia32", "_nosimd",  NULL};
    /* These have no other name. */
    static const char *const reserved[] = {"__libc_start", "__libc_csu", "__libc_init", "__cxa_",
                                           "__tls_",       "__errno_",   "__stack_",    NULL};
    const char *start = name + (starts_with(name, "__GI_") ? strlen("__GI_") : 0);
    if (starts_with(start, "__") && !starts_with_any(start, reserved)) {
        const char *bare = start + strspn(start, "_");
        const char *version = starts_with_any(bare, tuned) ? strchr(bare, '_') : NULL;
        if (version && starts_with_any(version, processors))
            return (struct name_span){bare, (size_t)(version - bare)};
        if (starts_with(bare, "libc_") && bare[strlen("libc_")])
            start = bare + strlen("libc_");
        else if (*bare && (is_known || start > name))
            start = bare;
    }
    const char *version = strstr(start, "@GLIBC_");
    size_t length = version ? strcspn(start, "@") : strlen(start);
    return length ? (struct name_span){start, length} : (struct name_span){name, strlen(name)};
}

const char *name_twin(struct name_span name)
{
    static const char *const twins[] = {"memcpy", "memmove"};
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        if (name.length == strlen(twins[i]) && memcmp(name.start, twins[i], name.length) == 0)
            return twins[1 - i];
    return NULL;
}
