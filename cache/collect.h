/* Keeping the store within a budget. A pinned entry loses nothing that cannot be made again. */
#ifndef CACHE_COLLECT_H
#define CACHE_COLLECT_H

#include "cache/inventory.h"

struct collection {
    uint64_t max_size;   /* UINT64_MAX: no limit */
    uint64_t max_age;    /* in seconds; UINT64_MAX: no limit */
    bool only_automatic; /* count and evict only the entries with that mark */
    bool can_fetch;      /* files can be downloaded again, so they go before any index does */

    size_t entries_removed;
    size_t entries_trimmed; /* left with only their index */
    size_t indexes_removed;
    size_t entry_count; /* afterwards */
    uint64_t size_before;
    uint64_t size_after;
    uint64_t pinned_size; /* what no budget can take */
};

/*
 * Clears leftovers, and removes the entries that are older than `max_age`. Then, while the store is
 * over `max_size`, removes those unused for longest, and last of all the indexes of pinned ones.
 */
bool store_collect(const struct store *store, struct collection *collection,
                   struct symd_error *error);

#endif
