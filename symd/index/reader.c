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
    index->has_even_scopes = header.traits & TRAIT_EVEN_SCOPES;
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

static ALWAYS_INLINE struct index_symbol index_symbol_at(struct index *index, uint32_t number)
{
    struct index_symbol record;
    PACKED_FETCH(index, TABLE_SYMBOLS, number, &record);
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
