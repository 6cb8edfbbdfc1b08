/* Allocation for large buffers that are about to be filled. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <base/common.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE_SIZE = 2 << 20,
    /* Clearing a whole huge page takes less time than the faults for this much in small ones. */
    WORTH_A_HUGE_PAGE = HUGE_PAGE_SIZE / 4,
};

/* Like malloc(), but asks for huge pages, since filling small ones is mostly page faults. */
static inline void *allocate_large(size_t size)
{
    if (size < WORTH_A_HUGE_PAGE || size > SIZE_MAX / 2)
        return malloc(size);
    size = (size + HUGE_PAGE_SIZE - 1) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE;
    void *memory;
    if (posix_memalign(&memory, HUGE_PAGE_SIZE, size) != 0)
        return NULL;
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

#endif
