/*
 * Making a cache entry durable: in the bucket if the symbolizer has one, and otherwise pinned and
 * synced on this disk. Replicas share no lock, so what one has looked at in the bucket it replaces
 * only if it is still the same. The loser of a race fails with SYMD_ERROR_UNAVAILABLE.
 */
#ifndef SYMD_PUBLISH_DEPOSIT_H
#define SYMD_PUBLISH_DEPOSIT_H

#include "cache/workspace.h"
#include "symd/core/symbolizer.h"

/* An object of the bucket, as it was when it was looked at. */
struct sighting {
    bool exists;
    uint64_t size;
    char tag[sizeof((struct web_reply *)0)->tag];
};

struct deposit {
    struct build_id id;
    bool has_files; /* and not only a label or sources */
    bool has_sources;
    struct sighting main_files[STORE_DEBUGINFO + 1];
    uint64_t changes_start; /* files that are stored from now on are new to the bucket */
    struct text digests;    /* those to be added, as a set (notes.h) */
    struct text labels;
};

/* Set the first two, and zero the rest. One thread uses it at a time. */
struct depot {
    const struct search *search;
    struct workspace *workspace; /* not needed for depot_read_digests() */
    struct web *web;
};

bool depot_has_bucket(const struct depot *depot);

/* Those of the files that are durable. */
bool depot_read_digests(struct depot *depot, const struct build_id *id, struct text *digests,
                        struct symd_error *error);

/* Brings the bucket's executable and debug file into the cache, for new files to be judged by. */
bool depot_withdraw(struct depot *depot, struct deposit *deposit, struct symd_error *error);

/* After depot_withdraw(), if it has files. */
bool depot_deposit(struct depot *depot, const struct deposit *deposit, struct symd_error *error);

void depot_close(struct depot *depot);

#endif
