#include "symd/index/records.h"

#include "symd/base/crc32c.h"
#include "symd/base/parallel.h"

#include <sys/mman.h>

enum {
    PAGES_PER_TASK = 256,
    /* This many touch so many pages that testing all, and then none again, is quicker. */
    MANY_LOOKUPS = 2048,
};

static const uint8_t *page_at(const struct index *index, size_t page)
{
    return index->image.data + page * INDEX_PAGE_SIZE;
}

static bool judge_page(struct index *index, size_t page, uint32_t checksum)
{
    size_t place = index->page_count * INDEX_PAGE_SIZE + page * sizeof checksum;
    struct cursor stored = cursor_at(index->image, place, HOST_IS_BIG_ENDIAN);
    if (cursor_u32(&stored) != checksum)
        return index_mark_damaged(index);
    atomic_store_explicit(&index->page_is_sound[page], true, memory_order_relaxed);
    return true;
}

static bool check_page(struct index *index, size_t page)
{
    return atomic_load_explicit(&index->page_is_sound[page], memory_order_relaxed) ||
           judge_page(index, page, crc32c(page_at(index, page), INDEX_PAGE_SIZE));
}

bool index_check_span(struct index *index, struct bytes span)
{
    size_t start = (size_t)(span.data - index->image.data);
    for (size_t page = start / INDEX_PAGE_SIZE; page * INDEX_PAGE_SIZE < start + span.size; page++)
        if (!check_page(index, page))
            return false;
    return true;
}

bool even_layout_read(struct index *index, enum index_table table, size_t field_count,
                      struct even_layout *layout)
{
    struct cursor header =
        cursor_at(index_span_at(index, table, 0, PACKED_GROUP_HEADER_SIZE(field_count)), 0, false);
    uint64_t start = cursor_u32(&header);
    unsigned shift = 0;
    for (size_t i = 0; i < field_count; i++) {
        uint32_t base = cursor_u32(&header);
        unsigned width = cursor_u8(&header);
        uint32_t mask = width < 32 ? (UINT32_C(1) << width) - 1 : UINT32_MAX;
        layout->fields[i] = (struct even_field){base, mask, shift % 64};
        shift += width;
    }
    layout->record_size = shift / 8;
    layout->count = index->record_counts[table];
    if (header.overrun || shift > 64 || shift % 8 || !layout->count)
        return index_mark_damaged(index);
    uint64_t size = (layout->count - UINT64_C(1)) * layout->record_size + sizeof(uint64_t);
    struct bytes records = index_span_at(index, table, start, size);
    layout->records = records.data;
    return records.size;
}

static void check_task(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct index *index = context;
    size_t end = min_u64((task + 1) * PAGES_PER_TASK, index->page_count);
    size_t page = task * PAGES_PER_TASK;
    for (uint32_t checksums[CRC_LANE_COUNT]; end - page >= CRC_LANE_COUNT;) {
        crc32c_of_blocks(page_at(index, page), INDEX_PAGE_SIZE, checksums);
        for (size_t i = 0; i < CRC_LANE_COUNT; i++)
            judge_page(index, page++, checksums[i]);
    }
    for (; page < end; page++)
        check_page(index, page);
}

bool index_check_pages(struct index *index, unsigned threads)
{
    if (index_needs_checks(index) && !index_is_damaged(index)) {
        if (!index->borrows_image) /* for what has yet to come from the disk */
            madvise((void *)index->image.data, index->image.size, MADV_HUGEPAGE);
        parallel_for(threads, divide_up(index->page_count, PAGES_PER_TASK), check_task, index);
        atomic_store(&index->all_pages_are_sound, !index_is_damaged(index));
    }
    return !index_is_damaged(index);
}

bool index_expect(struct index *index, size_t count, unsigned threads)
{
    return !index_needs_checks(index) ||
           atomic_fetch_add(&index->lookup_count, count) + count < MANY_LOOKUPS ||
           index_check_pages(index, threads);
}
