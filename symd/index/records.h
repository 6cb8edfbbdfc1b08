/* Reading records and strings from an index's tables: in bounds, and from sound pages only. */
#ifndef INDEX_RECORDS_H
#define INDEX_RECORDS_H

#include "symd/index/index.h"

/* Tests the pages under these bytes of the image. */
bool index_check_span(struct index *index, struct bytes span);

static inline bool index_mark_damaged(struct index *index)
{
    atomic_store_explicit(&index->is_damaged, true, memory_order_relaxed);
    return false;
}

static ALWAYS_INLINE bool needs_checks(const struct index *index)
{
    return !atomic_load_explicit(&index->all_pages_are_sound, memory_order_relaxed);
}

/* Part of a table, in bounds and with sound pages; or nothing. */
static ALWAYS_INLINE struct bytes index_span_at(struct index *index, enum index_table table,
                                                uint64_t offset, uint64_t size)
{
    struct cursor cursor = cursor_at(index->tables[table], offset, HOST_IS_BIG_ENDIAN);
    struct bytes span = cursor_bytes(&cursor, size);
    if (unlikely(cursor.overrun ? !index_mark_damaged(index)
                                : needs_checks(index) && !index_check_span(index, span)))
        span.size = 0;
    return span;
}

static ALWAYS_INLINE bool index_record_at(struct index *index, enum index_table table,
                                          uint64_t number, void *record, size_t size)
{
    struct cursor cursor =
        cursor_at(index_span_at(index, table, number * size, size), 0, HOST_IS_BIG_ENDIAN);
    cursor_copy(&cursor, record, size);
    return !cursor.overrun;
}

#define FETCH(index, table, number, record) \
    index_record_at(index, table, number, record, sizeof *(record))

/* The same for a packed table. Its size is a constant here, so the loops unroll. */
static ALWAYS_INLINE bool index_packed_at(struct index *index, enum index_table table,
                                          uint32_t number, void *record, size_t field_count)
{
    const size_t header_size = PACKED_GROUP_HEADER_SIZE(field_count);
    memset(record, 0, field_count * sizeof(uint32_t));
    struct bytes header =
        index_span_at(index, table, number / PACKED_GROUP_SIZE * header_size, header_size);
    if (unlikely(number >= index->record_counts[table] || !header.size))
        return index_mark_damaged(index);

    struct cursor cursor = {.at = header.data, .end = header.data + header_size};
    uint64_t offset = cursor_u32(&cursor);
    uint32_t fields[PACKED_MOST_FIELDS];
    unsigned widths[PACKED_MOST_FIELDS];
    uint64_t record_width = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < field_count; i++) {
        fields[i] = cursor_u32(&cursor);
        record_width += widths[i] = cursor_u8(&cursor) % 64;
    }
    uint64_t bit = number % PACKED_GROUP_SIZE * record_width;
    struct bytes bits = index_span_at(index, table, offset + bit / 8,
                                      (bit % 8 + record_width) / 8 + PACKED_PADDING);
    if (unlikely(!bits.size))
        return false;
    bit %= 8;
#pragma GCC unroll 8
    for (size_t i = 0; i < field_count; bit += widths[i++]) {
        cursor = (struct cursor){.at = bits.data + bit / 8, .end = bits.data + bit / 8 + 8};
        fields[i] += (uint32_t)(cursor_u64(&cursor) >> bit % 8 & ((UINT64_C(1) << widths[i]) - 1));
    }
    memcpy(record, fields, field_count * sizeof(uint32_t));
    return true;
}

#define INDEX_PACKED_AT(index, table, number, record) \
    index_packed_at(index, table, number, record, PACKED_FIELD_COUNT(*(record)))

static ALWAYS_INLINE const char *index_string_at(struct index *index, uint32_t offset)
{
    if (offset == NO_ID)
        return NULL;
    const char *string = string_at(index->tables[TABLE_STRINGS], offset);
    if (unlikely(!string))
        index_mark_damaged(index);
    else if (needs_checks(index) &&
             !index_span_at(index, TABLE_STRINGS, offset, strlen(string) + 1).size)
        return NULL;
    return string;
}

#endif
