#include "cache/collect.h"

#include "symd/base/file.h"

#include <errno.h>
#include <unistd.h>

/* How much of an entry goes. */
enum cut {
    CUT_NOTHING,
    CUT_FILES,
    CUT_INDEX,
    CUT_ALL
};

/* What a round over the entries would do to one of them. */
typedef enum cut policy(const struct collection *collection, const struct store_entry *entry);

static uint64_t excess(const struct collection *collection)
{
    return collection->size_after - min_u64(collection->size_after, collection->max_size);
}

static bool has_rebuildable_index(const struct store_entry *entry)
{
    return store_entry_has(entry, STORE_INDEX) &&
           (store_entry_has(entry, STORE_EXECUTABLE) || store_entry_has(entry, STORE_DEBUGINFO));
}

static enum cut cut_old(const struct collection *collection, const struct store_entry *entry)
{
    time_t now = time(NULL);
    bool is_old =
        entry->last_use <= now && (uint64_t)(now - entry->last_use) >= collection->max_age;
    return is_old && !store_entry_has(entry, STORE_PINNED) ? CUT_ALL : CUT_NOTHING;
}

/* An index gives the same answers as its files, in a fortieth of the room. */
static enum cut cut_files(const struct collection *collection, const struct store_entry *entry)
{
    return excess(collection) && collection->can_fetch && has_rebuildable_index(entry) &&
                   !store_entry_has(entry, STORE_PINNED)
               ? CUT_FILES
               : CUT_NOTHING;
}

static enum cut cut_cold(const struct collection *collection, const struct store_entry *entry)
{
    if (!excess(collection) || store_entry_has(entry, STORE_PINNED))
        return CUT_NOTHING;
    return has_rebuildable_index(entry) && entry->index_size >= excess(collection) ? CUT_INDEX
                                                                                   : CUT_ALL;
}

static enum cut cut_indexes(const struct collection *collection, const struct store_entry *entry)
{
    return excess(collection) && has_rebuildable_index(entry) ? CUT_INDEX : CUT_NOTHING;
}

static bool is_index(const char *name)
{
    return store_kind_named(name) == STORE_INDEX;
}

static bool is_debug_file(const char *name)
{
    enum store_kind kind = store_kind_named(name);
    return kind == STORE_EXECUTABLE || kind == STORE_DEBUGINFO || kind == STORE_PACKAGE ||
           kind == STORE_SUPPLEMENT || store_is_split_name(name);
}

static bool apply(const struct store *store, struct store_entry *entry, enum cut cut,
                  struct collection *collection, struct symd_error *error)
{
    struct store_entry rest = {0};
    if (cut == CUT_ALL ? !store_delete_entry(store, &entry->id, error)
                       : !store_delete_files(store, &entry->id,
                                             cut == CUT_INDEX ? is_index : is_debug_file, error))
        return false;
    if (cut != CUT_ALL) {
        /* What went may have been all that lookups read. */
        store_restore_last_use(store, entry);
        store_read_entry(store, &entry->id, &rest);
    }
    collection->entries_removed += cut == CUT_ALL;
    collection->entries_trimmed += cut == CUT_FILES;
    collection->indexes_removed += cut == CUT_INDEX;
    collection->size_after -= entry->size - min_u64(rest.size, entry->size);
    *entry = rest;
    return true;
}

static bool make_round(const struct store *store, store_entries *entries, policy *choose,
                       struct collection *collection, struct symd_error *error)
{
    vector_each(entry, entries) {
        enum cut cut = entry->kinds ? choose(collection, entry) : CUT_NOTHING;
        if (cut == CUT_NOTHING)
            continue;
        /* An entry that is being added to is in use, and one that was may be pinned by now. */
        AUTO_CLOSE int lock = store_lock_entry(store, &entry->id, false, error);
        struct store_entry now;
        if (lock < 0 && errno != EAGAIN)
            return false;
        if (lock >= 0 && store_read_entry(store, &entry->id, &now) && now.kinds == entry->kinds &&
            !apply(store, entry, cut, collection, error))
            return false;
    }
    return true;
}

static int compare_last_use(const void *a, const void *b)
{
    const struct store_entry *first = a;
    const struct store_entry *second = b;
    int order = compare_u64((uint64_t)first->last_use, (uint64_t)second->last_use);
    if (!order)
        order = compare_u64(first->last_use_fraction, second->last_use_fraction);
    return order ? order : memcmp(&first->id, &second->id, sizeof first->id);
}

/* Lists afresh, oldest first. */
static bool take_stock(const struct store *store, store_entries *entries,
                       struct collection *collection, struct symd_error *error)
{
    entries->count = 0;
    if (!store_list(store, "", entries, error))
        return false;
    collection->size_after = collection->pinned_size = collection->entry_count = 0;
    vector_each(entry, entries) {
        if (collection->only_automatic && !store_entry_has(entry, STORE_AUTOMATIC))
            continue;
        collection->size_after += entry->size;
        if (store_entry_has(entry, STORE_PINNED))
            collection->pinned_size += entry->size - entry->index_size;
        entries->items[collection->entry_count++] = *entry;
    }
    entries->count = collection->entry_count;
    vector_sort(entries, compare_last_use);
    return true;
}

bool store_collect(const struct store *store, struct collection *collection,
                   struct symd_error *error)
{
    static policy *const policies[] = {cut_old, cut_files, cut_cold, cut_indexes};
    AUTO_VECTOR store_entries entries = {0};
    if (!take_stock(store, &entries, collection, error))
        return false;
    collection->size_before = collection->size_after;
    store_clear_leftovers(store);
    /* Removing one name of a shared file raises the other names' shares, so look again. */
    for (size_t i = 0; i < COUNT_OF(policies);) {
        uint64_t before = collection->size_after;
        if (!make_round(store, &entries, policies[i], collection, error))
            return false;
        if (collection->size_after == before)
            i++;
        else if (!take_stock(store, &entries, collection, error))
            return false;
    }
    if (collection->entries_removed || collection->entries_trimmed)
        store_clear_receipts(store);
    return true;
}
