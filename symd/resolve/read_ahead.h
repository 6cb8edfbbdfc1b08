/* A kallsyms that is read and parsed on another thread, before it is needed. */
#ifndef RESOLVE_READ_AHEAD_H
#define RESOLVE_READ_AHEAD_H

#include "symd/base/assistant.h"
#include "symd/resolve/own_kallsyms.h"

#include <stdatomic.h>

/* A zeroed one is idle. It must not move once it is started. */
struct read_ahead {
    char *path; /* NULL when idle */
    const struct store *store;
    atomic_uint *busy_threads; /* NULL unless it is counted there */
    struct assistant assistant;
    struct symbol_list list;
    bool is_started;
    bool is_whole;
};

/*
 * Only a guess at what will be needed, so it does nothing if it is busy. `path` may be NULL. The
 * kernel is slow to write its own list, so that is begun at once, and counts among the busy
 * threads until it is done. Any other waits until the recordings are read, which keeps two threads
 * busy.
 */
void read_ahead_plan(struct read_ahead *ahead, const char *path, const struct store *store,
                     atomic_uint *busy_threads);
void read_ahead_start(struct read_ahead *ahead);

/* Waits for the list at `path`, and hands it over. False if another, or none, was read. */
bool read_ahead_take(struct read_ahead *ahead, const char *path, struct symbol_list *list);

void read_ahead_free(struct read_ahead *ahead);

#endif
