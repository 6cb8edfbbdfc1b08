#include "cache/workspace.h"

#include "symd/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define VERSION_TEXT "symd cache 1\n"
#define WORKSPACES "incoming"

enum {
    KEY_DIGITS = 16,
    OPEN_FOLDERS = 8
};

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static int lock_byte(const struct store *store, uint64_t key, bool wait, struct symd_error *error)
{
    AUTO_FREE char *path = string_format("%s/lock", store->directory);
    int descriptor = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666) : -1;
    struct flock range = {.l_type = F_WRLCK, .l_start = (off_t)(key >> 2), .l_len = 1};
    while (descriptor >= 0) {
        if (fcntl(descriptor, wait ? F_OFD_SETLKW : F_OFD_SETLK, &range) == 0)
            return descriptor;
        if (errno != EINTR)
            break;
    }
    int number = errno;
    error_set_from_errno(error, "write to the cache", store->directory);
    close_descriptor(&descriptor);
    errno = number;
    return -1;
}

/* FNV-1a. Every release must pick the same byte, so this is not the tables' own hash. */
static uint64_t key_of(const struct build_id *id)
{
    uint64_t key = 0xcbf29ce484222325;
    for (size_t i = 0; i < id->size; i++)
        key = (key ^ id->bytes[i]) * 0x100000001b3;
    return key;
}

int store_lock_entry(const struct store *store, const struct build_id *id, bool wait,
                     struct symd_error *error)
{
    return lock_byte(store, key_of(id), wait, error);
}

static char *private_path(const struct store *store, uint64_t key)
{
    return string_format("%s/" WORKSPACES "/%016" PRIx64, store->directory, key);
}

bool store_check_version(const struct store *store, struct symd_error *error)
{
    if (!store->directory)
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "there is no place for the cache, since HOME is not set; set SYMD_CACHE");
    AUTO_FREE char *path = string_format("%s/version", store->directory);
    AUTO_CLOSE int descriptor = path ? file_open_regular(path, NULL) : -1;
    char text[64] = {0};
    if (descriptor < 0 || file_read_some(descriptor, text, sizeof text - 1) <= 0 ||
        strcmp(text, VERSION_TEXT) == 0)
        return true;
    text[strcspn(text, "\n")] = '\0';
    return fail(error, SYMD_ERROR_FORMAT,
                "%s: says '%s', which is not a cache layout that this symd knows; upgrade symd, or "
                "set SYMD_CACHE to another folder",
                path, text);
}

/* Written aside and renamed, so that nobody reads half of it. */
static bool write_version(struct workspace *workspace)
{
    AUTO_FREE char *path = string_format("%s/version", workspace->store->directory);
    AUTO_FREE char *draft = workspace_new_path(workspace);
    if (!path || !draft)
        return false;
    if (access(path, F_OK) == 0)
        return true;
    AUTO_CLOSE int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return descriptor >= 0 && file_write_all(descriptor, VERSION_TEXT, strlen(VERSION_TEXT)) &&
           rename(draft, path) == 0;
}

/* Private, since it will hold copies of files that others may not be allowed to read. */
static bool make_private_folders(const char *path)
{
    if (mkdir(path, 0700) == 0 || errno == EEXIST)
        return true;
    const char *slash = strrchr(path, '/');
    if (errno != ENOENT || !slash || slash == path)
        return false;
    char *parent = strndup(path, (size_t)(slash - path));
    bool has_parent = parent && make_private_folders(parent);
    free(parent);
    return has_parent && (mkdir(path, 0700) == 0 || errno == EEXIST);
}

/* Removes what is named by a key and not locked. Whatever has another name is not ours. */
static void clear_folder(const struct store *store, const char *name)
{
    AUTO_FREE char *path = string_format("%s/%s", store->directory, name);
    DIR *folder = path ? opendir(path) : NULL;
    if (!folder)
        return;
    for (const struct dirent *item; (item = readdir(folder));) {
        char *end;
        uint64_t key = strtoull(item->d_name, &end, 16);
        if (*end || end != item->d_name + KEY_DIGITS)
            continue;
        AUTO_CLOSE int lock = lock_byte(store, key, false, NULL);
        AUTO_FREE char *leftover = string_format("%s/%s", path, item->d_name);
        if (lock >= 0 && leftover)
            remove_tree(leftover);
    }
    closedir(folder);
}

void store_clear_leftovers(const struct store *store)
{
    clear_folder(store, WORKSPACES);
}

void store_clear_receipts(const struct store *store)
{
    clear_folder(store, "receipts");
}

static bool make_workspaces_folder(const struct store *store)
{
    AUTO_FREE char *path = string_format("%s/" WORKSPACES, store->directory);
    return path && (mkdir(path, 0777) == 0 || errno == EEXIST);
}

bool workspace_open(struct workspace *workspace, const struct store *store,
                    struct symd_error *error)
{
    *workspace = (struct workspace){.store = store};
    if (!store_check_version(store, error))
        return false;
    uint64_t key;
    if (!make_private_folders(store->directory) || !make_workspaces_folder(store) ||
        getentropy(&key, sizeof key) != 0)
        return fail_errno(error, "create the cache", store->directory);
    store_clear_leftovers(store);

    /* Locked before it exists, so that it is never taken for a leftover. */
    workspace->lock = lock_byte(store, key, true, error);
    if (workspace->lock < 0)
        return false;
    workspace->folder = private_path(store, key);
    if (!workspace->folder) {
        close(workspace->lock);
        return fail_memory(error);
    }
    if (mkdir(workspace->folder, 0777) == 0 && write_version(workspace))
        return true;
    error_set_from_errno(error, "write to the cache", store->directory);
    workspace_close(workspace);
    return false;
}

void workspace_close(struct workspace *workspace)
{
    if (!workspace->folder)
        return;
    remove_tree(workspace->folder);
    close(workspace->lock);
    free(workspace->folder);
    workspace->folder = NULL;
}

char *workspace_new_path(struct workspace *workspace)
{
    return string_format("%s/%u", workspace->folder, atomic_fetch_add(&workspace->next_name, 1));
}

bool workspace_place(struct workspace *workspace, const char *path, const struct build_id *id,
                     const char *name, const char *title, struct symd_error *error)
{
    const struct store *store = workspace->store;
    AUTO_FREE char *entry = store_file_path(store, id, "");
    AUTO_FREE char *title_path = store_path(store, id, STORE_NAME);
    AUTO_FREE char *target = store_file_path(store, id, name);
    if (!entry || !title_path || !target)
        return fail_memory(error);
    mkdir(entry, 0777);
    AUTO_CLOSE int named = open(title_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return ((named < 0 || !title || file_write_all(named, title, strlen(title))) &&
            rename(path, target) == 0) ||
           fail_errno(error, "write to the cache", store->directory);
}

bool store_delete_entry(const struct store *store, const struct build_id *id,
                        struct symd_error *error)
{
    AUTO_FREE char *entry = string_format("%s/%s", store->directory, build_id_format(id).hex);
    /* Named by the byte that the caller has locked, this is private without being created. */
    AUTO_FREE char *aside = private_path(store, key_of(id));
    if (!entry || !aside)
        return fail_memory(error);
    remove_tree(aside);
    if (!make_workspaces_folder(store) || (rename(entry, aside) != 0 && errno != ENOENT))
        return fail_errno(error, "remove", entry);
    remove_tree(aside);
    return true;
}
