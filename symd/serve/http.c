#include "symd/serve/http.h"

#include "symd/serve/http_routes.h"

enum {
    IDLE_SECONDS = 60
};

/* A client that waits for leave to send is refused at once. Others would not hear it yet. */
static bool is_offering_too_much(const struct exchange *exchange)
{
    __auto_type header = exchange->server->call.MHD_lookup_connection_value;
    const char *length = header(exchange->connection, MHD_HEADER_KIND, "Content-Length");
    return length && strtoull(length, NULL, 10) > LONGEST_REQUEST &&
           header(exchange->connection, MHD_HEADER_KIND, "Expect");
}

/* Called with the headers, then with each part of the body, then once more. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *data, size_t *size, void **state)
{
    (void)version;
    const struct http_server *server = context;
    struct exchange *exchange = *state;
    if (!exchange) {
        if (!(*state = exchange = calloc(1, sizeof *exchange)))
            return MHD_NO;
        atomic_fetch_add(&server->service->clients, 1);
        exchange->server = server;
        exchange->connection = connection;
        exchange->handler.service = server->service;
        if (!is_offering_too_much(exchange))
            return MHD_YES;
        exchange->body_size = UINT64_MAX;
    } else if (*size) {
        exchange->body_size += *size;
        if (exchange->body_size <= LONGEST_REQUEST)
            text_append(&exchange->body, data, *size);
        *size = 0;
        return exchange->body_size / 16 <= LONGEST_REQUEST ? MHD_YES : MHD_NO;
    }
    return http_dispatch(exchange, path, method);
}

static void on_completion(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_RequestTerminationCode code)
{
    (void)connection, (void)code;
    const struct http_server *server = context;
    struct exchange *exchange = *state;
    if (!exchange)
        return;
    handler_free(&exchange->handler);
    text_free(&exchange->body);
    text_free(&exchange->piece);
    free(exchange);
    *state = NULL;
    atomic_fetch_sub(&server->service->clients, 1);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode code)
{
    (void)connection, (void)state;
    const struct http_server *server = context;
    service_count(server->service, COUNT_CONNECTIONS, code == MHD_CONNECTION_NOTIFY_STARTED);
}

static bool start_daemon(struct http_server *server, int listener, struct symd_error *error)
{
    static const char *const names[] = {MICROHTTPD_FUNCTIONS(LIBRARY_NAME) NULL};
    if (!library_load(LIBRARY_MICROHTTPD, names, &server->call, error))
        return false;
    /* clang-format off */
    server->daemon = server->call.MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC,
        0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_NOTIFY_COMPLETED, on_completion, server,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_END);
    /* clang-format on */
    return server->daemon || fail_errno(error, "start", "the HTTP server");
}

struct http_server *http_start(struct service *service, int listener, struct symd_error *error)
{
    struct http_server *server = calloc(1, sizeof *server);
    if (server)
        server->service = service;
    if (server ? start_daemon(server, listener, error) : fail_memory(error))
        return server;
    free(server);
    return NULL;
}

void http_stop_listening(struct http_server *server)
{
    server->call.MHD_quiesce_daemon(server->daemon);
}

void http_stop(struct http_server *server)
{
    if (server)
        server->call.MHD_stop_daemon(server->daemon);
    free(server);
}
