/* Reading records and strings from an index's tables: in bounds, and from sound pages only. */
#ifndef INDEX_RECORDS_H
#define INDEX_RECORDS_H

#include "symd/base/prefetch.h"
#include "symd/index/index.h"

/* Tests the pages under these bytes of the image. */
bool index_check_span(struct index *index, struct bytes span);

static inline bool index_mark_damaged(struct index *index)
{
    atomic_store_explicit(&index->is_damaged, true, memory_order_relaxed);
    return false;
}

/* Part of a table, in bounds and with sound pages; or nothing. */
static ALWAYS_INLINE struct bytes index_span_at(struct index *index, enum index_table table,
                                                uint64_t offset, uint64_t size)
{
    struct cursor cursor = cursor_at(index->tables[table], offset, HOST_IS_BIG_ENDIAN);
    struct bytes span = cursor_bytes(&cursor, size);
    if (unlikely(cursor.overrun ? !index_mark_damaged(index)
                                : index_needs_checks(index) && !index_check_span(index, span)))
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

/* Where a record of a packed table lies. Field counts are constants, so the loops over them unroll.
 */
struct packed_place {
    const uint8_t *header; /* of its group */
    const uint8_t *bits;   /* with the padding after them */
    uint32_t first_bit;    /* below 8 */
    uint32_t width;
};

static ALWAYS_INLINE bool packed_locate(struct index *index, enum index_table table,
                                        uint32_t number, size_t field_count,
                                        struct packed_place *place)
{
    const size_t header_size = PACKED_GROUP_HEADER_SIZE(field_count);
    struct bytes header =
        index_span_at(index, table, number / PACKED_GROUP_SIZE * header_size, header_size);
    if (unlikely(number >= index->record_counts[table] || !header.size))
        return index_mark_damaged(index);
    struct cursor cursor = cursor_over(header.data, header_size);
    uint64_t offset = cursor_u32(&cursor);
    uint32_t width = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < field_count; i++) {
        cursor_skip(&cursor, sizeof(uint32_t));
        width += cursor_u8(&cursor);
    }
    uint32_t bit = number % PACKED_GROUP_SIZE * width;
    struct bytes bits =
        index_span_at(index, table, offset + bit / 8, (bit % 8 + width) / 8 + PACKED_PADDING);
    *place = (struct packed_place){header.data, bits.data, bit % 8, width};
    return bits.size;
}

/* Nearly all records lie within one word, which is then loaded only once. */
static ALWAYS_INLINE void packed_read(struct packed_place place, uint32_t *fields,
                                      size_t field_count, bool is_one_word)
{
    struct cursor header = cursor_over(place.header, PACKED_GROUP_HEADER_SIZE(field_count));
    cursor_skip(&header, sizeof(uint32_t));
    uint64_t word = 0;
#pragma GCC unroll 8
    for (size_t i = 0, bit = place.first_bit; i < field_count; i++) {
        struct cursor bits = cursor_over(place.bits + bit / 8, sizeof word);
        if (i == 0 || !is_one_word)
            word = cursor_u64(&bits) >> bit % 8;
        uint32_t base = cursor_u32(&header);
        unsigned width = cursor_u8(&header);
        uint64_t rest = word >> width % 64;
        fields[i] = base + (uint32_t)(word ^ rest << width % 64);
        word = rest;
        bit += width;
    }
}

static ALWAYS_INLINE void packed_unpack(struct packed_place place, void *record, size_t field_count)
{
    uint32_t fields[PACKED_MOST_FIELDS];
    if (unlikely(place.first_bit + place.width > 64))
        packed_read(place, fields, field_count, false);
    else
        packed_read(place, fields, field_count, true);
#pragma GCC unroll 8
    for (size_t i = 0; i < field_count; i++)
        memcpy((uint32_t *)record + i, &fields[i], sizeof fields[i]);
}

#define PACKED_UNPACK(place, record) packed_unpack(place, record, PACKED_FIELD_COUNT(*(record)))

/* Both steps. Like FETCH(), it gives zeros on damage. */
static ALWAYS_INLINE bool packed_fetch(struct index *index, enum index_table table, uint32_t number,
                                       void *record, size_t field_count)
{
    struct packed_place place;
    bool is_sound = packed_locate(index, table, number, field_count, &place);
    if (is_sound)
        packed_unpack(place, record, field_count);
    else
        memset(record, 0, field_count * sizeof(uint32_t));
    return is_sound;
}

#define PACKED_FETCH(index, table, number, record) \
    packed_fetch(index, table, number, record, PACKED_FIELD_COUNT(*(record)))

/* A hint for the first step. */
static ALWAYS_INLINE void packed_prefetch(const struct index *index, enum index_table table,
                                          uint32_t number, size_t field_count)
{
    prefetch_at(index->tables[table].data,
                number / PACKED_GROUP_SIZE * PACKED_GROUP_HEADER_SIZE(field_count));
}

#define PACKED_PREFETCH(index, table, number, type) \
    packed_prefetch(index, table, number, PACKED_FIELD_COUNT(type))

/* Where any record of an even table lies, and each field within it. */
struct even_layout {
    const uint8_t *records; /* a word may be read at each */
    uint32_t record_size;
    uint32_t count;
    struct even_field {
        uint32_t base;
        uint32_t mask;
        uint8_t shift;
    } fields[PACKED_MOST_FIELDS];
};

/* From the first group's header. It tests the whole table, and is false on damage. */
bool even_layout_read(struct index *index, enum index_table table, size_t field_count,
                      struct even_layout *layout);

/* False on damage. */
static ALWAYS_INLINE bool even_fetch(struct index *index, const struct even_layout *layout,
                                     uint32_t number, void *record, size_t field_count)
{
    if (unlikely(number >= layout->count))
        return index_mark_damaged(index);
    struct cursor bits =
        cursor_over(layout->records + (size_t)number * layout->record_size, sizeof(uint64_t));
    uint64_t word = cursor_u64(&bits);
#pragma GCC unroll 8
    for (size_t i = 0; i < field_count; i++) {
        const struct even_field *field = &layout->fields[i];
        uint32_t value = field->base + ((uint32_t)(word >> field->shift) & field->mask);
        memcpy((uint32_t *)record + i, &value, sizeof value);
    }
    return true;
}

static ALWAYS_INLINE const char *index_string_at(struct index *index, uint32_t offset)
{
    if (offset == NO_ID)
        return NULL;
    const char *string = string_at(index->tables[TABLE_STRINGS], offset);
    if (unlikely(!string))
        index_mark_damaged(index);
    else if (index_needs_checks(index) &&
             !index_span_at(index, TABLE_STRINGS, offset, strlen(string) + 1).size)
        return NULL;
    return string;
}

#endif
