#include "symd/cli/lookup/address_syntax.h"

#include "symd/base/ascii.h"
#include "symd/base/file.h"
#include "symd/base/scan.h"
#include "symd/cli/common/console.h"

#define SPACES " \t\v\f"

/* As much of a bad input as a message repeats. */
#define QUOTED "'%.200s'"

static bool has_hex_prefix(const char *text)
{
    return text[0] == '0' && (text[1] | 0x20) == 'x';
}

static enum address_kind kind_of_number(const char *text)
{
    return has_hex_prefix(text) ? ADDRESS_NUMBER : ADDRESS_BARE_NUMBER;
}

enum address_kind address_parse_plain(const char *text, uint64_t *address)
{
    if (!is_digit(text[0]) || !parse_number(text, 16, address))
        return ADDRESS_INVALID;
    return kind_of_number(text);
}

static char *trim(char *text)
{
    size_t length = strlen(text);
    while (length && strchr(SPACES, text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, SPACES);
}

bool address_names_module(const struct address_rules *rules, const char *name)
{
    const struct symd_module_info *info = symd_module_info(rules->module);
    if (strcmp(path_base_name(name), path_base_name(info->name)) == 0 ||
        (info->build_id && strcmp(name, info->build_id) == 0))
        return true;
    AUTO_FREE char *target =
        realpath(info->name, NULL); /* libfoo.so may be a link to libfoo.so.1 */
    return target && strcmp(path_base_name(name), path_base_name(target)) == 0;
}

/* Cuts a trailing "+OFFSET" or "+OFFSET/SIZE" off `text`, unless the plus is part of a name. */
static const char *cut_offset(char *text, uint64_t *offset, uint64_t *size)
{
    char *plus = strrchr(text, '+');
    if (!plus || plus == text)
        return NULL;
    char *slash = strchr(plus, '/');
    if (slash && !parse_number(slash + 1, 16, size))
        return NULL;
    if (slash)
        *slash = '\0';
    const char *digits = trim(plus + 1);
    if (!parse_number(digits, 10, offset) && !parse_number(digits, 16, offset))
        return NULL;
    *plus = '\0';
    return digits;
}

static enum address_kind parse_base(const struct address_rules *rules, const char *base,
                                    bool has_offset, uint64_t size, uint64_t *address,
                                    struct symd_error *error)
{
    bool is_number = parse_number(base, 16, address);
    bool starts_with_digit = is_digit(base[0]);
    /* Kernel addresses start with a letter too, and must not each cost a search. */
    if (is_number && (starts_with_digit || strlen(base) >= 8 ||
                      ((rules->numbers_win || rules->refuse_symbols) && !has_offset)))
        return kind_of_number(base);

    uint64_t symbol_address;
    if (!starts_with_digit &&
        symd_module_find_symbol(rules->module, base, &symbol_address, &size, error)) {
        *address = symbol_address + rules->slide;
        if (!rules->refuse_symbols)
            return has_offset ? ADDRESS_SYMBOL_OFFSET : ADDRESS_SYMBOL;
        error_set(error, SYMD_ERROR_ARGUMENT,
                  QUOTED " is a symbol, but the inputs are to be offsets", base);
        return ADDRESS_INVALID;
    }
    if (!starts_with_digit && error->status != SYMD_ERROR_NOT_FOUND)
        return ADDRESS_INVALID;
    if (has_offset && address_names_module(rules, base)) {
        *address = rules->slide;
        return ADDRESS_MODULE_OFFSET;
    }
    if (is_number)
        return kind_of_number(base);
    if (starts_with_digit)
        error_set(error, SYMD_ERROR_ARGUMENT,
                  QUOTED " is not a hexadecimal address of at most 64 bits", base);
    else
        error_set(error, SYMD_ERROR_NOT_FOUND, QUOTED " is not an address, nor a symbol%s of %s",
                  base,
                  size         ? " of that size"
                  : has_offset ? " or the name"
                               : "",
                  symd_module_info(rules->module)->name);
    return ADDRESS_INVALID;
}

enum address_kind address_parse(const struct address_rules *rules, const char *text,
                                uint64_t *address, struct symd_error *error)
{
    enum address_kind kind = address_parse_plain(text, address);
    if (kind != ADDRESS_INVALID)
        return kind;
    AUTO_FREE char *base = strdup(text);
    if (!base)
        console_out_of_memory();
    uint64_t offset = 0;
    uint64_t size = 0;
    const char *digits = cut_offset(base, &offset, &size);
    kind = parse_base(rules, digits ? trim(base) : text, digits != NULL, size, address, error);
    if (kind == ADDRESS_INVALID || !digits)
        return kind;
    /* A spreadsheet's 1E+05 ends here too. */
    if (kind != ADDRESS_SYMBOL_OFFSET && !has_hex_prefix(digits) &&
        (kind != ADDRESS_NUMBER || offset > 9))
        error_set(error, SYMD_ERROR_AMBIGUOUS,
                  "the offset in " QUOTED " could be decimal or hexadecimal; write it with 0x",
                  text);
    else if (__builtin_add_overflow(*address, offset, address))
        error_set(error, SYMD_ERROR_ARGUMENT, QUOTED " does not fit in 64 bits", text);
    else
        return kind;
    return ADDRESS_INVALID;
}

char *address_tidy_line(char *line)
{
    /* No-break, figure, thin, narrow, zero-width and ideographic spaces, and direction and
     * byte-order marks. */
    static const char *const blanks[] = {"\u00a0", "\u2007", "\u2009", "\u202f", "\u200b",
                                         "\u3000", "\u200e", "\u200f", "\ufeff"};
    for (char *at = line; *at; at++)
        for (size_t i = 0; (*at & 0x80) && i < COUNT_OF(blanks); i++)
            if (starts_with(at, blanks[i]))
                memset(at, ' ', strlen(blanks[i]));
    return trim(line);
}
