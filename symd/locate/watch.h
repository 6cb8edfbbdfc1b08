/*
 * What the search for one build has learnt and that may stop being true: where split DWARF was and
 * was not, and that a server was down. Units are decoded on any thread, so it has a lock of its
 * own.
 */
#ifndef LOCATE_WATCH_H
#define LOCATE_WATCH_H

#include "cache/store.h"
#include "symd/base/file.h"
#include "symd/base/once.h"
#include "symd/base/vector.h"

typedef VECTOR(struct watched_path {
    char *path;
    struct file_stamp stamp;
}) watched_paths;

/* A zeroed one is ready. */
struct watch {
    pthread_mutex_t lock;
    watched_paths present;
    watched_paths absent;
    bool has_lost_track;       /* for lack of memory */
    struct store_name unfound; /* the first .dwo file that no place had */
    struct symd_error outage;
};

/* Call it before opening the file. Returns whether there is one. */
bool watch_path(struct watch *watch, const char *path);

/* Whether what is mapped from `path` still has the bytes that it had under `stamp`, if any. */
bool file_is_intact(const struct store *store, const char *path, const struct file_stamp *stamp);

/* Whether the same file is at `path`, and has been written to. */
bool file_is_overwritten(const char *path, const struct file_stamp *then);

const char *watch_overwritten_file(struct watch *watch);
bool watch_is_intact(struct watch *watch, const struct store *store);
bool watch_sees_arrival(struct watch *watch);

/* A status of SYMD_OK means none. */
void watch_set_outage(struct watch *watch, const struct symd_error *outage);
bool watch_get_outage(struct watch *watch, struct symd_error *outage);

void watch_note_unfound(struct watch *watch, struct store_name name);
struct store_name watch_unfound(struct watch *watch);

void watch_free(struct watch *watch);

#endif
