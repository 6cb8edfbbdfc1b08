/* Allocation for large buffers that are about to be filled. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include "symd/base/common.h"

#include <sys/mman.h>

enum {
    HUGE_PAGE_SIZE = 2 << 20,
    /* Clearing a whole huge page takes less time than the faults for this much in small ones. */
    WORTH_A_HUGE_PAGE = HUGE_PAGE_SIZE / 4,
};

/* What allocate_large() rounds a size up to. */
static inline size_t large_size(size_t size)
{
    return size < WORTH_A_HUGE_PAGE || size > SIZE_MAX / 2 ? size : round_up(size, HUGE_PAGE_SIZE);
}

/* Like malloc(), but asks for huge pages, since filling small ones is mostly page faults. */
static inline void *allocate_large(size_t size)
{
    if (size < WORTH_A_HUGE_PAGE)
        return malloc(size);
    size = large_size(size);
    void *memory;
    if (posix_memalign(&memory, HUGE_PAGE_SIZE, size) != 0)
        return NULL;
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

#endif
