#include <base/vector.h>

#include <base/memory.h>

/* A size that is asked for at once will be filled. One reached by doubling may well not be. */
static void *resize(void *items, size_t size)
{
    return items ? realloc(items, size) : allocate_large(size);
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
    void *grown = __builtin_mul_overflow(wanted, item_size, &size) ? NULL : resize(items, size);
    if (grown)
        *capacity = wanted;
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
