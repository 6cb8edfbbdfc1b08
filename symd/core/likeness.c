#include "symd/core/likeness.h"

#include "symd/base/ascii.h"
#include "symd/core/spelling.h"

#include <symd/demangle.h>

static bool is_word_character(char c)
{
    return is_lower(c) || is_upper(c) || is_digit(c) || c == '_' || c == '~' || c & 0x80;
}

static bool is_same_word(struct word a, struct word b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

static bool word_is(struct word word, const char *text)
{
    return is_same_word(word, (struct word){text, strlen(text)});
}

static struct word word_at(const char *start)
{
    struct word word = {start, 0};
    while (is_word_character(start[word.length]))
        word.length++;
    const char *rest = start + word.length;
    if (word_is(word, "operator"))
        word.length += starts_with(rest, "()") ? 2 : strspn(rest, "[]<>=!+-*/%^&|,");
    return word;
}

/* In `<T as Trait>::f`, `slice::<impl T>::f` and Go's `main.(*T).f`, brackets hold a part. */
static bool opens_arguments(const char *name, const char *at)
{
    return *at == '[' || (strchr("<(", *at) && at > name && !strchr(".<", at[-1]) &&
                          !starts_with(at, "<impl ") && !starts_with(at, "(anonymous"));
}

static bool split(struct words *words, const char *name)
{
    words->path.count = words->all.count = 0;
    words->has_arguments = false;
    unsigned depth = 0;
    /* A symbol version is no part of a name, but a stub is not the function that it leads to. */
    for (const char *at = name; *at && (*at != '@' || strcmp(at, "@plt") == 0);) {
        if (!is_word_character(*at)) {
            if (depth ? strchr("<([", *at) != NULL : opens_arguments(name, at))
                depth++;
            else if (depth && strchr(">)]", *at) && at[-1] != '-')
                depth--;
            words->has_arguments |= depth || *at == '#';
            at++;
            continue;
        }
        struct word word = word_at(at);
        bool is_argument = depth || (at > name && at[-1] == '#');
        if (!word_is(word, "const") &&
            (!vector_push(&words->all, word) || (!is_argument && !vector_push(&words->path, word))))
            return false;
        at += word.length;
    }
    return true;
}

/* How many of the name's words lie among the typed ones, or after them; SIZE_MAX if some lack. */
static size_t words_passed_over(const struct word *typed, size_t typed_count,
                                const struct word *name, size_t count)
{
    size_t passed = 0;
    while (typed_count && count) {
        if (is_same_word(typed[typed_count - 1], name[--count]))
            typed_count--;
        else
            passed++;
    }
    return typed_count ? SIZE_MAX : passed;
}

static enum likeness compare_paths(const struct words *typed, const struct words *name)
{
    if (!typed->path.count || !name->path.count ||
        !is_same_word(*vector_last(&typed->path), *vector_last(&name->path)))
        return LIKE_NOTHING;
    size_t passed =
        words_passed_over(typed->path.items, typed->path.count, name->path.items, name->path.count);
    return passed == SIZE_MAX ? LIKE_SUGGESTION : passed ? LIKE_SOME_PARTS : LIKE_LAST_PARTS;
}

static bool is_async(struct word word)
{
    return word_is(word, "async_fn") || word_is(word, "async_block");
}

/* An async function only makes a future. Its code is in a body, whose parents read as closures. */
static bool leave_async_body(struct words *name)
{
    if (!name->path.count || !is_async(*vector_last(&name->path)))
        return false;
    while (name->path.count &&
           (is_async(*vector_last(&name->path)) || word_is(*vector_last(&name->path), "closure")))
        name->path.count--;
    return true;
}

static bool spell(struct name_judge *judge, struct text *out, const char *linkage_name,
                  const char *source_name, unsigned flags)
{
    for (size_t length = 0; text_reserve(out, length);) {
        length = spell_function(linkage_name, source_name, flags, out->data, out->capacity);
        if (length < out->capacity && split(&judge->words, out->data))
            return true;
        if (length < out->capacity)
            break;
    }
    judge->failed = true;
    return false;
}

/* Whether the name was typed as a tool shows it: mangled, or with a legacy Rust name's hash. */
static bool is_exact(const struct name_judge *judge, const char *linkage_name)
{
    const size_t hash_length = strlen("h0123456789abcdef");
    const struct words *typed = &judge->typed_words;
    const struct word *last = typed->path.count > 1 ? vector_last(&typed->path) : NULL;
    if (last && last->length == hash_length && *last->start == 'h' &&
        strspn(last->start + 1, "0123456789abcdef") == hash_length - 1)
        return memmem(linkage_name, strlen(linkage_name), last->start, hash_length) != NULL;
    return strcmp(linkage_name, judge->typed) == 0;
}

/* Only the full name has the traits and the arguments. `by_parts` is the short name's verdict. */
static enum likeness full_likeness(const struct name_judge *judge, enum likeness by_parts)
{
    const struct words *typed = &judge->typed_words, *name = &judge->words;
    if (strcmp(judge->full_name.data, judge->typed) == 0)
        return LIKE_WHOLE;
    if (by_parts == LIKE_SUGGESTION &&
        words_passed_over(typed->path.items, typed->path.count, name->path.items,
                          name->path.count) == SIZE_MAX)
        return LIKE_SUGGESTION;
    size_t passed =
        words_passed_over(typed->all.items, typed->all.count, name->all.items, name->all.count);
    if (typed->has_arguments && passed != SIZE_MAX)
        return passed ? LIKE_SOME_ARGUMENTS : LIKE_ALL_ARGUMENTS;
    return by_parts == LIKE_SUGGESTION ? LIKE_SOME_PARTS : by_parts;
}

enum likeness name_likeness(struct name_judge *judge, const char *linkage_name,
                            const char *source_name)
{
    const struct words *typed = &judge->typed_words;
    if (!typed->all.count)
        judge->failed |= !split(&judge->typed_words, judge->typed);
    if (!spell(judge, &judge->short_name, linkage_name, source_name, SYMD_DEMANGLE_SHORT))
        return LIKE_NOTHING;
    enum likeness likeness = compare_paths(typed, &judge->words);
    if (!likeness && leave_async_body(&judge->words))
        likeness = compare_paths(typed, &judge->words);
    if (!likeness && linkage_name && is_exact(judge, linkage_name))
        return LIKE_WHOLE;
    if (!likeness)
        return strcasestr(judge->short_name.data, judge->typed) ? LIKE_SUGGESTION : LIKE_NOTHING;
    /* One word is never taken for whole, as C's `main` would hide `app::main`. */
    if (likeness == LIKE_LAST_PARTS && !typed->has_arguments)
        return typed->path.count > 1 && typed->path.count == judge->words.path.count ? LIKE_WHOLE
                                                                                     : likeness;
    return spell(judge, &judge->full_name, linkage_name, source_name, 0)
               ? full_likeness(judge, likeness)
               : LIKE_NOTHING;
}

static void words_free(struct words *words)
{
    vector_free(&words->path);
    vector_free(&words->all);
}

void name_judge_free(struct name_judge *judge)
{
    words_free(&judge->typed_words);
    words_free(&judge->words);
    text_free(&judge->short_name);
    text_free(&judge->full_name);
}

/* Takes the last part off a path, with "." and ".." worked out. An empty word if none is left. */
static struct word take_last_part(struct word *path)
{
    for (size_t levels_up = 0; path->length;) {
        size_t end = path->length;
        while (path->length && !strchr("/\\", path->start[path->length - 1]))
            path->length--;
        struct word part = {path->start + path->length, end - path->length};
        path->length -= path->length > 0;
        if (word_is(part, ".."))
            levels_up++;
        else if (part.length && !word_is(part, ".") && levels_up-- == 0)
            return part;
    }
    return *path;
}

enum likeness path_likeness(const char *typed, const char *path)
{
    struct word first = {typed, strlen(typed)}, second = {path, strlen(path)};
    for (bool has_same_name = false;; has_same_name = true) {
        struct word a = take_last_part(&first), b = take_last_part(&second);
        if (has_same_name && (!a.length || !b.length))
            return a.length ? LIKE_SOME_PARTS : LIKE_LAST_PARTS;
        if (!a.length || !is_same_word(a, b))
            return has_same_name ? LIKE_SUGGESTION : LIKE_NOTHING;
    }
}
