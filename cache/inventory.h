/* What the store holds, and taking things out of it. Listing opens none of the stored files. */
#ifndef CACHE_INVENTORY_H
#define CACHE_INVENTORY_H

#include "cache/workspace.h"
#include "symd/base/vector.h"

#include <time.h>

struct store_entry {
    struct build_id id;
    char name[256];       /* empty if unknown */
    unsigned kinds;       /* 1 << enum store_kind, for each that it has */
    unsigned split_files; /* the number of .dwo files */
    uint64_t size;        /* a file with several names counts in equal shares */
    uint64_t index_size;
    /* The latest time at which it was added or, if the file system notes that, read. */
    time_t last_use;
};

typedef VECTOR(struct store_entry) store_entries;

static inline bool store_entry_has(const struct store_entry *entry, enum store_kind kind)
{
    return entry->kinds & (1U << kind);
}

/* False if there is no such entry. */
bool store_read_entry(const struct store *store, const struct build_id *id,
                      struct store_entry *entry);

/* Appends the entries whose build-ids start with `prefix`, in lower case; sorted by name. */
bool store_list(const struct store *store, const char *prefix, store_entries *entries,
                struct symd_error *error);

/* After reading an entry for upkeep, which is no use of it: puts its last use back. */
void store_restore_last_use(const struct store *store, const struct store_entry *entry);

/* Waits for whoever is adding to the entry. */
bool store_remove(const struct store *store, const struct build_id *id, struct symd_error *error);

struct collection {
    uint64_t max_size; /* UINT64_MAX: no limit */
    uint64_t max_age;  /* in seconds; UINT64_MAX: no limit */

    size_t entries_removed;
    size_t indexes_removed;
    uint64_t size_before;
    uint64_t size_after;
};

/*
 * Clears leftovers, and removes the entries that are older than `max_age`. Then, while the store is
 * over `max_size`, removes indexes, and after them entries, starting with those unused for longest.
 */
bool store_collect(const struct store *store, struct collection *collection,
                   struct symd_error *error);

#endif
