/* The publisher's side: one request asks what a server has of a build, and one sends the rest. */
#ifndef SYMD_PUBLISH_PUBLISHER_H
#define SYMD_PUBLISH_PUBLISHER_H

#include "symd/protocol/remote.h"

#include <symd/cache.h>

struct publisher {
    struct symd_symbolizer *symbolizer;
    struct remote *remote;
    const char *label; /* or NULL */
    bool has_sources;
    unsigned retries; /* of a build, while the server is unavailable */
    /* `added` hears of each build once it is durable. `other_file` is not heeded. */
    struct symd_cache_add_options options;
};

/* Takes what symd_cache_add() does, and fails as it does. SIGPIPE must be ignored. */
bool publish(const struct publisher *publisher, const char *const *inputs, size_t count);

#endif
