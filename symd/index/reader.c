#include "symd/index/reader.h"

#include <base/crc32c.h>
#include <base/file.h>
#include <base/parallel.h>

enum {
    PAGES_PER_TASK = 256
};

static bool mark_damaged(struct index *index)
{
    atomic_store_explicit(&index->is_damaged, true, memory_order_relaxed);
    return false;
}

static bool check_page(struct index *index, size_t page)
{
    if (atomic_load_explicit(&index->page_is_sound[page], memory_order_relaxed))
        return true;
    size_t place = index->page_count * INDEX_PAGE_SIZE + page * sizeof(uint32_t);
    struct cursor checksum = cursor_at(index->image, place, HOST_IS_BIG_ENDIAN);
    if (cursor_u32(&checksum) !=
        crc32c(index->image.data + page * INDEX_PAGE_SIZE, INDEX_PAGE_SIZE))
        return mark_damaged(index);
    atomic_store_explicit(&index->page_is_sound[page], true, memory_order_relaxed);
    return true;
}

static bool check_span(struct index *index, struct bytes span)
{
    size_t start = (size_t)(span.data - index->image.data);
    for (size_t page = start / INDEX_PAGE_SIZE; page * INDEX_PAGE_SIZE < start + span.size; page++)
        if (!check_page(index, page))
            return false;
    return true;
}

static ALWAYS_INLINE bool needs_checks(const struct index *index)
{
    return !atomic_load_explicit(&index->all_pages_are_sound, memory_order_relaxed);
}

/* Part of a table, in bounds and with sound pages; or nothing. */
static ALWAYS_INLINE struct bytes fetch_span(struct index *index, enum index_table table,
                                             uint64_t offset, uint64_t size)
{
    struct cursor cursor = cursor_at(index->tables[table], offset, HOST_IS_BIG_ENDIAN);
    struct bytes span = cursor_bytes(&cursor, size);
    if (unlikely(cursor.overrun ? !mark_damaged(index)
                                : needs_checks(index) && !check_span(index, span)))
        span.size = 0;
    return span;
}

static ALWAYS_INLINE bool fetch_record(struct index *index, enum index_table table, uint64_t number,
                                       void *record, size_t size)
{
    struct cursor cursor =
        cursor_at(fetch_span(index, table, number * size, size), 0, HOST_IS_BIG_ENDIAN);
    cursor_copy(&cursor, record, size);
    return !cursor.overrun;
}

#define FETCH(index, table, number, record) \
    fetch_record(index, table, number, record, sizeof *(record))

static ALWAYS_INLINE const char *fetch_string(struct index *index, uint32_t offset)
{
    if (offset == NO_ID)
        return NULL;
    const char *string = string_at(index->tables[TABLE_STRINGS], offset);
    if (unlikely(!string))
        mark_damaged(index);
    else if (needs_checks(index) &&
             !fetch_span(index, TABLE_STRINGS, offset, strlen(string) + 1).size)
        return NULL;
    return string;
}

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
        if (cursor.overrun)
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
    index->layout.address_size = (uint8_t)header.address_size;
    if (!is_index || header.file_size != index->image.size || !index->page_count ||
        !check_page(index, 0) || memcmp(&header.build_id, id, sizeof *id) != 0 ||
        !find_tables(index, &header))
        mark_damaged(index);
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

static void check_task(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct index *index = context;
    size_t end = min_u64((task + 1) * PAGES_PER_TASK, index->page_count);
    for (size_t page = task * PAGES_PER_TASK; page < end; page++)
        check_page(index, page);
}

bool index_check_pages(struct index *index, unsigned threads)
{
    if (needs_checks(index) && !index_is_damaged(index)) {
        parallel_for(threads, (index->page_count + PAGES_PER_TASK - 1) / PAGES_PER_TASK, check_task,
                     index);
        atomic_store(&index->all_pages_are_sound, !index_is_damaged(index));
    }
    return !index_is_damaged(index);
}

/* The last row that starts in the address's block and not after it; else the last before the block.
 */
static bool find_row(struct index *index, const struct region *region, uint64_t address,
                     struct index_row *row)
{
    uint64_t offset = address - region->start;
    uint64_t block = index->first_blocks.items[region - index->layout.regions.items] +
                     (offset >> INDEX_BLOCK_BITS);
    uint32_t first;
    uint32_t end;
    if (!FETCH(index, TABLE_DIRECTORY, block, &first) ||
        !FETCH(index, TABLE_DIRECTORY, block + 1, &end))
        return false;
    struct bytes keys = fetch_span(index, TABLE_KEYS, first, end - first);
    size_t passed = 0;
    for (size_t step = 1 << INDEX_BLOCK_BITS; step; step /= 2)
        passed += passed + step <= keys.size && keys.data[passed + step - 1] <= (uint8_t)offset
                      ? step
                      : 0;
    return FETCH(index, TABLE_ROWS, (uint32_t)(first + passed - 1), row);
}

static ALWAYS_INLINE bool add_frame(struct index *index, uint32_t number, struct chain *chain)
{
    struct index_frame frame;
    struct index_routine routine;
    if (!FETCH(index, TABLE_FRAMES, number, &frame) ||
        !FETCH(index, TABLE_ROUTINES, frame.routine, &routine))
        return true;
    struct raw_frame raw = {
        .linkage_name = fetch_string(index, routine.linkage_name),
        .source_name = fetch_string(index, routine.source_name),
        .file = fetch_string(index, routine.file),
        .declaration_line = routine.declaration_line,
        .line = frame.line,
        .column = frame.column,
        .discriminator = frame.discriminator,
    };
    return vector_push(&chain->frames, raw);
}

bool index_find(struct index *index, const struct region *region, uint64_t address,
                struct chain *chain)
{
    chain->frames.count = 0;
    struct index_row row;
    if (!find_row(index, region, address, &row))
        return true;
    chain->reason = (enum symd_reason)(row.leaf >> ROW_FRAME_BITS);
    if ((row.leaf & ROW_NO_FRAME) == ROW_NO_FRAME)
        return true;
    bool ok = add_frame(index, row.leaf & ROW_NO_FRAME, chain);
    uint32_t caller = row.callers == NO_ID ? CALLER_IS_OUTERMOST : 0;
    for (uint32_t at = row.callers;
         ok && !(caller & CALLER_IS_OUTERMOST) && FETCH(index, TABLE_CALLERS, at, &caller); at--)
        ok = add_frame(index, caller & ~CALLER_IS_OUTERMOST, chain);
    return ok;
}

static struct index_symbol fetch_symbol(struct index *index, uint32_t number)
{
    struct index_symbol record;
    FETCH(index, TABLE_SYMBOLS, number, &record);
    return record;
}

static uint64_t address_of_symbol(void *source, uint32_t number)
{
    return fetch_symbol(source, number).address;
}

static struct symbol get_symbol(void *source, uint32_t number)
{
    struct index_symbol record = fetch_symbol(source, number);
    const char *name = fetch_string(source, record.name);
    return (struct symbol){
        .address = record.address,
        .size = record.size,
        .name = name ? name : "",
        .file = fetch_string(source, record.file),
        .enclosing = record.enclosing,
        .is_label = record.is_label,
    };
}

struct symbol_view index_symbols(struct index *index)
{
    uint32_t count = (uint32_t)(index->tables[TABLE_SYMBOLS].size / sizeof(struct index_symbol));
    return (struct symbol_view){index, count, address_of_symbol, get_symbol};
}

uint32_t index_symbol_line(struct index *index, uint32_t symbol)
{
    return fetch_symbol(index, symbol).line;
}
