#include "symd/resolve/jitdump.h"

#include "symd/base/intervals.h"

enum {
    RECORD_LOAD = 0,
    RECORD_MOVE = 1,
    RECORD_LINES = 2,
    RECORD_START_SIZE = 16,
    FILE_HEADER_SIZE = 40,
    FLAG_OWN_CLOCK = 1,
    SIZE_OF_ELF_HEADER = 0x40,
};

/* V8 and Dart, which leave this in the header's padding, count lines from before an ELF header. */
#define MARK_OF_BIASED_LINES 0xdeadbeef

/* In place of a file's name: the same as in the entry before. */
#define SAME_FILE "\xff"

bool starts_like_jitdump(struct bytes start)
{
    return bytes_start_with(start, "DTiJ") || bytes_start_with(start, "JiTD");
}

struct parser {
    struct jitdump *dump;
    struct id_map by_index;        /* functions, by the runtime's number for them */
    struct id_map by_address;      /* places in `waiting` */
    VECTOR(struct cursor) waiting; /* lines come before their function */
    uint64_t end;                  /* of the image so far */
    uint64_t least_distance;       /* from a function's start to its first line */
    bool failed;
};

static void put(struct parser *parser, struct id_map *map, uint64_t key, size_t value)
{
    uint32_t *slot = id_map_slot(map, add_saturating(key, 1));
    parser->failed |= !slot;
    if (slot)
        *slot = (uint32_t)value;
}

static void read_lines(struct parser *parser, struct cursor body)
{
    uint64_t address = cursor_u64(&body);
    put(parser, &parser->by_address, address, parser->waiting.count);
    parser->failed |= !vector_push(&parser->waiting, body);
    uint64_t count = cursor_u64(&body), first = cursor_u64(&body);
    if (count && !body.overrun)
        parser->least_distance = min_u64(parser->least_distance, first - address);
}

static void read_load(struct parser *parser, struct cursor body, uint64_t time)
{
    struct jitdump *dump = parser->dump;
    struct jit_function function = {.offset = parser->end, .lines = cursor_split(&body, 0)};
    cursor_skip(&body, 2 * sizeof(uint32_t) + sizeof(uint64_t));
    function.address = cursor_u64(&body);
    function.size = cursor_u64(&body);
    uint64_t index = cursor_u64(&body);
    function.name = cursor_string(&body);
    if (body.overrun || !function.size || function.size > UINT32_MAX)
        return;
    memset(dump->contents.data + (body.at - (const uint8_t *)dump->contents.data), 0,
           cursor_left(&body));
    uint32_t lines = id_map_find(&parser->by_address, add_saturating(function.address, 1));
    if (lines < parser->waiting.count) {
        function.lines = parser->waiting.items[lines];
        parser->waiting.items[lines] = cursor_split(&body, 0);
    }
    parser->end += function.size + 1; /* a return address may lie just past the end */
    put(parser, &parser->by_index, index, dump->functions.count);
    parser->failed |=
        !vector_push(&dump->loads, {time, function.address, (uint32_t)dump->functions.count}) ||
        !vector_push(&dump->functions, function);
}

static void read_move(struct parser *parser, struct cursor body, uint64_t time)
{
    cursor_skip(&body, 2 * sizeof(uint32_t) + 2 * sizeof(uint64_t));
    uint64_t address = cursor_u64(&body);
    cursor_skip(&body, sizeof(uint64_t));
    uint32_t function = id_map_find(&parser->by_index, add_saturating(cursor_u64(&body), 1));
    if (!body.overrun && function != NO_ID)
        parser->failed |= !vector_push(&parser->dump->loads, {time, address, function});
}

static int compare_loads(const void *left, const void *right)
{
    const struct jit_load *a = left, *b = right;
    return compare_u64(a->time, b->time) ?: compare_u64(a->function, b->function);
}

static void read_records(struct parser *parser, struct cursor file)
{
    while (!parser->failed) {
        uint32_t type = cursor_u32(&file), size = cursor_u32(&file);
        uint64_t time = cursor_u64(&file);
        struct cursor body = cursor_split(&file, size - RECORD_START_SIZE);
        if (file.overrun || size < RECORD_START_SIZE)
            return;
        if (type == RECORD_LOAD)
            read_load(parser, body, time);
        else if (type == RECORD_MOVE)
            read_move(parser, body, time);
        else if (type == RECORD_LINES)
            read_lines(parser, body);
    }
}

bool jitdump_parse(struct jitdump *dump)
{
    struct bytes bytes = {(const uint8_t *)dump->contents.data, dump->contents.length};
    dump->functions.count = dump->loads.count = 0;
    if (!starts_like_jitdump(bytes))
        return true;
    bool big_endian = *bytes.data == 'J';
    struct cursor header = cursor_at(bytes, 2 * sizeof(uint32_t), big_endian);
    uint64_t header_size = max_u64(cursor_u32(&header), FILE_HEADER_SIZE);
    cursor_skip(&header, sizeof(uint32_t));
    uint32_t padding = cursor_u32(&header);
    dump->pid = (int32_t)cursor_u32(&header);
    cursor_skip(&header, sizeof(uint64_t));
    dump->has_own_clock = cursor_u64(&header) & FLAG_OWN_CLOCK;

    struct parser parser = {.dump = dump, .least_distance = 2 * (uint64_t)SIZE_OF_ELF_HEADER};
    read_records(&parser, cursor_at(bytes, header_size, big_endian));
    vector_sort(&dump->loads, compare_loads);
    bool is_biased = padding == MARK_OF_BIASED_LINES && parser.least_distance >= SIZE_OF_ELF_HEADER;
    dump->line_bias = is_biased ? SIZE_OF_ELF_HEADER : 0;
    id_map_free(&parser.by_index);
    id_map_free(&parser.by_address);
    vector_free(&parser.waiting);
    return !parser.failed;
}

const struct jit_function *jitdump_function_at(const struct jitdump *dump, uint64_t offset)
{
    const struct jit_function *all = dump->functions.items;
    size_t passed = count_up_to(all, dump->functions.count, sizeof *all, offset);
    return passed && offset - all[passed - 1].offset < all[passed - 1].size ? &all[passed - 1]
                                                                            : NULL;
}

struct jit_line jitdump_line(const struct jitdump *dump, const struct jit_function *function,
                             uint64_t distance)
{
    struct cursor entries = function->lines;
    struct jit_line best = {0};
    const char *file = NULL;
    uint64_t nearest = 0;
    for (uint64_t count = cursor_u64(&entries); count; count--) {
        uint64_t start = cursor_u64(&entries) - dump->line_bias - function->address;
        uint32_t line = cursor_u32(&entries);
        cursor_skip(&entries, sizeof(uint32_t));
        const char *name = cursor_string(&entries);
        if (entries.overrun)
            break;
        file = strcmp(name, SAME_FILE) == 0 ? file : name;
        if (start <= distance && start >= nearest) {
            nearest = start;
            best = (struct jit_line){file, line <= INT32_MAX ? line : 0};
        }
    }
    return best;
}

void jitdump_free(struct jitdump *dump)
{
    text_free(&dump->contents);
    vector_free(&dump->functions);
    vector_free(&dump->loads);
}
