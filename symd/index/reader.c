#include "symd/index/reader.h"

#include "symd/base/file.h"
#include "symd/index/records.h"

static bool read_layout(struct index *index)
{
    struct index_region region;
    struct segment segment;
    for (size_t i = 0; i < index->tables[TABLE_REGIONS].size / sizeof region; i++)
        if (!FETCH(index, TABLE_REGIONS, i, &region) ||
            !vector_push(&index->first_blocks, region.first_block) ||
            !vector_push(&index->layout.regions,
                         (struct region){region.start, region.end, region.is_code}))
            return false;
    for (size_t i = 0; i < index->tables[TABLE_SEGMENTS].size / sizeof segment; i++)
        if (!FETCH(index, TABLE_SEGMENTS, i, &segment) ||
            !vector_push(&index->layout.segments, segment))
            return false;
    return true;
}

static bool find_tables(struct index *index, const struct index_header *header)
{
    struct bytes pages = {index->image.data, index->page_count * INDEX_PAGE_SIZE};
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        struct cursor cursor = cursor_at(pages, header->tables[i].offset, HOST_IS_BIG_ENDIAN);
        index->tables[i] = cursor_bytes(&cursor, header->tables[i].size);
        index->record_counts[i] = (uint32_t)header->tables[i].record_count;
        if (cursor.overrun || header->tables[i].record_count / PACKED_GROUP_SIZE >
                                  index->tables[i].size / PACKED_GROUP_HEADER_SIZE(1))
            return false;
    }
    index->tables[TABLE_STRINGS] = string_table(index->tables[TABLE_STRINGS]);
    return true;
}

static bool read_header(struct index *index, const char *path, const struct build_id *id,
                        struct symd_error *error)
{
    struct index_header header;
    struct cursor cursor = cursor_at(index->image, 0, HOST_IS_BIG_ENDIAN);
    cursor_copy(&cursor, &header, sizeof header);
    bool is_index = memcmp(header.magic, INDEX_MAGIC, sizeof header.magic) == 0;
    if (is_index && header.version != INDEX_VERSION)
        return fail(error, SYMD_ERROR_FORMAT, "%s: is an index of another format version", path);

    index->page_count = index->image.size / (INDEX_PAGE_SIZE + sizeof(uint32_t));
    index->page_is_sound = calloc(index->page_count + 1, sizeof *index->page_is_sound);
    if (!index->page_is_sound)
        return fail_memory(error);
    index->holdings = header.holdings;
    index->symbol_table_size = header.symbol_table_size;
    index->layout.address_size = (uint8_t)header.traits;
    index->layout.has_mode_bit = header.traits & TRAIT_MODE_BIT;
    index->is_dated = !(header.traits & TRAIT_SCOPED_NAMES);
    if (!is_index || header.file_size != index->image.size || !index->page_count ||
        !index_check_span(index, (struct bytes){index->image.data, sizeof header}) ||
        memcmp(&header.build_id, id, sizeof *id) != 0 || !find_tables(index, &header))
        index_mark_damaged(index);
    else if (read_layout(index))
        return true;
    return index_is_damaged(index)
               ? fail(error, SYMD_ERROR_DAMAGED, "%s: the index is damaged", path)
               : fail_memory(error);
}

struct index *index_open(const char *path, const struct build_id *id, struct symd_error *error)
{
    struct index *index = calloc(1, sizeof *index);
    if (index ? file_map(path, &index->image, error) && read_header(index, path, id, error)
              : fail_memory(error))
        return index;
    index_close(index);
    return NULL;
}

struct index *index_borrow(const char *name, struct bytes image, struct build_id *id,
                           struct symd_error *error)
{
    struct cursor stated = cursor_at(image, offsetof(struct index_header, build_id), false);
    uint8_t size = cursor_u8(&stated);
    *id = build_id_from_bytes(cursor_bytes(&stated, size));
    struct index *index = calloc(1, sizeof *index);
    if (index) {
        index->image = image;
        index->borrows_image = true;
    }
    if (index ? read_header(index, name, id, error) : fail_memory(error))
        return index;
    index_close(index);
    return NULL;
}

void index_close(struct index *index)
{
    if (!index)
        return;
    if (!index->borrows_image)
        file_unmap(&index->image);
    layout_free(&index->layout);
    vector_free(&index->first_blocks);
    free(index->page_is_sound);
    free(index);
}

/* How many of the sorted keys are at most `key`. It has no branch on them. */
static uint32_t keys_up_to(struct bytes keys, uint8_t key)
{
    if (keys.size == 0)
        return 0;
    size_t first = 0;
    for (size_t count = keys.size; count > 1; count -= count / 2)
        first += keys.data[first + count / 2] <= key ? count / 2 : 0;
    return (uint32_t)first + (keys.data[first] <= key);
}

/* The keys of the rows that start in a block, and the number of the first. */
static ALWAYS_INLINE struct bytes keys_of_block(struct index *index, const struct region *region,
                                                uint64_t offset, uint32_t *first)
{
    uint64_t block = index->first_blocks.items[region - index->layout.regions.items] +
                     (offset >> INDEX_BLOCK_BITS);
    uint32_t end;
    if (!FETCH(index, TABLE_DIRECTORY, block, first) ||
        !FETCH(index, TABLE_DIRECTORY, block + 1, &end))
        return (struct bytes){0};
    return index_span_at(index, TABLE_KEYS, *first, end - *first);
}

/* The last row of the address's block that starts no later; else the last row before the block. */
static bool find_row(struct index *index, const struct region *region, uint64_t address,
                     struct index_row *row)
{
    uint64_t offset = address - region->start;
    uint32_t first;
    struct bytes keys = keys_of_block(index, region, offset, &first);
    return INDEX_PACKED_AT(index, TABLE_ROWS, first + keys_up_to(keys, (uint8_t)offset) - 1, row);
}

void index_lower_end(struct index *index, const struct region *region, uint64_t address,
                     uint64_t *end)
{
    uint64_t offset = address - region->start;
    struct bytes keys = keys_of_block(index, region, offset, &(uint32_t){0});
    uint32_t passed = keys_up_to(keys, (uint8_t)offset);
    uint64_t next_key = passed < keys.size ? keys.data[passed] : 1 << INDEX_BLOCK_BITS;
    /* Keys out of order must not keep a caller from moving on. */
    next_key = max_u64(next_key, (uint8_t)offset + UINT64_C(1));
    *end = min_u64(*end, add_saturating(address, next_key - (uint8_t)offset));
}

/* False for the scope of a chain with no frames, and on damage. */
static bool unpack_scope(struct index *index, uint32_t number, struct unpacked_scope *unpacked)
{
    struct index_scope scope;
    struct index_routine routine;
    if (!INDEX_PACKED_AT(index, TABLE_SCOPES, number, &scope) || scope.routine == NO_ID ||
        !FETCH(index, TABLE_ROUTINES, scope.routine, &routine))
        return false;
    if (unlikely(scope.caller_distance > number))
        return index_mark_damaged(index);
    *unpacked = (struct unpacked_scope){
        .linkage_name = index_string_at(index, routine.linkage_name),
        .source_name = index_string_at(index, routine.source_name),
        .file = index_string_at(index, routine.file),
        .declaration_line = routine.declaration_line,
        .caller_distance = scope.caller_distance,
        .call = scope.call,
        .number_plus_one = number + 1,
    };
    /* Whoever asked will soon want to know what kind of name it is. */
    __builtin_prefetch(unpacked->linkage_name);
    return true;
}

bool index_find(struct index *index, struct index_memo *memo, const struct region *region,
                uint64_t address, struct chain *chain)
{
    chain->frames.count = 0;
    struct index_row row;
    if (!find_row(index, region, address, &row))
        return true;
    chain->reason = (enum symd_reason)row.reason;
    struct index_position position = row.position;
    for (uint32_t number = row.scope; number != NO_ID;) {
        struct unpacked_scope *scope = &memo->scopes[number % COUNT_OF(memo->scopes)];
        if (scope->number_plus_one != number + 1 && !unpack_scope(index, number, scope))
            break;
        if (!vector_reserve(&chain->frames, 1))
            return false;
        chain->frames.items[chain->frames.count++] = (struct raw_frame){
            scope->linkage_name, scope->source_name, scope->file,           scope->declaration_line,
            position.line,       position.column,    position.discriminator};
        position = scope->call;
        number = scope->caller_distance ? number - scope->caller_distance : NO_ID;
    }
    return true;
}

static ALWAYS_INLINE struct index_symbol index_symbol_at(struct index *index, uint32_t number)
{
    struct index_symbol record;
    INDEX_PACKED_AT(index, TABLE_SYMBOLS, number, &record);
    return record;
}

static uint64_t address_of_symbol(void *source, uint32_t number)
{
    uint64_t address;
    FETCH(source, TABLE_SYMBOL_ADDRESSES, number, &address);
    return address;
}

static struct symbol get_symbol(void *source, uint32_t number)
{
    struct index_symbol record = index_symbol_at(source, number);
    const char *name = index_string_at(source, record.name);
    return (struct symbol){
        .address = address_of_symbol(source, number),
        .size = record.size,
        .name = name ? name : "",
        .file = index_string_at(source, record.file),
        .enclosing = record.enclosing,
        .is_label = record.is_label,
    };
}

struct symbol_view index_symbols(struct index *index)
{
    return (struct symbol_view){index, index->record_counts[TABLE_SYMBOLS], address_of_symbol,
                                get_symbol};
}

uint32_t index_symbol_line(struct index *index, uint32_t symbol)
{
    return index_symbol_at(index, symbol).line;
}
