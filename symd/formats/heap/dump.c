#include "symd/formats/heap/dump.h"

#include "symd/base/scan.h"
#include "symd/base/size.h"

struct parser {
    struct dump *dump;
    struct cursor rest;
    size_t line_number;
    bool awaits_counts; /* jemalloc has listed a stack, whose totals come next */
    bool failed;        /* out of memory */
};

static struct cursor next_line(struct parser *parser)
{
    struct cursor line = scan_line(&parser->rest);
    scan_blanks(&line);
    while (cursor_left(&line) && (line.end[-1] == ' ' || line.end[-1] == '\t'))
        line.end--;
    parser->line_number++;
    return line;
}

static bool scan_decimal(struct cursor *line, uint64_t *number)
{
    scan_blanks(line);
    return scan_number(line, 10, number);
}

static bool scan_mark(struct cursor *line, char mark)
{
    scan_blanks(line);
    return scan_char(line, mark);
}

static bool scan_pair(struct cursor *line, struct dump_counts *counts)
{
    return scan_decimal(line, &counts->objects) && scan_mark(line, ':') &&
           scan_decimal(line, &counts->bytes);
}

/* OBJECTS: BYTES [OBJECTS: BYTES] */
static bool scan_counts(struct cursor *line, struct dump_counts *counts)
{
    return scan_pair(line, &counts[COLUMN_IN_USE]) && scan_mark(line, '[') &&
           scan_pair(line, &counts[COLUMN_ALLOCATED]) && scan_mark(line, ']');
}

static void add_name(struct parser *parser, struct dump_names *names, uint64_t number,
                     struct cursor name)
{
    scan_blanks(&name);
    if (!cursor_left(&name) || number == UINT64_MAX)
        return;
    char *copy = arena_allocate(&parser->dump->text, cursor_left(&name) + 1);
    uint32_t *index = id_map_slot(&names->indexes, number + 1);
    if (!copy || !index || !vector_push(&names->names, copy)) {
        parser->failed = true;
        return;
    }
    *(char *)mempcpy(copy, name.at, cursor_left(&name)) = '\0';
    *index = (uint32_t)names->names.count - 1;
}

const char *dump_name(const struct dump_names *names, uint64_t number)
{
    uint32_t index = number == UINT64_MAX ? NO_ID : id_map_find(&names->indexes, number + 1);
    return index == NO_ID ? NULL : names->names.items[index];
}

static void add_stack(struct parser *parser, struct dump_stack stack)
{
    struct dump *dump = parser->dump;
    stack.depth = (uint32_t)dump->addresses.count - stack.first_address;
    stack.first_share = (uint32_t)dump->shares.count;
    parser->failed |= !vector_push(&dump->stacks, stack);
}

/* @ ADDRESS... */
static bool scan_stack(struct parser *parser, struct cursor line, struct dump_stack stack)
{
    struct dump *dump = parser->dump;
    stack.first_address = (uint32_t)dump->addresses.count;
    if (!scan_mark(&line, '@'))
        return false;
    for (uint64_t address; scan_blanks(&line) && scan_hex(&line, &address);)
        parser->failed |= !vector_push(&dump->addresses, address);
    if (cursor_left(&line))
        return false;
    add_stack(parser, stack);
    return true;
}

/* t*: COUNTS, or tNUMBER: COUNTS. Those before the first stack are totals, with threads' names. */
static bool scan_thread(struct parser *parser, struct cursor line)
{
    struct dump *dump = parser->dump;
    struct dump_share share = {0};
    uint64_t number = 0;
    bool is_sum = scan_literal(&line, "t*");
    if (!(is_sum || (scan_char(&line, 't') && scan_number(&line, 10, &number))) ||
        !scan_char(&line, ':') || !scan_counts(&line, share.counts))
        return false;
    if (!dump->stacks.count) {
        add_name(parser, &dump->threads, number, line);
        return true;
    }
    struct dump_stack *stack = vector_last(&dump->stacks);
    /* After a damaged line, counts would go to the stack before it. */
    if (is_sum != parser->awaits_counts)
        return false;
    parser->awaits_counts = false;
    share.thread = (uint32_t)number;
    if (is_sum)
        memcpy(stack->counts, share.counts, sizeof share.counts);
    else if (vector_push(&dump->shares, share))
        stack->share_count++;
    else
        parser->failed = true;
    return true;
}

static bool scan_record(struct parser *parser, struct cursor line)
{
    struct dump_stack stack = {0};
    if (scan_peek(&line) == 't')
        return scan_thread(parser, line);
    if (scan_peek(&line) == '@')
        return parser->awaits_counts = scan_stack(parser, line, stack);
    return scan_counts(&line, stack.counts) && scan_stack(parser, line, stack);
}

static void read_heap_records(struct parser *parser)
{
    struct dump *dump = parser->dump;
    while (cursor_left(&parser->rest) && !parser->failed) {
        struct cursor line = next_line(parser);
        if (scan_literal(&line, "MAPPED_LIBRARIES:") || scan_literal(&line, "--- Memory map:"))
            return;
        if (!cursor_left(&line) || scan_char(&line, '#'))
            continue;
        /* The last line of a truncated file may look whole. */
        bool is_whole = cursor_left(&parser->rest) || parser->rest.end[-1] == '\n';
        if (is_whole && !scan_record(parser, line) && !dump->bad_lines++)
            dump->first_bad_line = parser->line_number;
    }
    dump->is_cut = true;
}

/* jemalloc's "heap_v2/INTERVAL", or gperftools' "heap profile: COUNTS @ KIND[/INTERVAL]". */
static bool scan_heap_header(struct cursor line, uint64_t *interval)
{
    struct dump_counts totals[DUMP_COLUMNS];
    if (scan_literal(&line, "heap profile:") &&
        !(scan_counts(&line, totals) && scan_mark(&line, '@')))
        return false;
    scan_blanks(&line);
    if (scan_literal(&line, "heap_v2/") || scan_literal(&line, "heapz_v2/"))
        return scan_number(&line, 10, interval) && !cursor_left(&line);
    /* The first version gave twice the mean. */
    if (scan_literal(&line, "heap/") && scan_number(&line, 10, interval)) {
        *interval /= 2;
        return true;
    }
    return scan_literal(&line, "heapprofile") || scan_literal(&line, "growth") ||
           scan_literal(&line, "fragmentation");
}

/*
 * A processor profile is made of its machine's words, and starts with 0, 3, 0, the interval in
 * microseconds and 0. Returns their size, having set the byte order; or 0.
 */
static unsigned scan_processor_header(struct cursor *cursor, uint64_t *interval)
{
    for (unsigned form = 0; form < 4; form++) {
        struct cursor words = cursor_at(scan_rest(cursor), 0, form & 1);
        unsigned size = form & 2 ? 4 : 8;
        uint64_t header[5];
        for (size_t i = 0; i < COUNT_OF(header); i++)
            header[i] = cursor_uint(&words, size);
        if (!words.overrun && !header[0] && header[1] == 3 && !header[2] && header[3] &&
            header[3] <= UINT32_MAX && !header[4]) {
            *cursor = words;
            *interval = header[3] * 1000;
            return size;
        }
    }
    return 0;
}

/* Each record is a count, a depth and the addresses. A count of 0 ends them. */
static void read_processor_records(struct parser *parser, unsigned word_size)
{
    struct dump *dump = parser->dump;
    struct cursor *rest = &parser->rest;
    while (!parser->failed) {
        struct dump_stack stack = {.first_address = (uint32_t)dump->addresses.count};
        stack.counts[COLUMN_IN_USE].objects = cursor_uint(rest, word_size);
        uint64_t depth = min_u64(cursor_uint(rest, word_size), DUMP_LARGEST);
        struct cursor words = cursor_split(rest, depth * word_size);
        if (rest->overrun || !stack.counts[COLUMN_IN_USE].objects)
            break;
        for (size_t i = 0; i < depth && !parser->failed; i++) {
            uint64_t address = cursor_uint(&words, word_size);
            /* Some unwinders start at the address that the signal handler has already noted. */
            if (i != 1 || address != *vector_last(&dump->addresses))
                parser->failed |= !vector_push(&dump->addresses, address);
        }
        add_stack(parser, stack);
    }
    dump->is_cut = rest->overrun;
}

/* Lines of "ADDRESS NAME", up to "---". */
static void read_symbols(struct parser *parser)
{
    while (cursor_left(&parser->rest) && !parser->failed) {
        struct cursor line = next_line(parser);
        uint64_t address;
        if (scan_literal(&line, "---"))
            return;
        if (scan_hex(&line, &address) && scan_blanks(&line) &&
            !bytes_start_with(scan_rest(&line), "0x") && scan_peek(&line) != '?')
            add_name(parser, &parser->dump->symbols, address, line);
    }
}

/* Empty lines, tcmalloc's warnings, and the headings of `jeprof --raw` come before a header. */
static bool is_preamble(struct cursor line)
{
    return !cursor_left(&line) || scan_literal(&line, "%warn") || scan_literal(&line, "--- ");
}

bool is_dump(struct bytes start)
{
    struct parser parser = {.rest = cursor_at(start, 0, false)};
    uint64_t interval;
    if (scan_processor_header(&parser.rest, &interval))
        return true;
    scan_literal(&parser.rest, "\xef\xbb\xbf");
    struct cursor line;
    do
        line = next_line(&parser);
    while (!cursor_left(&line) && cursor_left(&parser.rest));
    return scan_literal(&line, "heap_v2/") || scan_literal(&line, "heap profile:") ||
           scan_literal(&line, "%warn") || scan_literal(&line, "--- heap") ||
           (scan_literal(&line, "--- symbol") && !cursor_left(&line));
}

/* False if it has no header that we know. */
static bool read_records(struct parser *parser)
{
    struct dump *dump = parser->dump;
    scan_literal(&parser->rest, "\xef\xbb\xbf");
    while (cursor_left(&parser->rest)) {
        unsigned word_size = scan_processor_header(&parser->rest, &dump->interval);
        if (word_size) {
            read_processor_records(parser, word_size);
            return true;
        }
        struct cursor line = next_line(parser);
        if (scan_literal(&line, "--- symbol")) {
            read_symbols(parser);
        } else if (!is_preamble(line)) {
            if ((dump->is_heap = scan_heap_header(line, &dump->interval)))
                read_heap_records(parser);
            return dump->is_heap;
        }
    }
    return false;
}

bool dump_parse(struct dump *dump, const char *name, struct bytes bytes, struct symd_error *error)
{
    if (bytes.size > DUMP_LARGEST)
        return fail(error, SYMD_ERROR_LIMIT, "%s: is larger than %s, the limit for a heap dump",
                    name, size_format(DUMP_LARGEST).text);
    struct parser parser = {.dump = dump, .rest = cursor_at(bytes, 0, false)};
    bool has_header = read_records(&parser);
    if (parser.failed || (has_header && !maps_parse(&dump->maps, scan_rest(&parser.rest))))
        return fail_memory(error);
    return has_header ||
           fail(error, SYMD_ERROR_FORMAT,
                "%s:%zu: is not the header of a profile from jemalloc or gperftools; copy or dump "
                "it again",
                name, parser.line_number);
}

static void names_free(struct dump_names *names)
{
    id_map_free(&names->indexes);
    vector_free(&names->names);
}

void dump_free(struct dump *dump)
{
    vector_free(&dump->addresses);
    vector_free(&dump->stacks);
    vector_free(&dump->shares);
    maps_free(&dump->maps);
    names_free(&dump->threads);
    names_free(&dump->symbols);
    arena_free(&dump->text);
}
