#include "symd/locate/search.h"

static int compare_to_key(const struct arrival *arrival, const struct build_id *id,
                          const char *name)
{
    int order = compare_u64(arrival->id.size, id->size);
    if (order)
        return order;
    return id->size ? memcmp(arrival->id.bytes, id->bytes, id->size) : strcmp(arrival->name, name);
}

int compare_arrivals(const void *a, const void *b)
{
    const struct arrival *first = a;
    const struct arrival *second = b;
    int order = compare_to_key(first, &second->id, second->name);
    if (!order)
        order = compare_u64(second->worth, first->worth);
    /* Of cargo's "app" and "deps/app-1f3a", the shorter is the name that people know. */
    if (!order)
        order = compare_u64(strlen(first->name), strlen(second->name));
    return order ? order : strcmp(first->origin, second->origin);
}

size_t search_find_arrival(const struct search *search, const struct build_id *id, const char *name)
{
    size_t low = 0;
    for (size_t high = search->arrival_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_to_key(&search->arrivals[middle], id, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
