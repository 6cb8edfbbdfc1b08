/*
 * A thread that builds the missing indexes of modules in use, one at a time and at a low priority.
 * It stores only the index; the files stay where they are. A module notices its index by itself.
 */
#ifndef SERVE_INDEXER_H
#define SERVE_INDEXER_H

#include "symd/protocol/words.h"
#include "symd/serve/janitor.h"

/* Set the first two, and zero the rest. */
struct indexer {
    const struct symd_symbolizer *symbolizer;
    struct janitor *janitor;

    _Atomic uint64_t built;
    pthread_mutex_t lock;
    pthread_cond_t has_news;
    struct index_job *jobs; /* oldest first; those that are done rest here for a while */
    bool is_working;
    bool is_stopping;
    bool is_running;
    pthread_t thread;
};

/* Returns at once. `name` has either a path or a build-id. Asking again does no harm. */
void indexer_request(struct indexer *indexer, struct module_name name);

/* On the calling thread: makes the index of located files, unless the cache has it already. */
bool indexer_build(struct indexer *indexer, struct debug_files *files, struct symd_error *error);

/* False if it is in the middle of a job. Only the end of the process stops it then. */
bool indexer_stop(struct indexer *indexer);

#endif
