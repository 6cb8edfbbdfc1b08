/* The HTTP transport, on libmicrohttpd, which is loaded on first use. One thread per connection. */
#ifndef SERVE_HTTP_H
#define SERVE_HTTP_H

#include "symd/serve/service.h"

struct http_server;

/* Borrows the listening socket until http_stop(). NULL on failure. */
struct http_server *http_start(struct service *service, int listener, struct symd_error *error);

/* Requests in progress go on; the service counts them among its clients. */
void http_stop_listening(struct http_server *server);

/* Closes every connection, and frees the server, which may be NULL. */
void http_stop(struct http_server *server);

#endif
