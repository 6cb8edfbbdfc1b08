/* What all of a server's transports and threads share. */
#ifndef SERVE_SERVICE_H
#define SERVE_SERVICE_H

#include "symd/serve/access_log.h"
#include "symd/serve/memo.h"
#include "symd/serve/missing.h"
#include "symd/serve/modules.h"
#include "symd/serve/tokens.h"

#include <semaphore.h>

/* docs/limits.md states these. */
enum {
    LONGEST_REQUEST = 4 << 20,
    LONGEST_DOCUMENT = 256 << 20, /* a log or a pprof file, also once it is unpacked */
    LONGEST_REWRITTEN = 1 << 30,
    MOST_ITEMS = 100000,     /* addresses, symbols or frames in one request */
    MOST_CONNECTIONS = 2048, /* on the socket, and as many over HTTP */
    MOST_IMPORTS = 4,        /* uploads and indexes that are decoded at once for a waiting client */
    DRAIN_SECONDS = 10,
};

/* A reply is made this much at a time. */
enum {
    PIECE_BYTES = 192 << 10
};

/* It must stay where it is. */
struct service {
    struct symd_symbolizer *symbolizer;
    struct module_table modules;
    struct memo_shelf memos;
    struct indexer indexer;
    struct janitor janitor;
    struct missing_builds missing;
    struct tally tally;
    struct tokens tokens;
    struct access_log log;
    uint64_t max_upload;
    sem_t imports;

    atomic_uint clients; /* conversations and HTTP requests in progress, which a drain waits for */
    atomic_bool is_stopping;
    int stop_event; /* a descriptor that becomes readable, and stays so, with `is_stopping` */
};

/* With no budgets, tokens or log. It starts no thread. */
void service_init(struct service *service, struct symd_symbolizer *symbolizer);

/* Once no client is left, and the janitor and the indexer have stopped. */
void service_free(struct service *service);

/*
 * module_table_borrow(), which also keeps the list of missing builds. A module that has no names,
 * while a server that may have them is down, is SYMD_ERROR_UNAVAILABLE.
 */
struct open_module *service_borrow(struct service *service, struct module_name name,
                                   struct symd_error *error);

/* The members "code", "message" and, where that may help, "retry_after". */
void put_error_members(struct service *service, struct json_writer *json,
                       const struct symd_error *error);

/* The same as an object. */
void put_error(struct service *service, struct json_writer *json, const char *key,
               const struct symd_error *error);

/* A whole reply line, for a request whose id is unknown. */
void write_refusal(struct service *service, struct text *out, const struct symd_error *error);

/* Fails with SYMD_ERROR_LIMIT, about LONGEST_REQUEST. */
bool fail_too_long(struct symd_error *error);

#endif
