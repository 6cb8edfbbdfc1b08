/* The settings that every search for debug files shares, and how it reports its steps. */
#ifndef LOCATE_SEARCH_H
#define LOCATE_SEARCH_H

#include "cache/store.h"

#include "symd/base/notify.h"
#include "symd/base/vector.h"
#include <stdatomic.h>
#include <symd/symd.h>

/* A file that is being added to the store. Others that came with it may need it. */
struct arrival {
    struct build_id id; /* none for .dwp and .dwo files */
    char *path;
    char *origin; /* what messages call it; an archive's member has a temporary `path` */
    char *name;   /* with no folder */
    uint64_t size;
    uint64_t worth; /* see keep.h */
    bool is_package;
};

typedef VECTOR(struct arrival) arrival_list;

/* Where to look. It borrows everything, and must outlive the debug_files made with it. */
struct search {
    const struct store *store;
    const struct symd_options *options;

    const struct arrival *arrivals; /* in the order of compare_arrivals() */
    size_t arrival_count;

    struct upstreams *upstreams; /* NULL: nothing is downloaded */
    const char *via;             /* the servers that a request came through; see upstream.h */
};

/* By build-id and then richest first. Those with no build-id come first, by name. */
int compare_arrivals(const void *a, const void *b);

/* The position of the first arrival with this build-id, or else of the first without one and with
 * this name; or where it would be. */
size_t search_find_arrival(const struct search *search, const struct build_id *id,
                           const char *name);

#define search_notify(search, ...) notify(&NOTIFIER_OF((search)->options), __VA_ARGS__)

#endif
