#include "symd/serve/tokens.h"

#include "symd/base/file.h"
#include "symd/base/once.h"
#include "symd/base/scan.h"
#include "symd/base/text.h"

#include <fcntl.h>

#define refuse(error, name, line, text) \
    fail(error, SYMD_ERROR_FORMAT, "%s: line %u: %s", name, line, text)

enum {
    LONGEST_FILE = 1 << 20
};

const char *scope_name(enum token_scope scope)
{
    return scope == SCOPE_SYMBOLIZE  ? "symbolize"
           : scope == SCOPE_DOWNLOAD ? "download"
                                     : "publish";
}

static bool has_ended(struct cursor *line)
{
    scan_blanks(line);
    return !cursor_left(line) || scan_peek(line) == '#';
}

static bool scan_scopes(struct cursor *line, unsigned *scopes)
{
    do {
        scan_blanks(line);
        struct bytes word = scan_until(line, ", \t");
        enum token_scope scope = SCOPE_SYMBOLIZE;
        while (word.size != strlen(scope_name(scope)) || !bytes_start_with(word, scope_name(scope)))
            if ((scope <<= 1) > SCOPE_PUBLISH)
                return false;
        *scopes |= scope;
        scan_blanks(line);
    } while (scan_char(line, ','));
    return has_ended(line);
}

static bool fits_a_header(struct bytes secret)
{
    for (size_t i = 0; i < secret.size; i++)
        if (secret.data[i] <= ' ' || secret.data[i] > '~')
            return false;
    return secret.size && secret.size <= LONGEST_TOKEN;
}

bool tokens_parse(const char *name, struct bytes text, token_list *list, struct symd_error *error)
{
    if (text.size && memchr(text.data, '\0', text.size))
        return fail(error, SYMD_ERROR_FORMAT, "%s: has NUL bytes; save it as UTF-8, not UTF-16",
                    name);
    struct cursor rest = cursor_at(text, 0, false);
    scan_literal(&rest, "\ufeff");
    for (unsigned number = 1; cursor_left(&rest); number++) {
        struct cursor line = scan_line(&rest);
        if (has_ended(&line))
            continue;
        struct token token = {.line = number};
        struct bytes secret = scan_until(&line, " \t");
        if (!fits_a_header(secret))
            return refuse(error, name, number, "a token is up to 512 printable ASCII characters");
        if (!scan_scopes(&line, &token.scopes))
            return refuse(
                error, name, number,
                "expected TOKEN SCOPE[,SCOPE], with the scopes symbolize, download and publish");
        if (list->count == MOST_TOKENS)
            return refuse(error, name, number, "a file may have 1000 tokens");
        memcpy(token.secret, secret.data, secret.size);
        if (!vector_push(list, token))
            return fail_memory(error);
    }
    return true;
}

/* Not mapped: it may be a pipe, or be rewritten while we read. */
static bool read_file(const char *path, struct text *text, struct symd_error *error)
{
    AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(error, "open", path);
    if (!text_reserve(text, LONGEST_FILE + 1))
        return fail_memory(error);
    for (ptrdiff_t count; text->length <= LONGEST_FILE; text->length += (size_t)count) {
        count =
            file_read_some(descriptor, text->data + text->length, LONGEST_FILE + 1 - text->length);
        if (count <= 0)
            return count == 0 || fail_errno(error, "read", path);
    }
    return fail(error, SYMD_ERROR_LIMIT, "%s: is over 1 MiB, so it is no list of tokens", path);
}

bool tokens_read(struct tokens *tokens, struct symd_error *error)
{
    AUTO_TEXT struct text text = {0};
    AUTO_VECTOR token_list other = {0};
    if (!read_file(tokens->path, &text, error) ||
        !tokens_parse(tokens->path, (struct bytes){(const uint8_t *)text.data, text.length}, &other,
                      error))
        return false;
    HOLD_LOCK(&tokens->lock);
    token_list old = tokens->list;
    tokens->list = other;
    other = old;
    return true;
}

unsigned tokens_check(struct tokens *tokens, const char *secret, unsigned *line)
{
    char offered[LONGEST_TOKEN] = {0};
    size_t length = strlen(secret);
    if (length > sizeof offered)
        return 0;
    memcpy(offered, secret, length); /* NOLINT(bugprone-not-null-terminated-result) */
    unsigned scopes = 0;
    HOLD_LOCK(&tokens->lock);
    vector_each(token, &tokens->list) {
        volatile unsigned difference = 0; /* or the compiler might stop at the first */
        for (size_t i = 0; i < LONGEST_TOKEN; i++)
            difference |= (uint8_t)(token->secret[i] ^ offered[i]);
        unsigned if_equal = 0U - (difference == 0);
        scopes |= token->scopes & if_equal;
        *line = (*line & ~if_equal) | (token->line & if_equal);
    }
    return scopes;
}

void tokens_free(struct tokens *tokens)
{
    vector_free(&tokens->list);
}
