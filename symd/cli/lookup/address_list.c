#include "symd/cli/lookup/address_list.h"

#include "symd/cli/common/console.h"

#define SEPARATORS " \t\v\f,;|\"'`[]()<>"

/* What the words of one line turned out to be. */
struct tally {
    size_t kinds[ADDRESS_MODULE_OFFSET + 1];
    uint64_t last_with_offset;
    bool names_other_file;
};

static void push(address_list *list, uint64_t address)
{
    if (!vector_push(list, address))
        console_out_of_memory();
}

/* "# note" is a comment, but "#3" numbers a frame, and "{closure#0}" is a name. */
static void cut_comment(char *line)
{
    for (char *mark = strchr(line, '#'); mark; mark = strchr(mark + 1, '#')) {
        if ((mark == line || mark[-1] == ' ' || mark[-1] == '\t') &&
            !(mark[1] >= '0' && mark[1] <= '9')) {
            *mark = '\0';
            return;
        }
    }
}

/* Makes one word of "main + 28", and of glibc's "./app(+0x1234)". */
static void close_up_sums(char *line)
{
    char *out = line;
    for (const char *in = line; *in; in++) {
        if (*in == '+')
            while (out > line && (out[-1] == ' ' || out[-1] == '('))
                out--;
        if (*in != ' ' || out == line || out[-1] != '+')
            *out++ = *in;
    }
    *out = '\0';
}

static void read_word(address_list *list, const struct address_rules *rules, char *word,
                      struct tally *tally, struct symd_error *first_error)
{
    size_t length = strlen(word);
    if (length > 1 && word[length - 1] == ':') /* as objdump prints addresses */
        word[length - 1] = '\0';
    if (strspn(word, "0123456789") == 4 &&
        word[4] == ':') /* the kernel's RIP: 0010:schedule+0x1c */
        word += 5;
    uint64_t address;
    struct symd_error error;
    enum address_kind kind = address_parse(rules, word, &address, &error);
    if (kind == ADDRESS_INVALID) {
        if (!tally->kinds[kind])
            *first_error = error;
        bool is_path = word[0] == '/' || starts_with(word, "./") || starts_with(word, "../");
        bool is_source = strchr(word, ':') != NULL;
        tally->names_other_file |= is_path && !is_source && !address_names_module(rules, word);
    } else {
        push(list, address);
    }
    if (kind == ADDRESS_SYMBOL_OFFSET || kind == ADDRESS_MODULE_OFFSET)
        tally->last_with_offset = address;
    tally->kinds[kind]++;
}

/* A demangled name may hold any of the separators. */
static bool read_whole_line(address_list *list, const struct address_rules *rules, const char *line)
{
    uint64_t address;
    struct symd_error ignored;
    if (address_parse(rules, line, &address, &ignored) == ADDRESS_INVALID)
        return false;
    push(list, address);
    return true;
}

bool address_list_add_line(address_list *list, const struct address_rules *rules, char *line,
                           struct symd_error *error)
{
    cut_comment(line);
    line = address_tidy_line(line);
    bool starts_with_digit = line[0] >= '0' && line[0] <= '9';
    if (!*line || ((!starts_with_digit || !line[strcspn(line, SEPARATORS)]) &&
                   read_whole_line(list, rules, line)))
        return true;

    bool has_brackets_only = strpbrk(line, "(<") && !strchr(line, ',');
    close_up_sums(line);
    size_t first = list->count;
    struct tally tally = {0};
    char *rest;
    for (char *word = strtok_r(line, SEPARATORS, &rest); word;
         word = strtok_r(NULL, SEPARATORS, &rest))
        read_word(list, rules, word, &tally, error);
    bool is_mixed =
        tally.kinds[ADDRESS_BARE_NUMBER] && tally.kinds[ADDRESS_BARE_NUMBER] != list->count - first;
    bool is_list = !tally.kinds[ADDRESS_INVALID] && !is_mixed;

    /* In a backtrace the other numbers are run-time addresses; NAME+OFFSET holds wherever it was
     * loaded. */
    bool is_frame = tally.kinds[ADDRESS_SYMBOL_OFFSET] + tally.kinds[ADDRESS_MODULE_OFFSET] == 1 &&
                    !tally.names_other_file && (!is_list || has_brackets_only);
    if (is_frame || !is_list)
        list->count = first;
    if (is_frame)
        push(list, tally.last_with_offset);
    if (is_frame || is_list)
        return true;
    if (!tally.kinds[ADDRESS_INVALID])
        error_set(error, SYMD_ERROR_AMBIGUOUS,
                  "it mixes addresses with bare numbers, which may be counts; keep only the "
                  "addresses, or write all with 0x");
    return false;
}
