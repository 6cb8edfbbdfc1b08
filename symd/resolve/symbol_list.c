#include "symd/resolve/symbol_list.h"

#include "symd/base/file.h"
#include "symd/base/scan.h"
#include "symd/resolve/sorted_lines.h"

enum {
    LONGEST_TEXT = 1 << 30,
    READ_SIZE = 256 << 10,
    /* Past the last function of a module, the next symbol may be very far away. */
    LONGEST_KERNEL_FUNCTION = 256 << 10,
    MOST_ALIASES = 1024,
};

bool symbol_text_fits(uint64_t size, const char *name, struct symd_error *error)
{
    return size <= LONGEST_TEXT || fail(error, SYMD_ERROR_LIMIT,
                                        "%s: is over 1 GiB, the limit for a list of symbols", name);
}

char *symbol_text_reserve(struct text *text, size_t extra, const char *name,
                          struct symd_error *error)
{
    char *room = symbol_text_fits(text->length, name, error) ? text_reserve(text, extra) : NULL;
    if (text->failed)
        (void)fail_memory(error);
    return room;
}

bool symbol_text_load(struct text *text, const char *path, struct symd_error *error)
{
    AUTO_CLOSE int descriptor = file_open_regular(path, error);
    uint64_t size = descriptor < 0 ? 0 : file_stamp_of_descriptor(descriptor).size;
    if (descriptor < 0 || !symbol_text_fits(size, path, error) ||
        !symbol_text_reserve(text, size + READ_SIZE, path, error))
        return false;
    for (char *room; (room = symbol_text_reserve(text, READ_SIZE, path, error));) {
        ptrdiff_t count = file_read_some(descriptor, room, READ_SIZE);
        if (count <= 0)
            return count == 0 || fail_errno(error, "read", path);
        text->length += (size_t)count;
    }
    return false;
}

/* The lines that are to be parsed, however they were saved. */
static struct cursor lines_of(struct symbol_list *list)
{
    struct bytes text = {(uint8_t *)list->text.data, list->text.length};
    struct cursor lines = cursor_at(text, list->mapping.size ? 0 : list->sorted.size, false);
    for (uint8_t *at = (uint8_t *)lines.at; (at = memchr(at, '\r', (size_t)(lines.end - at)));)
        *at = '\n';
    scan_literal(&lines, "\xef\xbb\xbf");
    return lines;
}

/* Ends it in place, without its last blanks. A text always has a byte to spare. */
static char *as_string(struct bytes field)
{
    while (field.size && (field.data[field.size - 1] == ' ' || field.data[field.size - 1] == '\t'))
        field.size--;
    char *string = (char *)field.data;
    string[field.size] = '\0';
    return string;
}

static ALWAYS_INLINE bool read_hex(struct cursor *line, uint64_t *value)
{
    scan_blanks(line);
    if (!scan_hex_quickly(line, ' ', value))
        return scan_any_hex(line, value) && scan_blanks(line);
    scan_blanks(line);
    return true;
}

/* "ADDRESS TYPE NAME", and then "[MODULE]" if it is in one. */
static bool parse_kernel_symbol(struct cursor line, struct listed_symbol *symbol)
{
    if (!read_hex(&line, &symbol->address))
        return false;
    symbol->type = (char)cursor_u8(&line);
    if (!scan_blanks(&line) || !cursor_left(&line))
        return false;
    const uint8_t *bracket = memchr(line.at, '[', cursor_left(&line));
    struct bytes name = cursor_bytes(&line, (size_t)((bracket ?: line.end) - line.at));
    symbol->module = scan_char(&line, '[') ? as_string(scan_until(&line, "]")) : "";
    symbol->name = as_string(name);
    /* ARM's "$x" only marks the kind of bytes. */
    return symbol->address && symbol->address < UINT64_MAX && *symbol->name != '$';
}

/* Nearly every line: single blanks, and no module. It fails near the end of the text. */
static ALWAYS_INLINE bool take_usual_symbol(struct cursor *lines, struct listed_symbol *symbol)
{
    struct cursor rest = *lines;
    if (!scan_hex_quickly(&rest, ' ', &symbol->address))
        return false;
    symbol->type = (char)cursor_u8(&rest);
    if (symbol->type <= ' ' || !scan_char(&rest, ' ') || scan_peek(&rest) <= '$')
        return false;
    symbol->name = (const char *)rest.at;
    symbol->module = "";
    for (size_t plain = LANE_COUNT; plain == LANE_COUNT; cursor_skip(&rest, plain)) {
        if (cursor_left(&rest) < LANE_COUNT)
            return false;
        byte_lanes lanes = lanes_load(rest.at);
        plain = lanes_first(lanes_between(lanes, 0, ' ') | lanes_equal(lanes, '['));
    }
    if (!scan_char(&rest, '\n') || symbol->address == 0 || symbol->address == UINT64_MAX)
        return false;
    ((char *)rest.at)[-1] = '\0';
    *lines = rest;
    return true;
}

bool listed_symbol_is_code(const struct listed_symbol *symbol)
{
    /* The labels that end the code have its type. */
    return strchr("tTwW", symbol->type) && strcmp(symbol->name, "_etext") != 0 &&
           strcmp(symbol->name, "_einittext") != 0;
}

/* Among aliases: code, then strong before weak and global before local, then the plainest name. */
static uint32_t rank_of(const struct listed_symbol *symbol)
{
    uint32_t binding = symbol->type == 'T' ? 0 : symbol->type == 't' ? 1 : 2;
    uint32_t underscores = (uint32_t)min_u64(strspn(symbol->name, "_"), 255);
    uint32_t shortness = 255 - (uint32_t)min_u64(strlen(symbol->name), 255);
    return (uint32_t)!listed_symbol_is_code(symbol) << 24 | binding << 16 | underscores << 8 |
           shortness;
}

static int compare_places(const void *left, const void *right)
{
    const struct listed_symbol *a = left, *b = right;
    return compare_u64(a->address, b->address)
               ?: compare_u64((uintptr_t)a->name, (uintptr_t)b->name);
}

/* The kernel lists its own in order, and then each module's in any. */
static void sort_symbols(struct symbol_list *list)
{
    struct listed_symbol *symbols = list->symbols.items;
    size_t count = list->symbols.count, settled = 1;
    while (settled < count && symbols[settled - 1].address <= symbols[settled].address)
        settled++;
    uint64_t lowest = UINT64_MAX;
    for (size_t i = settled; i < count; i++)
        lowest = min_u64(lowest, symbols[i].address);
    if (settled >= count)
        return;
    settled = count_up_to(symbols, settled, sizeof *symbols, lowest);
    qsort(symbols + settled, count - settled, sizeof *symbols, compare_places);
}

bool symbol_list_parse_kallsyms(struct symbol_list *list)
{
    const size_t short_line = 32;
    struct cursor lines = lines_of(list);
    if (!vector_reserve(&list->symbols, cursor_left(&lines) / short_line))
        return false;
    while (cursor_left(&lines)) {
        if (!vector_reserve(&list->symbols, 1))
            return false;
        struct listed_symbol *symbol = list->symbols.items + list->symbols.count;
        list->symbols.count +=
            take_usual_symbol(&lines, symbol) || parse_kernel_symbol(scan_line(&lines), symbol);
    }
    sort_symbols(list);
    list->lacks_sizes = true;
    return true;
}

/* Each reaches to the next. */
static const struct listed_symbol *sizeless_symbol_at(const struct symbol_list *list,
                                                      uint64_t address)
{
    const struct listed_symbol *symbols = list->symbols.items;
    size_t passed = count_up_to(symbols, list->symbols.count, sizeof *symbols, address);
    if (!passed || address - symbols[passed - 1].address >= LONGEST_KERNEL_FUNCTION)
        return NULL;
    const struct listed_symbol *best = &symbols[--passed];
    for (size_t aliases = 0;
         passed-- && symbols[passed].address == best->address && aliases < MOST_ALIASES; aliases++)
        best = rank_of(&symbols[passed]) <= rank_of(best) ? &symbols[passed] : best;
    return best;
}

/* "START SIZE NAME". Code is replaced as a program runs, so the last line for an address wins. */
bool symbol_list_parse_perf_map(struct symbol_list *list)
{
    AUTO_VECTOR interval_list intervals = {0};
    for (struct cursor lines = lines_of(list); cursor_left(&lines);) {
        struct cursor line = scan_line(&lines);
        uint64_t start, size;
        if (!read_hex(&line, &start) || !read_hex(&line, &size) || !size || start == UINT64_MAX ||
            !cursor_left(&line))
            continue;
        uint32_t index = (uint32_t)list->symbols.count;
        if (!vector_push(&intervals, {start, add_saturating(start, size), ~index, index}) ||
            !vector_push(&list->symbols, {start, as_string(scan_rest(&line)), "", 'T'}))
            return false;
    }
    return span_map_build(&list->spans, &intervals);
}

const struct listed_symbol *symbol_list_at(const struct symbol_list *list, uint64_t address)
{
    if (list->lacks_sizes) {
        const struct listed_symbol *symbol = sizeless_symbol_at(list, address);
        return symbol && listed_symbol_is_code(symbol) ? symbol : NULL;
    }
    uint32_t index = span_map_find(&list->spans, address, &(uint64_t){0});
    return index != NO_ID ? &list->symbols.items[index] : NULL;
}

uint64_t symbol_list_find(const struct symbol_list *list, const char *name)
{
    vector_each(symbol, &list->symbols)
        if (!*symbol->module && strcmp(symbol->name, name) == 0)
            return symbol->address;
    return sorted_lines_find(list->sorted, name);
}

void symbol_list_free(struct symbol_list *list)
{
    text_free(&list->text);
    file_unmap(&list->mapping);
    vector_free(&list->symbols);
    span_map_free(&list->spans);
}
