/*
 * The places that files can be downloaded from: a bucket, and the servers in $DEBUGINFOD_URLS. It
 * tells a miss from an outage, remembers either for a moment, and leaves a failing server alone for
 * a few seconds. Any number of threads may ask at once, and none waits for another's download.
 */
#ifndef LOCATE_UPSTREAM_H
#define LOCATE_UPSTREAM_H

#include "symd/base/once.h"
#include "symd/base/vector.h"
#include "symd/web/bucket.h"

enum upstream_answer {
    UPSTREAM_FOUND,
    UPSTREAM_MISS,
    UPSTREAM_UNAVAILABLE,
    UPSTREAM_ANSWER_COUNT
};

struct upstream {
    char *url; /* NULL for the bucket */
    char *public_url;
    bool is_symd;
    unsigned failures; /* in a row */
    uint64_t paused_until;
    char cause[256]; /* of the last failure */
    atomic_bool was_warned_of;
};

/* A zeroed one is ready. Give it its bucket, if any, before the first use. */
struct upstreams {
    struct bucket bucket;

    VECTOR(struct upstream) all; /* the bucket first */
    struct text headers;
    char own_name[17]; /* by which this process knows a request that started with it */
    atomic_bool was_warned_of;

    pthread_mutex_t lock; /* for the memos, and for the state of each upstream */
    struct upstream_memo *memos;

    _Atomic uint64_t answers[UPSTREAM_ANSWER_COUNT];
    _Atomic uint64_t bytes;
};

/* Reads the environment, once. False if out of memory. */
bool upstreams_prepare(struct upstreams *upstreams);
void upstreams_free(struct upstreams *upstreams);

/* One file of a build, and where its bytes go. */
struct upstream_wish {
    const struct build_id *id;
    const char *name;     /* as in a cache entry */
    const char *via;      /* the names of the servers that passed the request on, or NULL */
    uint64_t unless_size; /* a file of this size is known already, and counts as a miss */
    bool (*write)(void *context, const void *data, size_t size);
    void (*restart)(void *context); /* before each attempt */
    void *context;
};

/* If it is unavailable, `error` says why. */
enum upstream_answer upstream_get(struct upstreams *upstreams, struct upstream *upstream,
                                  const struct upstream_wish *wish, struct symd_error *error);

/* Seconds after which an unavailable file would be asked for again. */
unsigned upstreams_retry_after(struct upstreams *upstreams);

/* How many are being left alone now. */
unsigned upstreams_paused(struct upstreams *upstreams);

/* The `via` in a request's User-Agent, to be freed; or NULL. */
char *upstream_via_of(const char *agent);

#endif
