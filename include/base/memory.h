/* Allocation for large buffers that are about to be filled. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <base/common.h>
#include <sys/mman.h>

/* Like malloc(), but asks for huge pages, since filling small ones is mostly page faults. */
static inline void *allocate_large(size_t size)
{
    const size_t huge_page = 2 << 20;
    void *memory;
    if (size < huge_page)
        return malloc(size);
    if (posix_memalign(&memory, huge_page, size) != 0)
        return NULL;
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

#endif
