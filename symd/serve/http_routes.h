/* What the HTTP server answers, once http.c has received a whole request. */
#ifndef SERVE_HTTP_ROUTES_H
#define SERVE_HTTP_ROUTES_H

#include "symd/serve/handler.h"

#include <microhttpd.h>

#define MICROHTTPD_FUNCTIONS(X)                \
    X(MHD_start_daemon)                        \
    X(MHD_quiesce_daemon)                      \
    X(MHD_stop_daemon)                         \
    X(MHD_lookup_connection_value)             \
    X(MHD_create_response_from_buffer)         \
    X(MHD_create_response_from_callback)       \
    X(MHD_create_response_from_fd_at_offset64) \
    X(MHD_add_response_header)                 \
    X(MHD_queue_response)                      \
    X(MHD_destroy_response)

struct http_server {
    struct {
        MICROHTTPD_FUNCTIONS(LIBRARY_FIELD)
    } call;
    struct service *service;
    struct MHD_Daemon *daemon;
};

/* One request and its response. */
struct exchange {
    const struct http_server *server;
    struct MHD_Connection *connection;
    const struct route *route;
    const char *path;
    struct text body;
    uint64_t body_size; /* counted on past the limit, when nothing more is kept */

    struct handler handler;
    size_t consumed;      /* of `body` */
    bool is_one_document; /* a single request, laid out over several lines */
    bool is_replying;
    struct text piece;
    size_t sent; /* of `piece` */
};

/* Queues the response. MHD_NO closes the connection. */
enum MHD_Result http_dispatch(struct exchange *exchange, const char *path, const char *method);

#endif
