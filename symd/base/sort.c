#include "symd/base/sort.h"

#include "symd/base/memory.h"

enum {
    DIGIT_BITS = 11,
    DIGIT_COUNT = 1 << DIGIT_BITS,
    SHORT_LIST = 48
};

static void insertion_sort(struct keyed *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct keyed item = items[i];
        size_t place = i;
        for (; place && items[place - 1].key > item.key; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

static void sort_by_digit(const struct keyed *in, struct keyed *out, size_t count, unsigned shift)
{
    size_t places[DIGIT_COUNT] = {0};
    for (size_t i = 0; i < count; i++)
        places[in[i].key >> shift & (DIGIT_COUNT - 1)]++;
    for (size_t digit = 0, total = 0; digit < DIGIT_COUNT; digit++) {
        total += places[digit];
        places[digit] = total - places[digit];
    }
    for (size_t i = 0; i < count; i++)
        out[places[in[i].key >> shift & (DIGIT_COUNT - 1)]++] = in[i];
}

/* A radix sort that passes over the bits which all keys share: most of an address. */
bool keyed_sort(keyed_list *list)
{
    if (list->count <= SHORT_LIST) {
        insertion_sort(list->items, list->count);
        return true;
    }
    struct keyed *spare = allocate_large(list->count * sizeof *spare);
    if (!spare)
        return false;
    uint64_t differing = 0;
    vector_each(item, list)
        differing |= item->key ^ list->items[0].key;
    while (differing) {
        unsigned shift = (unsigned)__builtin_ctzll(differing);
        struct keyed *sorted = spare;
        sort_by_digit(list->items, sorted, list->count, shift);
        spare = list->items;
        list->items = sorted;
        differing &= ~((uint64_t)(DIGIT_COUNT - 1) << shift);
    }
    list->capacity = list->count;
    free(spare);
    return true;
}
