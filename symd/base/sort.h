/* Sorting by a 64-bit key, several times quicker than qsort() on addresses. */
#ifndef BASE_SORT_H
#define BASE_SORT_H

#include "symd/base/vector.h"

struct keyed {
    uint64_t key;
    uint64_t value;
};

typedef VECTOR(struct keyed) keyed_list;

/* Keeps the order of equal keys. False if out of memory. */
bool keyed_sort(keyed_list *list);

/* For qsort: the largest key first, and of equal keys the smallest value. */
static inline int compare_heaviest_first(const void *a, const void *b)
{
    const struct keyed *left = a, *right = b;
    return compare_u64(right->key, left->key) ?: compare_u64(left->value, right->value);
}

#endif
