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
    uint32_t last_use_fraction; /* in nanoseconds */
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

/* Gives the name of each of an entry's files. False if a visit is, or if they cannot be listed. */
bool store_each_file(const struct store *store, const struct build_id *id,
                     bool (*visit)(void *context, const char *name), void *context);

/* With the entry's lock held. */
bool store_delete_files(const struct store *store, const struct build_id *id,
                        bool (*is_chosen)(const char *name), struct symd_error *error);

#endif
