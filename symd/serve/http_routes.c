#include "symd/serve/http_routes.h"

#include "symd/serve/debuginfod.h"
#include "symd/serve/mozilla.h"

#include <inttypes.h>
#include <stdio.h>

/* The one web page that may read a reply. Any other could learn what this machine has built. */
#define PROFILER_ORIGIN "https://profiler.firefox.com"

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

enum MHD_Result http_dispatch(struct exchange *exchange, const char *path, const char *method)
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
