/* An open index: where its tables lie, and which of its pages are known to be sound. */
#ifndef SYMD_INDEX_INDEX_H
#define SYMD_INDEX_INDEX_H

#include "symd/elf/layout.h"
#include "symd/index/format.h"

#include <stdatomic.h>

struct index {
    struct bytes image;
    bool borrows_image;
    struct bytes tables[TABLE_COUNT];
    uint32_t record_counts[TABLE_COUNT]; /* of the packed ones */
    unsigned holdings;
    bool has_even_scopes;
    bool is_dated; /* it is sound, but a new one would say more */
    uint64_t symbol_table_size;
    struct layout layout;
    VECTOR(uint32_t) first_blocks; /* for each region of the layout */

    size_t page_count;
    atomic_bool *page_is_sound;
    atomic_size_t lookup_count; /* until all pages are tested */
    atomic_bool all_pages_are_sound;
    atomic_bool is_damaged;
};

static inline bool index_is_damaged(const struct index *index)
{
    return atomic_load_explicit(&index->is_damaged, memory_order_relaxed);
}

/* Until all pages have been tested, as they are after many lookups. */
static ALWAYS_INLINE bool index_needs_checks(const struct index *index)
{
    return !atomic_load_explicit(&index->all_pages_are_sound, memory_order_relaxed);
}

/* Tests every page now. */
bool index_check_pages(struct index *index, unsigned threads);

/* Announces some lookups; after enough of them, all pages are tested at once. False if damaged. */
bool index_expect(struct index *index, size_t count, unsigned threads);

#endif
