/*
 * The build-ids that name the items of a folder, remembered until the folder changes, so that
 * completing one costs a stat() and a binary search. Any thread may ask. A zeroed listing is ready.
 */
#ifndef CACHE_LISTING_H
#define CACHE_LISTING_H

#include "symd/base/build_id.h"
#include "symd/base/file.h"
#include "symd/base/vector.h"

#include <pthread.h>

struct listing {
    pthread_mutex_t lock;
    bool is_settled; /* no later change can leave the folder with the same stamp */
    struct file_stamp stamp;
    VECTOR(struct build_id) ids;
};

/* The build-ids that start with some hexadecimal digits. */
struct completion {
    const char *prefix;
    struct build_id found;
    bool is_ambiguous;
};

void completion_offer(struct completion *completion, const struct build_id *id);

/* Offers those of `folder`, which may be NULL or absent. False if out of memory. */
bool listing_complete(struct listing *listing, const char *folder, struct completion *completion);

void listing_free(struct listing *listing);

#endif
