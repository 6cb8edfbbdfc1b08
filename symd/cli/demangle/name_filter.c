#include "symd/cli/demangle/name_filter.h"

#include "symd/base/ascii.h"
#include "symd/base/bytewise.h"
#include "symd/cli/common/console.h"

#include "symd/base/demangled.h"
#include <symd/demangle.h>

enum {
    ESCAPE = 0x1b,
    HASH_LENGTH = 17,      /* "h" and 16 digits */
    ATTEMPTS_PER_WORD = 4, /* keeps a word full of false starts from taking quadratic time */
};

static ALWAYS_INLINE bool is_word_byte(char c)
{
    return is_digit(c) || is_lower(c | 0x20) || c == '_' || c == '$' || c == '.';
}

static bool is_non_ascii(char c)
{
    return (uint8_t)c >= 0x80;
}

bool name_filter_may_cut_after(char byte)
{
    return !is_word_byte(byte) && !is_non_ascii(byte) && byte != ':';
}

static ALWAYS_INLINE const char *skip_word(const char *at, const char *end)
{
    for (; end - at >= LANE_COUNT; at += LANE_COUNT) {
        byte_lanes piece = lanes_load(at);
        size_t length = lanes_first(~(lanes_between(piece | 0x20, 'a', 'z') |
                                      lanes_between(piece, '0', '9') | lanes_equal(piece, '_') |
                                      lanes_equal(piece, '$') | lanes_equal(piece, '.')));
        if (length < LANE_COUNT)
            return at + length;
    }
    while (at < end && is_word_byte(*at))
        at++;
    return at;
}

/* Skips to the next word. The letter that ends a colour code (ESC [ 33 m) does not start one. */
static const char *skip_gap(const char *at, const char *end)
{
    while (at < end && !is_word_byte(*at)) {
        if (*at++ != ESCAPE || at == end || *at != '[')
            continue;
        for (at++; at < end && *at >= '0' && *at <= ';';)
            at++;
        at += at < end && (*at == 'm' || *at == 'K');
    }
    return at;
}

static bool has_prefix(const char *at, const char *end, const char *prefix)
{
    return (size_t)(end - at) >= strlen(prefix) && memcmp(at, prefix, strlen(prefix)) == 0;
}

/* Appends what symd_demangle() gives, and returns whether it knew the name. */
static bool append_name(const char *symbol, size_t length, unsigned flags, struct text *out)
{
    return text_demangled(out, symbol, length, flags) != SYMD_MANGLING_NONE;
}

/* Appends the name, or nothing if it is not one. */
static bool try_name(const char *at, const char *end, unsigned flags, struct text *out)
{
    size_t mark = out->length;
    bool is_name = append_name(at, (size_t)(end - at), flags, out);
    if (!is_name)
        out->length = mark;
    return is_name;
}

static bool starts_name(const char *at, const char *end)
{
    if (end - at < 4 || at[0] != '_')
        return false;
    at += at[1] == '_';
    return at[1] == 'R' || at[1] == 'Z' || has_prefix(at, end, "_GLOBAL_");
}

/* A full stop after a name belongs to the sentence. */
static const char *without_full_stops(const char *at, const char *end)
{
    while (end > at && end[-1] == '.')
        end--;
    return end;
}

/* One pass over a text. Bytes that stay as they are wait, so that they are copied in long runs. */
struct scan {
    const struct name_filter *filter;
    struct text *out;
    const char *copied; /* the text before this is dealt with */
    const char *end;
    const char *no_path_before; /* these two keep any byte from being searched twice */
    const char *no_wide_name_before;
};

static void copy_up_to(struct scan *scan, const char *at)
{
    if (at - scan->copied == 1)
        text_char(scan->out, *scan->copied);
    else
        text_append(scan->out, scan->copied, (size_t)(at - scan->copied));
    scan->copied = at;
}

static bool replace(struct scan *scan, const char *at, const char *end)
{
    copy_up_to(scan, at);
    if (!try_name(at, end, scan->filter->flags, scan->out))
        return false;
    scan->copied = end;
    return true;
}

/* A C++ name with UTF-8 identifiers spans several words. */
static bool replace_wide(struct scan *scan, const char *at, const char *end)
{
    if (end == scan->end || !is_non_ascii(*end) || at < scan->no_wide_name_before)
        return false;
    while (end < scan->end && (is_non_ascii(*end) || is_word_byte(*end)))
        end++;
    scan->no_wide_name_before = end;
    return replace(scan, at, without_full_stops(at, end));
}

static void replace_within_word(struct scan *scan, const char *at, const char *end)
{
    const char *name_end = without_full_stops(at, end);
    for (unsigned attempts = 0; at < name_end && attempts < ATTEMPTS_PER_WORD;) {
        if (starts_name(at, scan->end)) {
            if (replace(scan, at, name_end) || replace_wide(scan, at, end))
                return;
            attempts++;
        }
        while (at < name_end && *at != '.' && *at != '$')
            at++;
        at++;
    }
}

/* Appends a word as c++filt reads it, or nothing if it is no name. */
static bool try_whole_word(const struct name_filter *filter, const char *at, const char *end,
                           struct text *out)
{
    size_t mark = out->length;
    if (has_prefix(at, end, "."))
        text_char(out, *at++);
    else if (has_prefix(at, end, "$"))
        at++;
    at += filter->strips_underscore && has_prefix(at, end, "_");
    bool may_be_name =
        has_prefix(at, end, "_") ? !has_prefix(at, end, "__") : filter->flags & SYMD_DEMANGLE_TYPES;
    if (may_be_name && try_name(at, end, filter->flags, out))
        return true;
    out->length = mark;
    return false;
}

static bool is_hash(const char *at, const char *end)
{
    if (end - at < HASH_LENGTH || *at != 'h' || (end - at > HASH_LENGTH && at[HASH_LENGTH] != '.'))
        return false;
    for (size_t i = 1; i < HASH_LENGTH; i++)
        if (hex_digit_value(at[i]) < 0)
            return false;
    return true;
}

/* The end of the component that follows "::" at `at`, or NULL. */
static const char *next_component(const char *at, const char *end)
{
    return has_prefix(at, end, "::") && at + 2 < end && is_word_byte(at[2]) ? skip_word(at + 2, end)
                                                                            : NULL;
}

/* Writes the legacy symbol from which a C++ demangler made the path a::b::hHASH[.suffix]. */
static bool mangle_again(const char *at, const char *end, struct text *symbol)
{
    text_string(symbol, "_ZN");
    for (;;) {
        const char *stop = skip_word(at, end);
        if (is_digit(*at))
            return false;
        size_t length = stop == end && is_hash(at, end) ? HASH_LENGTH : (size_t)(stop - at);
        text_decimal(symbol, length);
        text_append(symbol, at, length);
        if (stop == end) {
            text_char(symbol, 'E');
            text_append(symbol, at + length, (size_t)(end - at) - length);
            return !symbol->failed;
        }
        at = stop + strlen("::");
    }
}

/*
 * Old profilers ran Rust names through a C++ demangler, which joins the components but leaves the
 * escapes and the hash. `first_end` is the end of the path's first word.
 */
static bool mend_path(struct scan *scan, const char *at, const char *first_end)
{
    const char *last = at, *end = first_end;
    for (const char *next; (next = next_component(end, scan->end)); end = next)
        last = end + strlen("::");
    scan->no_path_before = end;
    end = without_full_stops(last, end);
    if (last == at || last == end || !(is_hash(last, end) || memchr(at, '$', (size_t)(end - at))))
        return false;

    AUTO_TEXT struct text symbol = {0};
    enum symd_mangling mangling = SYMD_MANGLING_NONE;
    if (mangle_again(at, end, &symbol))
        symd_demangle(symbol.data, symbol.length, scan->filter->flags, NULL, 0, &mangling);
    scan->out->failed |= symbol.failed;
    if (mangling != SYMD_MANGLING_RUST_LEGACY)
        return false;
    copy_up_to(scan, at);
    append_name(symbol.data, symbol.length, scan->filter->flags, scan->out);
    scan->copied = end;
    return true;
}

/* The hash of {{closure}}::hHASH or f<T>::hHASH, where no path leads up to it. */
static bool drop_lone_hash(struct scan *scan, const char *at, const char *end)
{
    if (end - at != HASH_LENGTH || at - scan->copied < 2 || !has_prefix(at - 2, at, "::") ||
        !is_hash(at, end) || (scan->filter->flags & SYMD_DEMANGLE_HASH))
        return false;
    copy_up_to(scan, at - strlen("::"));
    scan->copied = end;
    return true;
}

static void search_word(struct scan *scan, const char *at, const char *end)
{
    if (scan->filter->search == SEARCH_WORDS) {
        copy_up_to(scan, at);
        if (try_whole_word(scan->filter, at, end, scan->out))
            scan->copied = end;
        return;
    }
    bool starts_path = has_prefix(end, scan->end, "::") && at >= scan->no_path_before;
    if (!(starts_path && mend_path(scan, at, end)) && !drop_lone_hash(scan, at, end))
        replace_within_word(scan, at, end);
}

void name_filter_text(const struct name_filter *filter, const char *text, size_t length,
                      struct text *out)
{
    struct scan scan = {filter, out, text, text + length, text, text};
    const char *at = text;
    while (filter->search != SEARCH_NOTHING && (at = skip_gap(at, scan.end)) < scan.end) {
        const char *end = skip_word(at, scan.end);
        search_word(&scan, at, end);
        at = scan.copied > end ? scan.copied : end;
    }
    copy_up_to(&scan, scan.end);
}

static void append_argument(const struct name_filter *filter, const char *argument,
                            struct text *out)
{
    size_t length = strlen(argument), mark = out->length;
    if (filter->search == SEARCH_WORDS) {
        if (!try_whole_word(filter, argument, argument + length, out))
            text_string(out, argument);
        return;
    }
    if (filter->search == SEARCH_EVERYWHERE) {
        /* Only an argument is known to be a symbol, whose clone suffix a short name may drop. */
        if (append_name(argument, length, filter->flags, out) || out->length - mark != length)
            return;
        out->length = mark;
    }
    name_filter_text(filter, argument, length, out);
}

void name_filter_arguments(const struct name_filter *filter, char *const *arguments, int count)
{
    AUTO_TEXT struct text out = {0};
    for (int i = 0; i < count; i++) {
        append_argument(filter, arguments[i], &out);
        text_char(&out, '\n');
    }
    console_write(&out);
}
