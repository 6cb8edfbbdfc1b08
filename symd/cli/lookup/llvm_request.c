#include "symd/cli/lookup/llvm_request.h"

#include "symd/base/ascii.h"

#include <errno.h>

#define SPACES " \t"

bool llvm_number_parse(const char *text, bool is_hexadecimal, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, is_hexadecimal ? 16 : 0);
    return hex_digit_value(*text) >= 0 && end != text && !*end && errno == 0;
}

static bool skip(char **at, const char *word)
{
    if (!starts_with(*at, word))
        return false;
    *at += strlen(word);
    *at += strspn(*at, SPACES);
    return true;
}

/* Where an unquoted module's name ends: at the first space before a number, else at the first. */
static char *end_of_module(char *name)
{
    char *first = name + strcspn(name, SPACES);
    /* pprof does not quote paths that have spaces in them, but its address always comes last. */
    char *last = strrchr(name, ' ');
    bool is_followed_by_hex = starts_with(first + strspn(first, SPACES), "0x");
    return !is_followed_by_hex && last && starts_with(last, " 0x") ? last : first;
}

static bool read_module(struct llvm_request *request, char **at, bool has_default_module)
{
    request->is_build_id = skip(at, "BUILDID:");
    bool is_marked = request->is_build_id || skip(at, "FILE:");
    bool is_quoted = **at == '"' || **at == '\'';
    char *name = *at + is_quoted;
    char *end = is_quoted ? strchr(name, **at) : end_of_module(name);
    if (has_default_module && !is_marked && !is_quoted && (!*end || is_digit(*name)))
        return true;
    if (!end || !*end)
        return false;
    *end++ = '\0';
    request->module = name;
    *at = end + strspn(end, SPACES);
    return true;
}

bool llvm_request_parse(struct llvm_request *request, char *line, bool has_default_module,
                        bool is_hexadecimal)
{
    *request = (struct llvm_request){0};
    if (skip(&line, "DATA "))
        request->question = LLVM_DATA;
    else if (skip(&line, "FRAME "))
        request->question = LLVM_FRAME;
    else
        skip(&line, "CODE ");
    if (!read_module(request, &line, has_default_module))
        return false;
    line[strcspn(line, SPACES)] = '\0';
    if (llvm_number_parse(line, is_hexadecimal, &request->address))
        return true;

    char *plus = strrchr(line, '+');
    request->symbol = line;
    request->address = 0;
    if (plus) {
        *plus = '\0';
        if (!llvm_number_parse(plus + 1, false, &request->address))
            return false;
    }
    return *line && !is_digit(*line) && *line != ',';
}
