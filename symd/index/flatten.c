#include "symd/index/flatten.h"

#include "symd/base/parallel.h"
#include "symd/index/stretch.h"

/* The bytes of code in a stretch. Its rows and scopes then stay in a core's own cache. */
enum {
    STRETCH_SIZE = 16 << 10
};

struct flattener {
    struct index_tables *tables;
    struct decoder *decoder;
    const struct index_region *region; /* that is being flattened */

    struct id_map strings_by_pointer; /* saves hashing the same long name again and again */
    VECTOR(uint32_t) routine_ids;     /* by their number in the stretch that is being merged */
    bool failed;

    struct {
        _Alignas(64) struct stretch stretch; /* on cache lines of its own */
    } slots[PARALLEL_MAX_SLOTS];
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

static uint32_t routine_id(struct flattener *flattener, const struct raw_routine *raw)
{
    struct index_routine routine = {.source_name = NO_ID,
                                    .declaration_line = (uint32_t)raw->declaration_line};
    routine.linkage_name = string_id(flattener, raw->linkage_name);
    if (source_name_matters(raw->linkage_name, raw->source_name))
        routine.source_name = string_id(flattener, raw->source_name);
    routine.file = string_id(flattener, raw->file);
    uint32_t offset = intern(&flattener->tables->routines, &routine, sizeof routine);
    return checked(flattener, offset) / sizeof routine;
}

static void merge_scopes(struct flattener *flattener, const struct stretch *stretch)
{
    const struct raw_routine *routines = (const void *)stretch->routines.bytes.items;
    flattener->failed |= !vector_reserve(&flattener->routine_ids, stretch->routines.count);
    uint32_t *ids = flattener->routine_ids.items;
    for (size_t i = 0; i < stretch->routines.count && !flattener->failed; i++)
        ids[i] = routine_id(flattener, &routines[i]);

    const struct stretch_scope *scopes = (const void *)stretch->scopes.bytes.items;
    for (uint32_t i = 0; i < stretch->scopes.count && !flattener->failed; i++) {
        struct index_scope scope = {
            .routine = scopes[i].routine == NO_ID ? NO_ID : ids[scopes[i].routine],
            .caller_distance = scopes[i].caller == NO_ID ? 0 : i - scopes[i].caller,
            .call = scopes[i].call,
        };
        packer_add(&flattener->tables->scopes, &scope, sizeof scope);
    }
}

/* Gives every block up to the one at this offset in the region its entry. */
static void extend_directory(struct flattener *flattener, uint64_t offset)
{
    struct index_tables *tables = flattener->tables;
    uint64_t block = flattener->region->first_block + (offset >> INDEX_BLOCK_BITS);
    while (tables->directory.count <= block && !flattener->failed)
        flattener->failed = !vector_push(&tables->directory, tables->rows.count);
}

static void merge_stretch(void *context, size_t number, unsigned slot)
{
    struct flattener *flattener = context;
    struct index_tables *tables = flattener->tables;
    const struct stretch *stretch = &flattener->slots[slot].stretch;
    flattener->failed |= stretch->failed || !vector_reserve(&tables->keys, stretch->rows.count);
    if (flattener->failed)
        return;
    uint32_t first_scope = tables->scopes.count;
    merge_scopes(flattener, stretch);
    vector_each(entry, &stretch->rows) {
        extend_directory(flattener, (uint64_t)number * STRETCH_SIZE + entry->offset);
        tables->keys.items[tables->keys.count++] = (uint8_t)entry->offset;
        struct index_row row = entry->row;
        row.scope += first_scope;
        packer_add(&tables->rows, &row, sizeof row);
    }
}

static void fill_stretch(void *context, size_t number, unsigned slot)
{
    struct flattener *flattener = context;
    uint64_t start = flattener->region->start + (uint64_t)number * STRETCH_SIZE;
    stretch_fill(&flattener->slots[slot].stretch, flattener->decoder, start,
                 start + min_u64(STRETCH_SIZE, flattener->region->end - start));
}

static void flatten_region(struct flattener *flattener, const struct region *region)
{
    struct index_tables *tables = flattener->tables;
    struct index_region record = {region->start, region->end, region->is_code,
                                  (uint32_t)tables->directory.count};
    flattener->failed |= !vector_push(&tables->regions, record);
    if (!region->is_code || flattener->failed)
        return;
    uint64_t last_offset = region->end - 1 - region->start;
    flattener->region = vector_last(&tables->regions);
    parallel_in_order(flattener->decoder->inputs.threads, (size_t)(last_offset / STRETCH_SIZE + 1),
                      fill_stretch, merge_stretch, flattener);
    extend_directory(flattener, last_offset);
}

static void flatten_symbols(struct flattener *flattener)
{
    struct decoder *decoder = flattener->decoder;
    struct symbol_view view = decoder_symbols(decoder);
    for (uint32_t i = 0; i < view.count && !flattener->failed; i++) {
        struct symbol symbol = view.get(view.source, i);
        struct index_symbol record = {
            .size = (uint32_t)symbol.size,
            .name = string_id(flattener, symbol.name),
            .enclosing = symbol.enclosing,
            .file = NO_ID,
            .is_label = symbol.is_label,
        };
        if (!layout_is_code(&decoder->layout, symbol.address)) {
            const struct variable *variable = decoder_variable(decoder, &symbol);
            record.file = string_id(flattener, variable ? variable->file : symbol.file);
            record.line = variable ? variable->line : 0;
        }
        packer_add(&flattener->tables->symbols, &record, sizeof record);
        flattener->failed |= !vector_push(&flattener->tables->symbol_addresses, symbol.address);
    }
}

static void flattener_free(struct flattener *flattener)
{
    id_map_free(&flattener->strings_by_pointer);
    vector_free(&flattener->routine_ids);
    for (size_t i = 0; i < COUNT_OF(flattener->slots); i++)
        stretch_free(&flattener->slots[i].stretch);
}

bool index_flatten(struct index_tables *tables, struct decoder *decoder)
{
    tables->scopes.is_even = true; /* a lookup reads several, one after the other */
    CLEANUP(flattener_free) struct flattener flattener = {.tables = tables, .decoder = decoder};
    vector_each(region, &decoder->layout.regions)
        flatten_region(&flattener, region);
    flatten_symbols(&flattener);
    return !flattener.failed && vector_push(&tables->directory, tables->rows.count) &&
           packer_finish(&tables->rows) && packer_finish(&tables->scopes) &&
           packer_finish(&tables->symbols);
}

void index_tables_free(struct index_tables *tables)
{
    vector_free(&tables->regions);
    vector_free(&tables->directory);
    vector_free(&tables->keys);
    packer_free(&tables->rows);
    packer_free(&tables->scopes);
    interner_free(&tables->routines);
    packer_free(&tables->symbols);
    vector_free(&tables->symbol_addresses);
    interner_free(&tables->strings);
}
