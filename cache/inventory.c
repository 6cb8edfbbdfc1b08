#include "cache/inventory.h"

#include "symd/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void close_folder(DIR **folder)
{
    if (*folder)
        closedir(*folder);
}

static DIR *open_entry(const struct store *store, const struct build_id *id)
{
    AUTO_FREE char *path = store_file_path(store, id, "");
    return path ? opendir(path) : NULL;
}

static enum store_kind kind_named(const char *name)
{
    enum store_kind kind = 0;
    while (kind < STORE_KIND_COUNT && strcmp(name, store_kind_name(kind)) != 0)
        kind++;
    return kind;
}

static void count_file(struct store_entry *entry, const char *name, const struct stat *status)
{
    enum store_kind kind = kind_named(name);
    uint64_t size = (uint64_t)status->st_size / max_u64(status->st_nlink, 1);
    entry->size += size;
    if (kind == STORE_INDEX)
        entry->index_size = size;
    if (kind < STORE_KIND_COUNT)
        entry->kinds |= 1U << kind;
    else if (strstr(name, ".dwo"))
        entry->split_files++;

    /* Other entries share the dwz file, and listing reads the name. */
    if (kind != STORE_SUPPLEMENT && status->st_mtime > entry->last_use)
        entry->last_use = status->st_mtime;
    if (kind != STORE_SUPPLEMENT && kind != STORE_NAME && status->st_atime > entry->last_use)
        entry->last_use = status->st_atime;
}

bool store_read_entry(const struct store *store, const struct build_id *id,
                      struct store_entry *entry)
{
    *entry = (struct store_entry){.id = *id};
    CLEANUP(close_folder) DIR *folder = open_entry(store, id);
    if (!folder)
        return false;
    for (const struct dirent *item; (item = readdir(folder));) {
        struct stat status;
        if (fstatat(dirfd(folder), item->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
            count_file(entry, item->d_name, &status);
    }
    AUTO_CLOSE int label =
        openat(dirfd(folder), store_kind_name(STORE_NAME), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (label >= 0 && read(label, entry->name, sizeof entry->name - 1) < 0)
        entry->name[0] = '\0';

    /* Somebody's own folder may have a name that is hexadecimal by chance. */
    return store_entry_has(entry, STORE_EXECUTABLE) || store_entry_has(entry, STORE_DEBUGINFO) ||
           store_entry_has(entry, STORE_KALLSYMS) ||
           (store_entry_has(entry, STORE_NAME) && store_entry_has(entry, STORE_INDEX));
}

static int compare_names(const void *a, const void *b)
{
    const struct store_entry *first = a;
    const struct store_entry *second = b;
    int order = strcmp(first->name, second->name);
    return order ? order : memcmp(&first->id, &second->id, sizeof first->id);
}

bool store_list(const struct store *store, const char *prefix, store_entries *entries,
                struct symd_error *error)
{
    if (!store_check_version(store, error))
        return false;
    CLEANUP(close_folder) DIR *folder = opendir(store->directory);
    if (!folder)
        return errno == ENOENT || fail_errno(error, "read the cache", store->directory);
    for (const struct dirent *item; (item = readdir(folder));) {
        struct build_id id = build_id_parse(item->d_name);
        struct store_entry entry;
        if (id.size && starts_with(item->d_name, prefix) &&
            strcmp(item->d_name, build_id_format(&id).hex) == 0 &&
            store_read_entry(store, &id, &entry) && !vector_push(entries, entry))
            return fail_memory(error);
    }
    vector_sort(entries, compare_names);
    return true;
}

void store_restore_last_use(const struct store *store, const struct store_entry *entry)
{
    CLEANUP(close_folder) DIR *folder = open_entry(store, &entry->id);
    const struct timespec times[] = {{.tv_sec = entry->last_use}, {.tv_nsec = UTIME_OMIT}};
    for (const struct dirent *item; folder && (item = readdir(folder));)
        if (item->d_name[0] != '.')
            utimensat(dirfd(folder), item->d_name, times, 0);
}

bool store_remove(const struct store *store, const struct build_id *id, struct symd_error *error)
{
    AUTO_CLOSE int lock = store_lock_entry(store, id, true, error);
    return lock >= 0 && store_delete_entry(store, id, error);
}

static int compare_last_use(const void *a, const void *b)
{
    const struct store_entry *first = a;
    const struct store_entry *second = b;
    int order = compare_u64((uint64_t)first->last_use, (uint64_t)second->last_use);
    return order ? order : compare_names(a, b);
}

/* Lists afresh, oldest first. */
static bool take_stock(const struct store *store, store_entries *entries, uint64_t *size,
                       struct symd_error *error)
{
    entries->count = 0;
    if (!store_list(store, "", entries, error))
        return false;
    vector_sort(entries, compare_last_use);
    *size = 0;
    vector_each(entry, entries)
        *size += entry->size;
    return true;
}

/* An entry that is being added to is in use, and is left alone. */
static bool evict(const struct store *store, struct store_entry *entry, bool only_index,
                  struct collection *collection, struct symd_error *error)
{
    AUTO_CLOSE int lock = store_lock_entry(store, &entry->id, false, error);
    if (lock < 0)
        return errno == EAGAIN;
    uint64_t freed = only_index ? entry->index_size : entry->size;
    if (only_index) {
        AUTO_FREE char *index = store_path(store, &entry->id, STORE_INDEX);
        if (!index || (unlink(index) != 0 && errno != ENOENT))
            return fail_errno(error, "remove an index", store->directory);
        /* The index may have been all that lookups read. */
        store_restore_last_use(store, entry);
        collection->indexes_removed++;
    } else {
        if (!store_delete_entry(store, &entry->id, error))
            return false;
        entry->kinds = 0;
        collection->entries_removed++;
    }
    entry->size -= freed;
    collection->size_after -= freed;
    return true;
}

static bool is_over(const struct collection *collection)
{
    return collection->size_after > collection->max_size;
}

static bool has_rebuildable_index(const struct store_entry *entry)
{
    return store_entry_has(entry, STORE_INDEX) &&
           (store_entry_has(entry, STORE_EXECUTABLE) || store_entry_has(entry, STORE_DEBUGINFO));
}

static bool collect_once(const struct store *store, store_entries *entries,
                         struct collection *collection, struct symd_error *error)
{
    time_t now = time(NULL);
    vector_each(entry, entries)
        if (entry->last_use <= now && (uint64_t)(now - entry->last_use) >= collection->max_age &&
            !evict(store, entry, false, collection, error))
            return false;
    vector_each(entry, entries)
        if (is_over(collection) && has_rebuildable_index(entry) &&
            !evict(store, entry, true, collection, error))
            return false;
    vector_each(entry, entries)
        if (is_over(collection) && entry->kinds && !evict(store, entry, false, collection, error))
            return false;
    return true;
}

bool store_collect(const struct store *store, struct collection *collection,
                   struct symd_error *error)
{
    AUTO_VECTOR store_entries entries = {0};
    if (!take_stock(store, &entries, &collection->size_before, error))
        return false;
    collection->size_after = collection->size_before;
    store_clear_leftovers(store);
    /* Removing one name of a shared file raises the other names' shares, so look again. */
    size_t removed;
    do {
        removed = collection->entries_removed;
        if (!collect_once(store, &entries, collection, error) ||
            !take_stock(store, &entries, &collection->size_after, error))
            return false;
    } while (is_over(collection) && collection->entries_removed > removed);
    if (collection->entries_removed)
        store_clear_receipts(store);
    return true;
}
