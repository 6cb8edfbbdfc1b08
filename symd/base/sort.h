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

#endif
