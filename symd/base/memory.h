/* Allocation for large buffers that are about to be filled. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include "symd/base/common.h"

#include <sys/mman.h>

enum {
    HUGE_PAGE_SIZE = 2 << 20,
    /* Clearing a whole huge page takes less time than the faults for this much in small ones. */
    WORTH_A_HUGE_PAGE = HUGE_PAGE_SIZE / 4,
    LARGEST_IN_HEAP = 4 * HUGE_PAGE_SIZE,
};

/* False, unless the program defines its own: then malloc()'s blocks up to LARGEST_IN_HEAP do. */
bool heap_has_huge_pages(void);

/* Whether a block is better off with huge pages of its own. */
static inline bool is_large(size_t size)
{
    return size >= WORTH_A_HUGE_PAGE && (size >= LARGEST_IN_HEAP || !heap_has_huge_pages());
}

/* What allocate_large() rounds a size up to. */
static inline size_t large_size(size_t size)
{
    return !is_large(size) || size > SIZE_MAX / 2 ? size : round_up(size, HUGE_PAGE_SIZE);
}

/* Like malloc(), but asks for huge pages, since filling small ones is mostly page faults. */
static inline void *allocate_large(size_t size)
{
    if (!is_large(size))
        return malloc(size);
    size = large_size(size);
    void *memory;
    if (posix_memalign(&memory, HUGE_PAGE_SIZE, size) != 0)
        return NULL;
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

#endif
