/*
 * What a process needs before it changes the store: the store's folders, locks, and a private
 * folder on the same file system in which files are made before they are renamed into place.
 *
 * Locks are bytes of the store's `lock` file, so they end with their process however it dies.
 * A private folder whose byte is not locked is a leftover, and the next writer clears it.
 */
#ifndef CACHE_WORKSPACE_H
#define CACHE_WORKSPACE_H

#include "cache/store.h"
#include "symd/base/error.h"

#include <stdatomic.h>

struct workspace {
    const struct store *store;
    char *folder; /* NULL until it is open */
    int lock;
    atomic_uint next_name;
};

/* Fails if the store was made by a release with another layout. An absent store is fine. */
bool store_check_version(const struct store *store, struct symd_error *error);

/* Creates the store if need be, and clears leftovers. Any thread may then use the workspace. */
bool workspace_open(struct workspace *workspace, const struct store *store,
                    struct symd_error *error);

/* Deletes whatever is still in it. A zeroed workspace may be closed too. */
void workspace_close(struct workspace *workspace);

/* An unused path in the workspace, to be freed; or NULL. */
char *workspace_new_path(struct workspace *workspace);

/*
 * Moves a file from the workspace into an entry, and gives a new entry its `title`, which may be
 * NULL. It takes no lock, so it is only for files that their readers check against the build's
 * others: indexes, split DWARF and sources.
 */
bool workspace_place(struct workspace *workspace, const char *path, const struct build_id *id,
                     const char *name, const char *title, struct symd_error *error);

/*
 * Keeps other writers, threads included, from one entry until the descriptor is closed. Hold one
 * at a time. -1 on failure; without `wait`, errno is EAGAIN if another has it.
 */
int store_lock_entry(const struct store *store, const struct build_id *id, bool wait,
                     struct symd_error *error);

/*
 * With its lock held. The entry vanishes in one rename; its open files can still be read. This
 * needs no workspace, so that it works on a full disk.
 */
bool store_delete_entry(const struct store *store, const struct build_id *id,
                        struct symd_error *error);

void store_clear_leftovers(const struct store *store);

/* Forgets which archives were imported, so that each is read again when it is next used. */
void store_clear_receipts(const struct store *store);

/* Deletes a file, or a folder and all that is in it, without following links. */
void remove_tree(const char *path);

#endif
