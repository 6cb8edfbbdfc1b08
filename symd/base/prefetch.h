/* Asking early for memory that is about to be read. */
#ifndef SYMD_BASE_PREFETCH_H
#define SYMD_BASE_PREFETCH_H

#include "symd/base/common.h"

/* The place need not exist. */
static ALWAYS_INLINE void prefetch_at(const void *start, size_t offset)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its object */
    __builtin_prefetch((const void *)((uintptr_t)start + offset));
}

/* Its first and last line, which is all of a small record. */
static ALWAYS_INLINE void prefetch_span(const void *start, size_t size)
{
    prefetch_at(start, 0);
    prefetch_at(start, size - 1);
}

/* A fixed number of lines, since a loop over the true size would end unpredictably. */
static ALWAYS_INLINE void prefetch_lines(const void *start, size_t count)
{
    const size_t cache_line = 64;
#pragma GCC unroll 8
    for (size_t line = 0; line < count; line++)
        prefetch_at(start, line * cache_line);
}

#endif
