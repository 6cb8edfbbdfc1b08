/*
 * A thread that measures the cache, and keeps it within the server's budget. It looks when
 * something has been added, and once a minute for what other processes did.
 */
#ifndef SERVE_JANITOR_H
#define SERVE_JANITOR_H

#include "symd/core/symbolizer.h"

/* Set the first two, and zero the rest. */
struct janitor {
    const struct symd_symbolizer *symbolizer;
    uint64_t max_size; /* UINT64_MAX: no budget */

    /* As of its last look. */
    _Atomic uint64_t size;
    _Atomic uint64_t pinned_size; /* with what has been published since */
    _Atomic uint64_t entries;
    _Atomic uint64_t evicted;

    _Atomic uint64_t reserved; /* for uploads that will be pinned */
    _Atomic uint64_t added;    /* bytes, other than downloads */
    atomic_uint busy;          /* jobs that would have to start again if their files went */
    int stop_event;
    bool is_running;
    pthread_t thread;
};

/* It stops when `stop_event` becomes readable. */
bool janitor_start(struct janitor *janitor, int stop_event, struct symd_error *error);
void janitor_join(struct janitor *janitor);

/* Makes sure that this much more can be pinned. Fails with SYMD_ERROR_LIMIT. */
bool janitor_reserve(struct janitor *janitor, uint64_t size, struct symd_error *error);

/* After an upload, which had a reservation if it was to be pinned. */
void janitor_settle(struct janitor *janitor, uint64_t size, bool was_reserved, bool was_stored);

#endif
