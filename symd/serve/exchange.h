/* One HTTP request, and the ways to answer it. Each returns MHD_NO to close the connection. */
#ifndef SERVE_EXCHANGE_H
#define SERVE_EXCHANGE_H

#include "symd/archive/coding.h"
#include "symd/publish/intake.h"
#include "symd/serve/handler.h"
#include "symd/serve/mozilla.h"

#include <microhttpd.h>

#define MICROHTTPD_FUNCTIONS(X)                \
    X(MHD_start_daemon)                        \
    X(MHD_quiesce_daemon)                      \
    X(MHD_stop_daemon)                         \
    X(MHD_get_connection_info)                 \
    X(MHD_lookup_connection_value)             \
    X(MHD_create_response_from_buffer)         \
    X(MHD_create_response_from_callback)       \
    X(MHD_create_response_from_fd_at_offset64) \
    X(MHD_add_response_header)                 \
    X(MHD_queue_response)                      \
    X(MHD_destroy_response)

struct microhttpd {
    MICROHTTPD_FUNCTIONS(LIBRARY_FIELD)
};

/* A part of a file. Whoever holds one closes the descriptor. */
struct excerpt {
    int descriptor;
    uint64_t offset;
    uint64_t size;
};

struct exchange {
    const struct microhttpd *call;
    struct service *service;
    struct MHD_Connection *connection;
    const struct route *route; /* NULL if there is none */
    struct access access;      /* has the method and the path */
    uint64_t start;
    atomic_bool *is_being_served; /* its connection's; see callers.h */

    /* Decided before the body has come, and sent after it unless the client waits for leave. */
    unsigned refusal_status;
    struct symd_error refusal;
    uint64_t discarded; /* bytes of the body, since then */

    /* The body goes to `spool` if that is not -1. */
    struct text body;
    int spool;
    uint64_t longest_body;

    /* What the route keeps. */
    struct intake *intake;
    struct mozilla *mozilla;
    struct handler handler;
    size_t consumed;      /* of `body` */
    bool is_one_document; /* a single request, laid out over several lines */

    struct text headers; /* of the response: names and values, each with its NUL */
    bool (*produce)(struct exchange *exchange);
    struct excerpt file;
    struct text piece;
    struct compressor *compressor;
    struct text *ready; /* the piece, or what it was compressed to */
    size_t sent;        /* of that */
};

/* NULL if the request has none of this name. */
const char *exchange_header(const struct exchange *exchange, const char *name);
const char *exchange_parameter(const struct exchange *exchange, const char *name);

/* For the response. What is not printable ASCII becomes '?'. */
void exchange_add_header(struct exchange *exchange, const char *name, const char *value);

/* Sends what `piece` holds. */
enum MHD_Result exchange_respond(struct exchange *exchange, unsigned status, const char *type);

/*
 * Sends what `piece` holds, and then what each call of `produce` appends to it, until one is false.
 * To break the reply off, it sets the piece's `failed`.
 */
enum MHD_Result exchange_stream(struct exchange *exchange, const char *type,
                                bool (*produce)(struct exchange *exchange));

/* Takes over the descriptor. */
enum MHD_Result exchange_send_file(struct exchange *exchange, const char *type, struct excerpt file,
                                   bool is_worth_compressing);

/* Notes the refusal, and returns false. A status of 0 stands for the one that suits the error. */
bool exchange_fail(struct exchange *exchange, unsigned status, const struct symd_error *error);
enum MHD_Result exchange_send_refusal(struct exchange *exchange);

/* Both at once. */
enum MHD_Result exchange_refuse(struct exchange *exchange, const struct symd_error *error);

void exchange_free(struct exchange *exchange);

#endif
