/*
 * uthash, for maps off the hot path, set up as a library needs it: when memory runs out, an item
 * is left out of the map instead of the process ending.
 */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* After HASH_ADD: whether the item went in. */
#define HASH_WAS_ADDED(item) ((item)->hh.tbl != NULL)

/* Empties a map and calls `release` on each of its items. */
#define HASH_RELEASE_ALL(map, release)                \
    do {                                              \
        __auto_type item_ = (map);                    \
        HASH_CLEAR(hh, map);                          \
        while (item_) {                               \
            __typeof__(item_) next_ = item_->hh.next; \
            release(item_);                           \
            item_ = next_;                            \
        }                                             \
    } while (0)

#endif
