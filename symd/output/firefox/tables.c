#include "symd/output/firefox/tables.h"

#include "symd/base/file.h"

#include <ctype.h>

/* The profiler wants -1 for some empty cells, and null for others. */
struct column {
    const char *name;
    const char *empty;
    bool is_constant; /* always empty, and not stored */
};

#define STORED(name, empty) \
    {                       \
        name, empty, false  \
    }
#define CONSTANT(name, value) \
    {                         \
        name, value, true     \
    }

/* The stored columns are in the order of the cells in a row. */
static const struct column node_columns[] = {STORED("frame", ""), STORED("prefixOffset", ""), {0}};

static const struct column frame_columns[] = {STORED("func", ""),
                                              STORED("category", ""),
                                              STORED("inlineDepth", ""),
                                              STORED("lib", "-1"),
                                              STORED("address", "-1"),
                                              STORED("nativeSymbol", "null"),
                                              STORED("line", "null"),
                                              STORED("column", "null"),
                                              CONSTANT("subcategory", "0"),
                                              CONSTANT("innerWindowID", "null"),
                                              CONSTANT("originalLocation", "null"),
                                              {0}};

static const struct column function_columns[] = {STORED("name", ""),
                                                 STORED("resource", "-1"),
                                                 STORED("source", "null"),
                                                 STORED("lineNumber", "null"),
                                                 CONSTANT("columnNumber", "null"),
                                                 CONSTANT("isJS", "false"),
                                                 CONSTANT("relevantForJS", "false"),
                                                 CONSTANT("originalLocation", "null"),
                                                 {0}};

static const struct column symbol_columns[] = {STORED("libIndex", ""),
                                               STORED("address", ""),
                                               STORED("name", ""),
                                               STORED("functionSize", "null"),
                                               {0}};

static const struct column source_columns[] = {
    STORED("filename", ""),       CONSTANT("id", "null"),           CONSTANT("startLine", "1"),
    CONSTANT("startColumn", "1"), CONSTANT("sourceMapURL", "null"), {0}};

static const struct column resource_columns[] = {
    STORED("name", ""), CONSTANT("host", "null"), CONSTANT("type", "1"), {0}};

static const struct column source_location_columns[] = {
    STORED("source", ""), STORED("line", ""), STORED("column", ""), {0}};

struct category_style category_style(unsigned category)
{
    static const struct category_style styles[CATEGORY_COUNT] = {
        [SYMD_ORIGIN_UNKNOWN] = {"Other", "grey"},
        [SYMD_ORIGIN_OWN] = {"Own code", "yellow"},
        [SYMD_ORIGIN_DEPENDENCY] = {"Dependencies", "blue"},
        [SYMD_ORIGIN_STANDARD] = {"Standard library", "green"},
        [SYMD_ORIGIN_KERNEL] = {"Kernel", "orange"},
        [CATEGORY_BLOCKING_WORKER] = {"Blocking its worker", "red"},
        [CATEGORY_BLOCKED] = {"Blocked", "purple"},
        [CATEGORY_PREEMPTED] = {"Preempted", "brown"},
        [CATEGORY_IDLE] = {"Idle", "transparent"},
    };
    return styles[category];
}

static uint32_t add_row(struct firefox_tables *tables, cell_list *table, const uint32_t *cells,
                        size_t width)
{
    if (!vector_reserve(table, width)) {
        tables->failed = true;
        return 0;
    }
    memcpy(table->items + table->count, cells, width * sizeof *cells);
    table->count += width;
    return (uint32_t)(table->count / width - 1);
}

#define ADD_ROW(tables, table, ...)                                    \
    add_row(tables, &(tables)->table, (const uint32_t[]){__VA_ARGS__}, \
            sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

/* Notes the row that a key has got, and returns it. */
static uint32_t remember(struct firefox_tables *tables, struct id_map *rows, uint64_t key,
                         uint32_t row)
{
    uint32_t *slot = id_map_slot(rows, key);
    tables->failed |= !slot;
    return slot ? *slot = row : row;
}

static uint64_t pair_key(uint32_t first, uint32_t second)
{
    return ((uint64_t)first << 32 | second) + 1;
}

/* The profile keeps each string once, so its address will do as a key. */
uint32_t firefox_string(struct firefox_tables *tables, const char *string)
{
    uint32_t row = id_map_find(&tables->string_rows, (uintptr_t)string);
    if (row != NO_ID)
        return row;
    tables->failed |= !vector_push(&tables->strings, string);
    return remember(tables, &tables->string_rows, (uintptr_t)string,
                    (uint32_t)tables->strings.count - 1);
}

/*
 * The profiler gives a function one file. That is the file of the line nearest to its declaration,
 * as the others come from macros.
 */
bool firefox_tables_start(struct firefox_tables *tables)
{
    const struct symd_stacks_counts *counts = symd_stacks_counts(tables->stacks);
    AUTO_FREE uint64_t *closeness = allocate_zeroed(counts->functions, sizeof *closeness);
    tables->leaves = allocate_zeroed(counts->stacks, sizeof *tables->leaves);
    tables->homes = allocate_zeroed(counts->functions, sizeof(struct symd_source_frame *));
    tables->function_rows = allocate_zeroed(counts->functions, sizeof *tables->function_rows);
    tables->runs = allocate_zeroed(counts->locations, sizeof *tables->runs);
    if (!closeness || !tables->leaves || !tables->homes || !tables->function_rows || !tables->runs)
        return false;
    const struct symd_source_frame *frame;
    for (uint32_t id = 0; (frame = symd_stacks_frame(tables->stacks, id)); id++) {
        uint32_t declared = symd_stacks_function(tables->stacks, frame->function)->declaration_line;
        uint64_t score = frame->line ? UINT64_MAX - (frame->line - declared) : 1;
        if (frame->file != SYMD_NONE && score > closeness[frame->function]) {
            closeness[frame->function] = score;
            tables->homes[frame->function] = frame;
        }
    }
    return true;
}

void firefox_tables_free(struct firefox_tables *tables)
{
    cell_list *lists[] = {&tables->nodes, &tables->frames, &tables->functions, &tables->symbols,
                          &tables->sources};
    struct id_map *maps[] = {&tables->string_rows, &tables->node_rows, &tables->symbol_rows,
                             &tables->source_rows};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vector_free(lists[i]);
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        id_map_free(maps[i]);
    vector_free(&tables->strings);
    interner_free(&tables->function_keys);
    free(tables->leaves);
    free(tables->function_rows);
    free(tables->runs);
    free(tables->homes);
    vector_free(&tables->source_origins);
}

static uint32_t source_row(struct firefox_tables *tables, const struct symd_source_frame *home)
{
    uint32_t row = home ? id_map_find(&tables->source_rows, home->file + 1ULL) : NO_ID;
    if (row != NO_ID || !home)
        return row;
    uint32_t name = firefox_string(tables, symd_stacks_file(tables->stacks, home->file));
    tables->failed |= !vector_push(&tables->source_origins, home->origin);
    return remember(tables, &tables->source_rows, home->file + 1ULL,
                    ADD_ROW(tables, sources, name));
}

/* Instances that have one name and one source are one function, as in the report. */
static uint32_t function_row(struct firefox_tables *tables, uint32_t id)
{
    if (tables->function_rows[id])
        return tables->function_rows[id] - 1;
    const struct symd_source_function *function = symd_stacks_function(tables->stacks, id);
    const uint32_t cells[] = {firefox_string(tables, function->name), function->image,
                              source_row(tables, tables->homes[id]),
                              function->declaration_line ?: NO_ID};
    uint32_t offset = intern(&tables->function_keys, cells, sizeof cells);
    tables->failed |= offset == NO_ID;
    if (offset / sizeof *cells == tables->functions.count)
        add_row(tables, &tables->functions, cells, COUNT_OF(cells));
    tables->function_rows[id] = offset / (uint32_t)sizeof cells + 1;
    return tables->function_rows[id] - 1;
}

/* From the start of its library, and inside the call for a return address. It must fit 31 bits. */
static uint32_t relative_address(const struct symd_location *location)
{
    bool is_movable = location->address_in_file && location->address_in_file != location->address &&
                      location->address_in_file <= INT32_MAX;
    uint64_t address =
        (is_movable ? location->address_in_file : location->offset) - location->is_return_address;
    return location->image != SYMD_NONE && address <= INT32_MAX ? (uint32_t)address : NO_ID;
}

static uint32_t symbol_row(struct firefox_tables *tables, const struct symd_location *location,
                           uint32_t address)
{
    uint64_t start = (uint64_t)address + location->is_return_address - location->symbol_offset;
    if (!location->has_symbol || address == NO_ID || start > INT32_MAX)
        return NO_ID;
    uint64_t key = pair_key(location->image, (uint32_t)start);
    uint32_t row = id_map_find(&tables->symbol_rows, key);
    if (row != NO_ID)
        return row;
    const struct symd_source_frame *outermost =
        symd_stacks_frame(tables->stacks, location->frames[location->frame_count - 1]);
    uint32_t name =
        firefox_string(tables, symd_stacks_function(tables->stacks, outermost->function)->name);
    uint32_t size = (uint32_t)min_u64(location->symbol_size, INT32_MAX);
    return remember(
        tables, &tables->symbol_rows, key,
        ADD_ROW(tables, symbols, location->image, (uint32_t)start, name, size ?: NO_ID));
}

static struct frame_run run_of_location(struct firefox_tables *tables, uint32_t id)
{
    if (tables->runs[id].count)
        return tables->runs[id];
    uint32_t row = 0;
    const struct symd_location *location = symd_stacks_location(tables->stacks, id);
    uint32_t address = relative_address(location), symbol = symbol_row(tables, location, address);
    for (uint32_t depth = 0; depth < location->frame_count; depth++) {
        const struct symd_source_frame *frame =
            symd_stacks_frame(tables->stacks, location->frames[location->frame_count - 1 - depth]);
        const struct symd_source_frame *home = tables->homes[frame->function];
        bool has_line = frame->line && home && frame->file == home->file;
        uint32_t function = function_row(tables, frame->function);
        row = ADD_ROW(tables, frames, function, frame->origin, depth, location->image, address,
                      symbol, has_line ? frame->line : NO_ID,
                      has_line && frame->column ? frame->column : NO_ID);
    }
    return tables->runs[id] =
               (struct frame_run){row + 1 - location->frame_count, location->frame_count};
}

/* The node below `parent`, which may be NO_ID, for a run of frames. */
static uint32_t descend(struct firefox_tables *tables, uint32_t parent, struct frame_run run)
{
    uint32_t *known = id_map_slot(&tables->node_rows, pair_key(parent, run.first));
    tables->failed |= !known;
    if (known && *known != NO_ID)
        return *known;
    for (uint32_t i = 0; i < run.count; i++) {
        uint32_t row = (uint32_t)(tables->nodes.count / 2);
        parent = ADD_ROW(tables, nodes, run.first + i, parent == NO_ID ? 0 : row - parent);
    }
    return known ? *known = parent : parent;
}

static bool is_label(const struct symd_stacks *stacks, uint32_t location)
{
    uint32_t frame = symd_stacks_location(stacks, location)->frames[0];
    return symd_stacks_function(stacks, symd_stacks_frame(stacks, frame)->function)->is_label;
}

uint32_t firefox_stack(struct firefox_tables *tables, uint32_t id)
{
    if (tables->leaves[id])
        return tables->leaves[id] - 1;
    const struct symd_stack *stack = symd_stacks_stack(tables->stacks, id);
    uint32_t row = NO_ID;
    uint32_t innermost = stack->location_count > 1 && is_label(tables->stacks, stack->locations[0]);
    for (uint32_t i = stack->location_count; i-- > innermost;)
        row = descend(tables, row, run_of_location(tables, stack->locations[i]));
    tables->leaves[id] = row + 1;
    return row;
}

uint32_t firefox_stack_of_wait(struct firefox_tables *tables, uint32_t row, enum category category)
{
    uint32_t *frame = &tables->wait_frames[category];
    if (!*frame) {
        const uint32_t cells[] = {firefox_string(tables, category_style(category).name), NO_ID,
                                  NO_ID, NO_ID};
        tables->failed |= intern(&tables->function_keys, cells, sizeof cells) == NO_ID;
        uint32_t function = add_row(tables, &tables->functions, cells, COUNT_OF(cells));
        *frame =
            1 + ADD_ROW(tables, frames, function, category, 0, NO_ID, NO_ID, NO_ID, NO_ID, NO_ID);
    }
    return descend(tables, row, (struct frame_run){*frame - 1, 1});
}

/* Leaves the table's object open, for more columns. */
static void begin_table(struct json_writer *json, struct gzip_writer *gzip, const char *name,
                        const struct column *columns, const cell_list *cells)
{
    size_t width = 0;
    while (columns[width].name && !columns[width].is_constant)
        width++;
    size_t length = cells->count / max_u64(width, 1);
    json_begin_object(json, name);
    json_put_number(json, "length", length);
    for (size_t i = 0; columns[i].name; i++) {
        size_t empty_size = strlen(columns[i].empty);
        json_begin_array(json, columns[i].name);
        for (size_t row = 0; row < length; row++) {
            uint32_t cell = i < width ? cells->items[row * width + i] : NO_ID;
            if (cell == NO_ID)
                text_append(json_begin_value(json, NULL), columns[i].empty, empty_size);
            else
                json_put_number(json, NULL, cell);
            if (row % 4096 == 0)
                gzip_writer_pump(gzip, json->out);
        }
        json_end_array(json);
    }
}

/* Breakpad reads the first 16 bytes of a build-id as a little-endian GUID, and appends an age. */
static void put_breakpad_id(struct json_writer *json, const char *build_id)
{
    static const uint8_t byte_order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    char id[] = "000000000000000000000000000000000";
    for (size_t i = 0; i < 2 * COUNT_OF(byte_order); i++) {
        size_t from = (size_t)2 * byte_order[i / 2] + i % 2;
        if (from < strlen(build_id))
            id[i] = (char)toupper((unsigned char)build_id[from]);
    }
    json_put_string(json, "breakpadId", id);
}

static void write_libraries(struct firefox_tables *tables, const char *architecture,
                            struct json_writer *json, cell_list *resources)
{
    const struct symd_image *image;
    json_begin_array(json, "libs");
    for (uint32_t id = 0; (image = symd_stacks_image(tables->stacks, id)); id++) {
        const char *path = image->path ?: "", *name = path_base_name(path);
        tables->failed |= !vector_push(resources, firefox_string(tables, name));
        json_begin_object(json, NULL);
        json_put_string(json, "arch", architecture);
        json_put_string(json, "name", name);
        json_put_string(json, "path", path);
        json_put_string(json, "debugName", name);
        json_put_string(json, "debugPath", path);
        put_breakpad_id(json, image->build_id ?: "");
        json_put_string(json, "codeId", image->build_id);
        json_end_object(json);
    }
    json_end_array(json);
}

void firefox_tables_write(struct firefox_tables *tables, struct source_reader sources,
                          const char *architecture, struct json_writer *json,
                          struct gzip_writer *gzip)
{
    AUTO_VECTOR cell_list resources = {0};
    write_libraries(tables, architecture, json, &resources);
    const struct {
        const char *name;
        const struct column *columns;
        const cell_list *cells;
    } all[] = {
        {"stackTable", node_columns, &tables->nodes},
        {"frameTable", frame_columns, &tables->frames},
        {"funcTable", function_columns, &tables->functions},
        {"nativeSymbols", symbol_columns, &tables->symbols},
        {"resourceTable", resource_columns, &resources},
        {"sourceLocationTable", source_location_columns, &(cell_list){0}},
    };
    json_begin_object(json, "shared");
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        begin_table(json, gzip, all[i].name, all[i].columns, all[i].cells);
        json_end_object(json);
    }

    begin_table(json, gzip, "sources", source_columns, &tables->sources);
    json_begin_array(json, "content");
    for (size_t i = 0; i < tables->sources.count && !tables->failed; i++) {
        const char *path = tables->strings.items[tables->sources.items[i]];
        json_put_string(json, NULL,
                        sources.read
                            ? sources.read(sources.context, path, tables->source_origins.items[i])
                            : NULL);
        gzip_writer_pump(gzip, json->out);
    }
    json_end_array(json);
    json_end_object(json);

    json_begin_array(json, "stringArray");
    vector_each(string, &tables->strings) {
        json_put_string(json, NULL, *string);
        gzip_writer_pump(gzip, json->out);
    }
    json_end_array(json);
    json_end_object(json);
}
