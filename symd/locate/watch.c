#include "symd/locate/watch.h"

enum {
    MOST_ABSENT = 1024 /* split files arrive together, so the first few places speak for all */
};

bool watch_path(struct watch *watch, const char *path)
{
    struct watched_path item = {NULL, file_stamp_of_path(path)};
    HOLD_LOCK(&watch->lock);
    watched_paths *list = item.stamp.inode ? &watch->present : &watch->absent;
    if (item.stamp.inode || list->count < MOST_ABSENT) {
        item.path = strdup(path);
        if (!item.path || !vector_push(list, item)) {
            free(item.path);
            watch->has_lost_track = true;
        }
    }
    return item.stamp.inode != 0;
}

bool file_is_overwritten(const char *path, const struct file_stamp *then)
{
    struct file_stamp now = file_stamp_of_path(path);
    return now.device == then->device && now.inode == then->inode &&
           (now.size != then->size || now.modified != then->modified);
}

bool file_is_intact(const struct store *store, const char *path, const struct file_stamp *stamp)
{
    if (!stamp->inode)
        return true;
    /* The cache links, replaces and deletes files, none of which touches one that is open. */
    bool is_stored = store->directory && starts_with(path, store->directory) &&
                     path[strlen(store->directory)] == '/';
    return is_stored ? !file_is_overwritten(path, stamp) : file_has_stamp(path, stamp);
}

const char *watch_overwritten_file(struct watch *watch)
{
    HOLD_LOCK(&watch->lock);
    vector_each(item, &watch->present)
        if (file_is_overwritten(item->path, &item->stamp))
            return item->path;
    return NULL;
}

bool watch_is_intact(struct watch *watch, const struct store *store)
{
    HOLD_LOCK(&watch->lock);
    vector_each(item, &watch->present)
        if (!file_is_intact(store, item->path, &item->stamp))
            return false;
    return !watch->has_lost_track;
}

bool watch_sees_arrival(struct watch *watch)
{
    HOLD_LOCK(&watch->lock);
    vector_each(item, &watch->absent)
        if (file_stamp_of_path(item->path).inode)
            return true;
    return false;
}

void watch_set_outage(struct watch *watch, const struct symd_error *outage)
{
    HOLD_LOCK(&watch->lock);
    watch->outage = *outage;
}

bool watch_get_outage(struct watch *watch, struct symd_error *outage)
{
    HOLD_LOCK(&watch->lock);
    if (watch->outage.status != SYMD_OK && outage)
        *outage = watch->outage;
    return watch->outage.status != SYMD_OK;
}

void watch_note_unfound(struct watch *watch, struct store_name name)
{
    HOLD_LOCK(&watch->lock);
    if (!*watch->unfound.text)
        watch->unfound = name;
}

struct store_name watch_unfound(struct watch *watch)
{
    HOLD_LOCK(&watch->lock);
    return watch->unfound;
}

static void free_paths(watched_paths *list)
{
    vector_each(item, list)
        free(item->path);
    vector_free(list);
}

void watch_free(struct watch *watch)
{
    free_paths(&watch->present);
    free_paths(&watch->absent);
}
