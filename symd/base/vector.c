#include "symd/base/vector.h"

#include "symd/base/memory.h"

/* Copying into huge pages beats faulting in small ones, until holding two copies starts to hurt. */
static void *resize(void *items, size_t used, size_t size)
{
    const size_t largest_copy = 16 << 20;
    if (items && (!is_large(size) || size > largest_copy))
        return realloc(items, size);
    void *grown = allocate_large(size);
    if (grown && items) {
        memcpy(grown, items, used);
        free(items);
    }
    return grown;
}

void *vector_grow(void *items, size_t *capacity, size_t count, size_t extra, size_t item_size)
{
    size_t wanted;
    if (__builtin_add_overflow(count, extra, &wanted))
        return NULL;
    if (*capacity <= SIZE_MAX / 2 && wanted < *capacity * 2)
        wanted = *capacity * 2;
    if (wanted < 16)
        wanted = 16;
    size_t size;
    if (__builtin_mul_overflow(wanted, item_size, &size))
        return NULL;
    /* Pages cost nothing until they are touched, and each move would touch as many again. */
    if (items && is_large(size))
        size = max_u64(size, 4 * (size_t)HUGE_PAGE_SIZE);
    /* Filling a huge page saves clearing another, only to move into its first half. */
    size = large_size(size);
    void *grown = resize(items, *capacity * item_size, size);
    if (grown)
        *capacity = size / item_size;
    return grown;
}

void *allocate_zeroed(size_t count, size_t item_size)
{
    return calloc(count ? count : 1, item_size);
}

void *shrink_array(void *items, size_t count, size_t item_size)
{
    void *shrunk = items && count ? realloc(items, count * item_size) : NULL;
    return shrunk ? shrunk : items;
}
