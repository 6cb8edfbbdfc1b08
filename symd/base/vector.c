#include <base/vector.h>

void *vector_grow(void *items, size_t *capacity, size_t count, size_t extra, size_t item_size)
{
    size_t wanted;
    if (__builtin_add_overflow(count, extra, &wanted))
        return NULL;
    if (*capacity <= SIZE_MAX / 2 && wanted < *capacity * 2)
        wanted = *capacity * 2;
    if (wanted < 16)
        wanted = 16;
    void *grown = reallocarray(items, wanted, item_size);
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
