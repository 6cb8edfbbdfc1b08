/*
 * Growable arrays of any type. A zeroed vector is empty. Macros that grow one return false when
 * memory runs out, and leave it as it was.
 */
#ifndef BASE_VECTOR_H
#define BASE_VECTOR_H

#include "symd/base/common.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): types and declared names cannot be parenthesised */
#define VECTOR(type)     \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

#define vector_each(item, vector)            \
    for (__auto_type item = (vector)->items; \
         (vector)->count && item < (vector)->items + (vector)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Returns storage for `count + extra` items and updates `capacity`, or returns NULL. */
void *vector_grow(void *items, size_t *capacity, size_t count, size_t extra, size_t item_size);

/*
 * calloc() that gives NULL only when memory runs out, even for no items. Use it with AUTO_FREE,
 * where the static analyzer would take a plain calloc() for a leak.
 */
void *allocate_zeroed(size_t count, size_t item_size);

/* Gives back the memory after the first `count` items, if it can. */
void *shrink_array(void *items, size_t count, size_t item_size);

/* Makes room for `extra` more items. */
#define vector_reserve(vector, extra)                                                          \
    ({                                                                                         \
        __auto_type reserved_ = (vector);                                                      \
        size_t extra_ = (extra);                                                               \
        bool has_room_ = reserved_->items && reserved_->capacity - reserved_->count >= extra_; \
        if (unlikely(!has_room_)) {                                                            \
            size_t capacity_ = reserved_->capacity;                                            \
            void *grown_ = vector_grow(reserved_->items, &capacity_, reserved_->count, extra_, \
                                       sizeof *reserved_->items);                              \
            has_room_ = grown_ != NULL;                                                        \
            if (has_room_) {                                                                   \
                reserved_->items = grown_;                                                     \
                reserved_->capacity = capacity_;                                               \
            }                                                                                  \
        }                                                                                      \
        has_room_;                                                                             \
    })

#define vector_push(vector, ...)                         \
    ({                                                   \
        __auto_type pushed_ = (vector);                  \
        __typeof__(*pushed_->items) item_ = __VA_ARGS__; \
        bool fits_ = vector_reserve(pushed_, 1);         \
        if (fits_)                                       \
            pushed_->items[pushed_->count++] = item_;    \
        fits_;                                           \
    })

/* For a vector that is complete and will be kept. */
#define vector_shrink(vector)                                                              \
    ((vector)->items = shrink_array((vector)->items, (vector)->capacity = (vector)->count, \
                                    sizeof *(vector)->items))

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_bytes(vector) ((vector)->capacity * sizeof *(vector)->items)

#define vector_sort(vector, compare)                                                             \
    ((vector)->count ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare) \
                     : (void)0)

/* `compare` gets `context` as its third argument. */
#define vector_sort_with(vector, compare, context)                                              \
    ((vector)->count                                                                            \
         ? qsort_r((vector)->items, (vector)->count, sizeof *(vector)->items, compare, context) \
         : (void)0)

#define vector_free(vector) \
    (free((void *)(vector)->items), (void)memset(vector, 0, sizeof *(vector)))

/* Frees a local vector when it leaves its scope; `items` is its first member. */
#define AUTO_VECTOR AUTO_FREE

#endif
