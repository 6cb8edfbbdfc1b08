#include "symd/go/tables.h"

#include "symd/base/intervals.h"

struct column_value {
    uint64_t end; /* first, as the key for searching */
    int32_t value;
};

/* A column can only be read from its start, so a function's are unpacked for searching. */
struct unpacked_function {
    struct go_function function;
    struct column {
        struct column_value *values;
        size_t count;
    } columns[GO_INLINED_CALL + 1];
};

static bool open_tables(struct go_tables *tables)
{
    if (!tables->file || !(tables->file->holdings & ELF_HOLDS_GO_TABLES))
        return false;
    if (once_begin(&tables->opened)) {
        enum go_search outcome = go_runtime_find(&tables->runtime, tables->file);
        tables->is_damaged = outcome == GO_SEARCH_DAMAGED;
        if (outcome == GO_SEARCH_FOUND) {
            tables->functions =
                allocate_zeroed(tables->runtime.header.function_count, sizeof *tables->functions);
            tables->out_of_memory = !tables->functions;
        }
        once_end(&tables->opened);
    }
    return tables->functions != NULL;
}

/* Gives the number of values, and stores them if there is a place. */
static size_t read_column(const struct go_header *header, const struct go_function *function,
                          enum go_column column, struct column_value *values, uint64_t *end)
{
    struct go_steps steps = go_steps_start(header, function->columns[column]);
    size_t count = 0;
    for (*end = 0; *end < function->end - function->start && go_steps_next(&steps); count++) {
        *end = min_u64(steps.end, function->end - function->start);
        if (values)
            values[count] = (struct column_value){*end, steps.value};
    }
    return count;
}

/* Threads that meet here each make a copy, and either will do. NULL if out of memory. */
static const struct unpacked_function *unpack(struct go_tables *tables, uint32_t index)
{
    const struct unpacked_function *known = atomic_load(&tables->functions[index]);
    struct unpacked_function *made = known ? NULL : pool_allocate(&tables->pool, sizeof *made);
    if (!made)
        return known;
    const struct go_header *header = &tables->runtime.header;
    if (!go_function_read(&made->function, header, index))
        made->function = (struct go_function){0};
    for (enum go_column id = 0; id < COUNT_OF(made->columns); id++) {
        struct column *column = &made->columns[id];
        column->count = read_column(header, &made->function, id, NULL, &(uint64_t){0});
        column->values = pool_allocate(&tables->pool, column->count * sizeof *column->values);
        if (!column->values)
            return NULL;
        read_column(header, &made->function, id, column->values, &(uint64_t){0});
    }
    atomic_store(&tables->functions[index], made);
    return made;
}

/* -1 for none. Lowers `*end` to the offset at which the value stops holding. */
static int32_t value_at(const struct column *column, uint64_t offset, uint64_t *end)
{
    size_t passed = count_up_to(column->values, column->count, sizeof *column->values, offset);
    if (passed == column->count)
        return -1;
    *end = min_u64(*end, column->values[passed].end);
    return column->values[passed].value;
}

/* The last function that starts no later; the count if the offset is past them all. */
static uint32_t function_at(const struct go_header *header, uint64_t offset)
{
    uint32_t first = 0;
    for (uint32_t count = header->function_count + 1; count > 1; count -= count / 2)
        first += go_function_start(header, first + count / 2) <= offset ? count / 2 : 0;
    return first;
}

static enum go_outcome visit_frames(const struct go_runtime *runtime,
                                    const struct unpacked_function *unpacked, uint64_t offset,
                                    bool (*visit)(void *context, const struct go_frame *frame),
                                    void *context, uint64_t *end)
{
    const struct go_function *function = &unpacked->function;
    const struct column *columns = unpacked->columns;
    if (!function->name)
        return GO_DAMAGED;
    if (value_at(&columns[GO_LINE], offset, end) < 0)
        return columns[GO_LINE].count || !function->columns[GO_LINE] ? GO_NOT_COVERED : GO_DAMAGED;
    uint64_t elsewhere = UINT64_MAX;
    for (int32_t inner = INT32_MAX;; end = &elsewhere) {
        int32_t index = value_at(&columns[GO_INLINED_CALL], offset, end);
        int32_t line = value_at(&columns[GO_LINE], offset, end);
        const char *file =
            go_file_name(&runtime->header, function, value_at(&columns[GO_FILE], offset, end));
        struct go_inlined_call call = {function->name, function->first_line, 0};
        /* A call is listed after the one that it lies in, which also ends this loop. */
        if (index >= inner || line < 0 || !file ||
            (index >= 0 && !go_inlined_call_read(&call, &runtime->header, runtime->function_data,
                                                 function, (uint32_t)index)))
            return GO_DAMAGED;
        if (!visit(context, &(struct go_frame){call.name, file, (uint32_t)line, call.first_line}))
            return GO_OUT_OF_MEMORY;
        if (index < 0)
            return GO_FOUND;
        inner = index;
        offset = call.place;
    }
}

enum go_outcome go_tables_find(struct go_tables *tables, uint64_t address,
                               bool (*visit)(void *context, const struct go_frame *frame),
                               void *context, uint64_t *end)
{
    if (!open_tables(tables))
        return tables->out_of_memory ? GO_OUT_OF_MEMORY : GO_NOT_COVERED;
    const struct go_runtime *runtime = &tables->runtime;
    uint64_t first = runtime->text + go_function_start(&runtime->header, 0);
    uint32_t index = function_at(&runtime->header, address - runtime->text);
    if (address < first)
        *end = min_u64(*end, first);
    if (address < first || index == runtime->header.function_count)
        return GO_NOT_COVERED;
    const struct unpacked_function *unpacked = unpack(tables, index);
    if (!unpacked)
        return GO_OUT_OF_MEMORY;
    uint64_t start = runtime->text + go_function_start(&runtime->header, index);
    uint64_t reach = runtime->text + go_function_start(&runtime->header, index + 1) - start;
    enum go_outcome outcome =
        visit_frames(runtime, unpacked, address - start, visit, context, &reach);
    *end = min_u64(*end, start + reach);
    if (outcome == GO_DAMAGED)
        tables->is_damaged = true;
    return outcome;
}

bool go_tables_add_symbols(struct go_tables *tables, struct symbol_table *symbols)
{
    if (!open_tables(tables))
        return !tables->out_of_memory;
    const struct go_header *header = &tables->runtime.header;
    for (uint32_t i = 0; i < header->function_count; i++) {
        struct go_function function;
        if (!go_function_read(&function, header, i)) {
            tables->is_damaged = true;
            continue;
        }
        struct symbol symbol = {.address = tables->runtime.text + function.start,
                                .name = function.name,
                                .binding = STB_GLOBAL,
                                .is_function = true};
        /* This is the shortest column, and ends where the padding starts. */
        read_column(header, &function, GO_FRAME_SIZE, NULL, &symbol.size);
        if (symbol.size && !vector_push(&symbols->symbols, symbol))
            return false;
    }
    return true;
}

void go_tables_free(struct go_tables *tables)
{
    free((void *)tables->functions);
    pool_free(&tables->pool);
}
