#include "symd/index/flatten.h"

/* One caller of the previous row. The next row mostly has the same, and then interns nothing. */
struct level {
    struct raw_frame frame;
    uint32_t run; /* the run that ends with this caller */
};

struct flattener {
    struct index_tables *tables;
    struct id_map strings_by_pointer; /* saves hashing the same long name again and again */
    struct id_map runs;               /* (the run without its last frame, that frame) */
    VECTOR(struct level) levels;      /* outermost first */
    bool failed;
};

static uint32_t checked(struct flattener *flattener, uint32_t id)
{
    flattener->failed |= id == NO_ID;
    return id;
}

static uint32_t string_id(struct flattener *flattener, const char *string)
{
    if (!string)
        return NO_ID;
    uint32_t *id = id_map_slot(&flattener->strings_by_pointer, (uintptr_t)string);
    if (id && *id == NO_ID)
        *id = intern(&flattener->tables->strings, string, strlen(string) + 1);
    return checked(flattener, id ? *id : NO_ID);
}

static uint32_t record_id(struct flattener *flattener, struct interner *table, const void *record,
                          uint32_t size)
{
    return checked(flattener, intern(table, record, size)) / size;
}

static uint32_t frame_id(struct flattener *flattener, const struct raw_frame *raw)
{
    struct index_routine routine = {.source_name = NO_ID,
                                    .declaration_line = raw->declaration_line};
    routine.linkage_name = string_id(flattener, raw->linkage_name);
    if (source_name_matters(raw->linkage_name, raw->source_name))
        routine.source_name = string_id(flattener, raw->source_name);
    routine.file = string_id(flattener, raw->file);
    struct index_frame frame = {
        record_id(flattener, &flattener->tables->routines, &routine, sizeof routine), raw->line,
        raw->column, raw->discriminator};
    return record_id(flattener, &flattener->tables->frames, &frame, sizeof frame);
}

/* Writes the run of all levels so far plus `frame`: by extending the last run, if that is theirs.
 */
static uint32_t write_run(struct flattener *flattener, uint32_t prefix, uint32_t frame)
{
    __auto_type callers = &flattener->tables->callers;
    size_t depth = flattener->levels.count;
    if (callers->count + depth >= NO_ID - 1 || !vector_reserve(callers, depth + 1))
        return NO_ID;
    if (depth && prefix != callers->count - 1) {
        memcpy(callers->items + callers->count, callers->items + prefix + 1 - depth,
               depth * sizeof *callers->items);
        callers->count += depth;
    }
    callers->items[callers->count] = frame | (depth ? 0 : CALLER_IS_OUTERMOST);
    return (uint32_t)callers->count++;
}

static uint32_t last_run(const struct flattener *flattener)
{
    return flattener->levels.count ? vector_last(&flattener->levels)->run : NO_ID;
}

static void push_level(struct flattener *flattener, const struct raw_frame *raw)
{
    uint32_t prefix = last_run(flattener);
    uint32_t frame = frame_id(flattener, raw);
    uint32_t *run = id_map_slot(&flattener->runs, (uint64_t)prefix << 32 | (frame + 1));
    if (run && *run == NO_ID)
        *run = write_run(flattener, prefix, frame);
    flattener->failed |=
        !run || *run == NO_ID || !vector_push(&flattener->levels, (struct level){*raw, *run});
}

static struct index_row make_row(struct flattener *flattener, const struct chain *chain)
{
    struct index_row row = {(uint32_t)chain->reason << ROW_FRAME_BITS | ROW_NO_FRAME, NO_ID};
    if (chain->frames.count == 0)
        return row;
    const struct raw_frame *outermost = vector_last(&chain->frames);
    size_t caller_count = chain->frames.count - 1;
    size_t shared = 0;
    while (shared < min_u64(caller_count, flattener->levels.count) &&
           memcmp(&flattener->levels.items[shared].frame, outermost - shared, sizeof *outermost) ==
               0)
        shared++;
    flattener->levels.count = shared;
    for (; shared < caller_count && !flattener->failed; shared++)
        push_level(flattener, outermost - shared);
    row.leaf =
        (uint32_t)chain->reason << ROW_FRAME_BITS | frame_id(flattener, &chain->frames.items[0]);
    row.callers = last_run(flattener);
    return row;
}

/* Gives every block up to `block` its entry. */
static bool extend_directory(struct index_tables *tables, uint64_t block)
{
    while (tables->directory.count <= block)
        if (!vector_push(&tables->directory, (uint32_t)tables->rows.count))
            return false;
    return true;
}

static bool flatten_code(struct flattener *flattener, struct decoder *decoder,
                         const struct index_region *region)
{
    struct index_tables *tables = flattener->tables;
    CLEANUP(chain_free) struct chain chain = {0};
    for (uint64_t address = region->start, end; address < region->end; address = end) {
        end = region->end;
        if (!decoder_find(decoder, address, &chain, &end))
            return false;
        struct index_row row = make_row(flattener, &chain);
        if (flattener->failed || tables->rows.count >= NO_ID)
            return false;
        uint64_t offset = address - region->start;
        if (offset && memcmp(&row, vector_last(&tables->rows), sizeof row) == 0)
            continue;
        if (!extend_directory(tables, region->first_block + (offset >> INDEX_BLOCK_BITS)) ||
            !vector_push(&tables->keys, (uint8_t)offset) || !vector_push(&tables->rows, row))
            return false;
    }
    return extend_directory(tables, region->first_block +
                                        ((region->end - 1 - region->start) >> INDEX_BLOCK_BITS));
}

static bool flatten_symbols(struct flattener *flattener, struct decoder *decoder)
{
    struct symbol_view view = decoder_symbols(decoder);
    for (uint32_t i = 0; i < view.count; i++) {
        struct symbol symbol = view.get(view.source, i);
        struct index_symbol record = {symbol.address,
                                      (uint32_t)symbol.size,
                                      string_id(flattener, symbol.name),
                                      symbol.enclosing,
                                      NO_ID,
                                      0,
                                      symbol.is_label};
        if (!layout_is_code(&decoder->layout, symbol.address)) {
            const struct variable *variable = decoder_variable(decoder, &symbol);
            record.file = string_id(flattener, variable ? variable->file : symbol.file);
            record.line = variable ? variable->line : 0;
        }
        if (!vector_push(&flattener->tables->symbols, record))
            return false;
    }
    return !flattener->failed;
}

bool index_flatten(struct index_tables *tables, struct decoder *decoder)
{
    struct flattener flattener = {.tables = tables};
    bool ok = true;
    vector_each(region, &decoder->layout.regions) {
        struct index_region record = {region->start, region->end, region->is_code,
                                      (uint32_t)tables->directory.count};
        ok = ok && vector_push(&tables->regions, record) &&
             (!region->is_code || flatten_code(&flattener, decoder, &record));
    }
    ok = ok && vector_push(&tables->directory, (uint32_t)tables->rows.count) &&
         flatten_symbols(&flattener, decoder);
    id_map_free(&flattener.strings_by_pointer);
    id_map_free(&flattener.runs);
    vector_free(&flattener.levels);
    return ok;
}

void index_tables_free(struct index_tables *tables)
{
    vector_free(&tables->regions);
    vector_free(&tables->directory);
    vector_free(&tables->keys);
    vector_free(&tables->rows);
    vector_free(&tables->callers);
    interner_free(&tables->frames);
    interner_free(&tables->routines);
    vector_free(&tables->symbols);
    interner_free(&tables->strings);
}
