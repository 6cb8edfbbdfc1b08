#include "symd/serve/http.h"

#include "symd/serve/debuginfod.h"
#include "symd/serve/handler.h"
#include "symd/serve/mozilla.h"

#include <inttypes.h>
#include <microhttpd.h>
#include <stdio.h>

#define FUNCTIONS(X)                           \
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

/* The one web page that may read a reply. Any other could learn what this machine has built. */
#define PROFILER_ORIGIN "https://profiler.firefox.com"

enum {
    IDLE_SECONDS = 60
};

struct http_server {
    struct {
        FUNCTIONS(LIBRARY_FIELD)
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

struct route {
    const char *path; /* a prefix if it ends with a slash */
    const char *method;
    enum MHD_Result (*answer)(struct exchange *exchange);
    bool is_for_profiler;
};

/* Takes over the response, which may be NULL. */
static enum MHD_Result respond(struct exchange *exchange, unsigned status, const char *type,
                               struct MHD_Response *response)
{
    const struct http_server *server = exchange->server;
    if (!response)
        return MHD_NO;
    __auto_type add_header = server->call.MHD_add_response_header;
    add_header(response, "Content-Type", type);
    add_header(response, "X-Content-Type-Options", "nosniff");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        add_header(response, "Allow", exchange->route->method);
    if (exchange->route && exchange->route->is_for_profiler) {
        add_header(response, "Access-Control-Allow-Origin", PROFILER_ORIGIN);
        add_header(response, "Access-Control-Allow-Headers", "Content-Type");
    }
    if (atomic_load(&server->service->is_stopping))
        add_header(response, "Connection", "close");
    enum MHD_Result result =
        server->call.MHD_queue_response(exchange->connection, status, response);
    server->call.MHD_destroy_response(response);
    return result;
}

/* Sends what `exchange->piece` holds. */
static enum MHD_Result respond_with_piece(struct exchange *exchange, unsigned status,
                                          const char *type)
{
    const struct text *piece = &exchange->piece;
    if (piece->failed)
        return MHD_NO;
    return respond(exchange, status, type,
                   exchange->server->call.MHD_create_response_from_buffer(
                       piece->length, piece->data, MHD_RESPMEM_PERSISTENT));
}

static unsigned status_for(const struct symd_error *error)
{
    switch (error->status) {
    case SYMD_ERROR_ARGUMENT:
        return MHD_HTTP_BAD_REQUEST;
    case SYMD_ERROR_NOT_FOUND:
        return MHD_HTTP_NOT_FOUND;
    case SYMD_ERROR_LIMIT:
        return MHD_HTTP_CONTENT_TOO_LARGE;
    default:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
}

static enum MHD_Result refuse_as(struct exchange *exchange, unsigned status,
                                 const struct symd_error *error)
{
    service_count(exchange->server->service, COUNT_ERRORS, 1);
    exchange->piece.length = 0;
    write_refusal(&exchange->piece, error);
    return respond_with_piece(exchange, status, "application/json");
}

static enum MHD_Result refuse(struct exchange *exchange, const struct symd_error *error)
{
    return refuse_as(exchange, status_for(error), error);
}

static bool begin_next_request(struct exchange *exchange)
{
    while (exchange->consumed < exchange->body.length) {
        const char *line = exchange->body.data + exchange->consumed;
        size_t length = exchange->body.length - exchange->consumed;
        const char *end = exchange->is_one_document ? NULL : memchr(line, '\n', length);
        if (end)
            length = (size_t)(end - line) + 1;
        exchange->consumed += length;
        if (!line_is_blank(line, length)) {
            handler_begin(&exchange->handler, line, length);
            return true;
        }
    }
    return false;
}

static ssize_t read_replies(void *context, uint64_t position, char *buffer, size_t capacity)
{
    (void)position;
    struct exchange *exchange = context;
    struct text *piece = &exchange->piece;
    if (exchange->sent == piece->length) {
        exchange->sent = piece->length = 0;
        while (piece->length < PIECE_BYTES && !piece->failed &&
               (exchange->is_replying || begin_next_request(exchange)))
            exchange->is_replying = handler_continue(&exchange->handler, piece);
    }
    if (piece->failed)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    if (piece->length == 0)
        return MHD_CONTENT_READER_END_OF_STREAM;
    size_t count = min_u64(capacity, piece->length - exchange->sent);
    memcpy(buffer, piece->data + exchange->sent, count);
    exchange->sent += count;
    return (ssize_t)count;
}

static enum MHD_Result answer_batch(struct exchange *exchange)
{
    const struct text *body = &exchange->body;
    struct symd_error error;
    if (line_is_blank(body->data, body->length)) {
        error_set(&error, SYMD_ERROR_ARGUMENT, "the body is empty; send one request per line");
        return refuse(exchange, &error);
    }
    if (memchr(body->data, '\n', body->length - 1)) {
        AUTO_DOCUMENT json_t *whole = document_parse(body->data, body->length, NULL);
        exchange->is_one_document = whole != NULL;
    }
    return respond(exchange, MHD_HTTP_OK, "application/x-ndjson",
                   exchange->server->call.MHD_create_response_from_callback(
                       MHD_SIZE_UNKNOWN, PIECE_BYTES, read_replies, exchange, NULL));
}

static enum MHD_Result answer_mozilla(struct exchange *exchange)
{
    struct symd_error error;
    if (!mozilla_symbolicate(exchange->server->service, exchange->body.data, exchange->body.length,
                             &exchange->piece, &error))
        return refuse(exchange, &error);
    return respond_with_piece(exchange, MHD_HTTP_OK, "application/json");
}

static enum MHD_Result answer_download(struct exchange *exchange)
{
    const struct http_server *server = exchange->server;
    struct download download;
    struct symd_error error;
    if (!debuginfod_open(server->service, exchange->path + strlen(exchange->route->path), &download,
                         &error))
        return refuse(exchange, &error);
    struct MHD_Response *response = server->call.MHD_create_response_from_fd_at_offset64(
        download.size, download.descriptor, download.offset);
    if (!response) {
        close(download.descriptor);
        return MHD_NO;
    }
    char size[24];
    snprintf(size, sizeof size, "%" PRIu64, download.size);
    server->call.MHD_add_response_header(response, "X-DEBUGINFOD-SIZE", size);
    server->call.MHD_add_response_header(response, "X-DEBUGINFOD-FILE", download.name);
    return respond(exchange, MHD_HTTP_OK, "application/octet-stream", response);
}

static enum MHD_Result answer_metrics(struct exchange *exchange)
{
    service_write_metrics(exchange->server->service, &exchange->piece);
    return respond_with_piece(exchange, MHD_HTTP_OK, "text/plain; version=0.0.4");
}

static enum MHD_Result answer_health(struct exchange *exchange)
{
    bool is_stopping = atomic_load(&exchange->server->service->is_stopping);
    text_string(&exchange->piece, is_stopping ? "stopping\n" : "ok\n");
    return respond_with_piece(exchange, is_stopping ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK,
                              "text/plain");
}

static const struct route routes[] = {
    {"/v1/batch", "POST", answer_batch, false},   {"/symbolicate/v5", "POST", answer_mozilla, true},
    {"/buildid/", "GET", answer_download, false}, {"/metrics", "GET", answer_metrics, false},
    {"/healthz", "GET", answer_health, false},
};

static const struct route *find_route(const char *path)
{
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        size_t length = strlen(route->path);
        if (starts_with(path, route->path) && (!path[length] || route->path[length - 1] == '/'))
            return route;
    }
    return NULL;
}

static enum MHD_Result dispatch(struct exchange *exchange, const char *path, const char *method)
{
    const struct route *route = exchange->route = find_route(path);
    struct symd_error error;
    exchange->path = path;
    if (!route) {
        error_set(&error, SYMD_ERROR_NOT_FOUND,
                  "no such route; there are /v1/batch, /symbolicate/v5, /buildid/ID/..., /metrics "
                  "and /healthz");
        return refuse(exchange, &error);
    }
    if (route->is_for_profiler && strcmp(method, "OPTIONS") == 0)
        return respond_with_piece(exchange, MHD_HTTP_NO_CONTENT, "text/plain");
    if (strcmp(strcmp(method, "HEAD") == 0 ? "GET" : method, route->method) != 0) {
        error_set(&error, SYMD_ERROR_ARGUMENT, "%s takes %s", route->path, route->method);
        return refuse_as(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, &error);
    }
    if (exchange->body_size > LONGEST_REQUEST) {
        (void)fail_too_long(&error);
        return refuse(exchange, &error);
    }
    return text_terminated(&exchange->body) ? route->answer(exchange) : MHD_NO;
}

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
    return dispatch(exchange, path, method);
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
    static const char *const names[] = {FUNCTIONS(LIBRARY_NAME) NULL};
    if (!library_load("libmicrohttpd.so.12", "libmicrohttpd12", names, &server->call, error))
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
