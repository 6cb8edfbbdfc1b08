/* What all of a server's transports and threads share: the modules, the limits and the counters. */
#ifndef SERVE_SERVICE_H
#define SERVE_SERVICE_H

#include "symd/base/text.h"
#include "symd/serve/modules.h"

/* docs/service.md states these. */
enum {
    LONGEST_REQUEST = 4 << 20,
    MOST_ITEMS = 100000, /* addresses, symbols or frames in one request */
    MOST_CONNECTIONS = 2048,
    DRAIN_SECONDS = 10,
};

enum counter {
    COUNT_CONNECTIONS,
    COUNT_REQUESTS,
    COUNT_ERRORS,
    COUNT_ADDRESSES,
    COUNT_MISSES,
    COUNT_NAMES,
    COUNT_DOWNLOADS,
    COUNTER_COUNT
};

struct service {
    struct module_table modules;
    _Atomic uint64_t counters[COUNTER_COUNT];
    atomic_uint clients; /* conversations and HTTP requests in progress, which a drain waits for */
    atomic_bool is_stopping;
    int stop_event; /* a descriptor that becomes readable, and stays so, with `is_stopping` */
};

static inline void service_count(struct service *service, enum counter counter, uint64_t amount)
{
    atomic_fetch_add_explicit(&service->counters[counter], amount, memory_order_relaxed);
}

/* The counters as a JSON object, and in Prometheus's text format. */
void service_write_stats(struct service *service, struct text *out);
void service_write_metrics(struct service *service, struct text *out);

/* "error":{"code":...,"message":...} */
void write_error(struct text *out, const struct symd_error *error);

/* A whole reply line, for a request whose id is unknown. */
void write_refusal(struct text *out, const struct symd_error *error);

/* Fails with SYMD_ERROR_LIMIT, about LONGEST_REQUEST. */
bool fail_too_long(struct symd_error *error);

#endif
