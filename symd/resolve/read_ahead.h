/*
 * A kallsyms that is read and parsed on another thread while the recording is. The kernel takes
 * as long to print its own as we take for a hundred thousand samples.
 */
#ifndef RESOLVE_READ_AHEAD_H
#define RESOLVE_READ_AHEAD_H

#include "symd/resolve/symbol_list.h"

#include <pthread.h>

/* A zeroed one is idle. It must not move once it is started. */
struct read_ahead {
    char *path; /* set while there is a thread to join */
    pthread_t thread;
    struct symbol_list list;
    bool is_whole;
};

/* Only a guess at what will be needed, so it does nothing if it is busy or cannot start. */
void read_ahead_start(struct read_ahead *ahead, const char *path);

/* Waits for the list at `path`, and hands it over. False if another, or none, was read. */
bool read_ahead_take(struct read_ahead *ahead, const char *path, struct symbol_list *list);

void read_ahead_free(struct read_ahead *ahead);

#endif
