/* The settings that all of a symbolizer's modules share. */
#ifndef CORE_SYMBOLIZER_H
#define CORE_SYMBOLIZER_H

#include "cache/listing.h"
#include "symd/base/arena.h"
#include "symd/core/options.h"
#include "symd/locate/locate.h"
#include "symd/locate/upstream.h"

struct symd_symbolizer {
    struct symd_options options; /* whole, with a real thread count, and with strings of our own */
    struct arena strings;
    struct store store;
    struct upstreams upstreams;
    struct search search;
    struct listing stored_ids;
    struct listing debuginfod_ids; /* in the cache of debuginfod's client */
};

#define symbolizer_notify(symbolizer, ...) notify(&NOTIFIER_OF(&(symbolizer)->options), __VA_ARGS__)

#endif
