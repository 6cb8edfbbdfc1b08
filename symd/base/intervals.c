#include "symd/base/intervals.h"

enum {
    SHORT_RUN = 16
};

static void insertion_sort(struct interval *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct interval item = items[i];
        size_t place = i;
        for (; place && items[place - 1].start > item.start; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

/* Merges items[0, middle) with items[middle, count), moving only the part where they mix. */
static void merge(struct interval *items, size_t middle, size_t count, struct interval *spare)
{
    size_t out = count_up_to(items, middle, sizeof *items, items[middle].start);
    size_t left_count = middle - out;
    memcpy(spare, items + out, left_count * sizeof *items);
    for (size_t left = 0, right = middle; left < left_count;) {
        bool take_right = right < count && items[right].start < spare[left].start;
        items[out++] = take_right ? items[right++] : spare[left++];
    }
}

static void merge_sort(struct interval *items, size_t count, struct interval *spare)
{
    if (count <= SHORT_RUN) {
        insertion_sort(items, count);
        return;
    }
    size_t middle = count / 2;
    merge_sort(items, middle, spare);
    merge_sort(items + middle, count - middle, spare);
    merge(items, middle, count, spare);
}

/* Ranges come nearly sorted, which suits merging better than it does a radix sort. */
static bool intervals_sort(interval_list *intervals)
{
    AUTO_FREE struct interval *spare = malloc((intervals->count / 2 + 1) * sizeof *spare);
    if (spare)
        merge_sort(intervals->items, intervals->count, spare);
    return spare != NULL;
}

/* The intervals that have started, with the winner on top. Ended ones leave when they surface. */
struct contender {
    uint64_t order; /* rank, then value */
    uint64_t end;
};

typedef VECTOR(struct contender) contender_heap;

static bool heap_push(contender_heap *heap, const struct interval *interval)
{
    struct contender entry = {(uint64_t)interval->rank << 32 | interval->value, interval->end};
    if (!vector_reserve(heap, 1))
        return false;
    size_t at = heap->count++;
    for (; at && entry.order < heap->items[(at - 1) / 2].order; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = entry;
    return true;
}

static void heap_pop(contender_heap *heap)
{
    struct contender entry = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = at * 2 + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && heap->items[child + 1].order < heap->items[child].order;
        if (entry.order <= heap->items[child].order)
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = entry;
}

/* Visits each address at which the winner can change: a start, or the winner's end. */
static bool sweep(struct span_map *map, const interval_list *intervals)
{
    AUTO_VECTOR contender_heap heap = {0};
    uint32_t winner = NO_ID;
    for (size_t next = 0; next < intervals->count || heap.count;) {
        uint64_t address =
            min_u64(next < intervals->count ? intervals->items[next].start : UINT64_MAX,
                    heap.count ? heap.items[0].end : UINT64_MAX);
        while (heap.count && heap.items[0].end <= address)
            heap_pop(&heap);
        for (; next < intervals->count && intervals->items[next].start == address; next++)
            if (intervals->items[next].end > address && !heap_push(&heap, &intervals->items[next]))
                return false;
        uint32_t value = heap.count ? (uint32_t)heap.items[0].order : NO_ID;
        if (value != winner) {
            map->starts[map->count] = address;
            map->values[map->count++] = winner = value;
        }
    }
    return true;
}

bool span_map_build(struct span_map *map, interval_list *intervals)
{
    *map = (struct span_map){0};
    if (intervals->count == 0)
        return true;
    map->starts = reallocarray(NULL, intervals->count, 2 * sizeof *map->starts);
    map->values = reallocarray(NULL, intervals->count, 2 * sizeof *map->values);
    if (!map->starts || !map->values || !intervals_sort(intervals) || !sweep(map, intervals)) {
        span_map_free(map);
        return false;
    }
    return true;
}

void span_map_free(struct span_map *map)
{
    free(map->starts);
    free(map->values);
    *map = (struct span_map){0};
}
