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

static void note_use(struct store_entry *entry, struct timespec time)
{
    if (time.tv_sec > entry->last_use ||
        (time.tv_sec == entry->last_use && time.tv_nsec > entry->last_use_fraction)) {
        entry->last_use = time.tv_sec;
        entry->last_use_fraction = (uint32_t)time.tv_nsec;
    }
}

/* Holes take no room. The blocks of a file that was just written may not all be counted yet. */
static uint64_t size_on_disk(const struct stat *status)
{
    const uint64_t block_size = 512;
    uint64_t size = (uint64_t)status->st_size, allocated = (uint64_t)status->st_blocks * block_size;
    return allocated > block_size && allocated < size / 2 ? allocated : size;
}

static void count_file(struct store_entry *entry, const char *name, const struct stat *status)
{
    enum store_kind kind = store_kind_named(name);
    uint64_t size = size_on_disk(status) / max_u64(status->st_nlink, 1);
    entry->size += size;
    if (kind == STORE_INDEX)
        entry->index_size = size;
    if (kind < STORE_KIND_COUNT)
        entry->kinds |= 1U << kind;
    else if (strstr(name, ".dwo"))
        entry->split_files++;

    /* Other entries share the dwz file, and listing reads the name and the labels. */
    if (kind != STORE_SUPPLEMENT)
        note_use(entry, status->st_mtim);
    if (kind != STORE_SUPPLEMENT && kind != STORE_NAME && kind != STORE_LABELS)
        note_use(entry, status->st_atim);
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
           (store_entry_has(entry, STORE_NAME) &&
            (store_entry_has(entry, STORE_INDEX) || store_entry_has(entry, STORE_PACKAGE) ||
             store_entry_has(entry, STORE_SOURCES) || entry->split_files));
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
    const struct timespec times[] = {{entry->last_use, entry->last_use_fraction},
                                     {.tv_nsec = UTIME_OMIT}};
    for (const struct dirent *item; folder && (item = readdir(folder));)
        if (item->d_name[0] != '.')
            utimensat(dirfd(folder), item->d_name, times, 0);
}

bool store_remove(const struct store *store, const struct build_id *id, struct symd_error *error)
{
    AUTO_CLOSE int lock = store_lock_entry(store, id, true, error);
    return lock >= 0 && store_delete_entry(store, id, error);
}

bool store_each_file(const struct store *store, const struct build_id *id,
                     bool (*visit)(void *context, const char *name), void *context)
{
    CLEANUP(close_folder) DIR *folder = open_entry(store, id);
    if (!folder)
        return errno == ENOENT;
    for (const struct dirent *item; (item = readdir(folder));)
        if (item->d_name[0] != '.' && !visit(context, item->d_name))
            return false;
    return true;
}

bool store_delete_files(const struct store *store, const struct build_id *id,
                        bool (*is_chosen)(const char *name), struct symd_error *error)
{
    CLEANUP(close_folder) DIR *folder = open_entry(store, id);
    for (const struct dirent *item; folder && (item = readdir(folder));)
        if (is_chosen(item->d_name) && unlinkat(dirfd(folder), item->d_name, 0) != 0)
            return fail_errno(error, "remove a file", store->directory);
    return true;
}
