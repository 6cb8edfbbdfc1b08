#include "symd/serve/http.h"

#include "symd/base/clock.h"
#include "symd/base/size.h"
#include "symd/protocol/sockets.h"
#include "symd/serve/callers.h"
#include "symd/serve/gate.h"
#include "symd/serve/routes.h"

#include <sys/resource.h>

enum {
    IDLE_SECONDS = 60,
    MOST_DISCARDED = 64 << 20, /* bytes of a refused body, which its sender must get past to hear */
    DESCRIPTORS_EACH = 8, /* for a connection and its files, and as many for one on the socket */
};

struct http_server {
    struct microhttpd call;
    struct service *service;
    struct MHD_Daemon *daemon;
    struct callers callers;
    unsigned loopback_port; /* 0 if other machines can connect */
};

static struct caller *caller_of(const struct http_server *server, struct MHD_Connection *connection)
{
    return server->call.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
        ->socket_context;
}

static bool check_size(struct exchange *exchange, uint64_t size)
{
    struct symd_error error;
    if (size <= exchange->longest_body)
        return true;
    error_set(&error, SYMD_ERROR_LIMIT, "the body may take %s; %s",
              size_format(exchange->longest_body).text,
              exchange->intake ? "raise the server's --max-upload" : "send several smaller ones");
    return exchange_fail(exchange, 0, &error);
}

static enum coding coding_of_body(const struct exchange *exchange)
{
    return coding_named(exchange_header(exchange, "Content-Encoding"));
}

static bool admit(const struct http_server *server, struct exchange *exchange, const char *version)
{
    if ((server->loopback_port && !gate_check_host(exchange, server->loopback_port, version)) ||
        !route_choose(exchange))
        return false;
    const struct route *route = exchange->route;
    const char *length = exchange_header(exchange, "Content-Length");
    struct symd_error error = {SYMD_ERROR_ARGUMENT, "Content-Encoding may be gzip or zstd"};
    if (route->scope && !gate_check_token(exchange, route->scope))
        return false;
    if (coding_of_body(exchange) == CODING_UNKNOWN)
        return exchange_fail(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, &error);
    if (route->prepare && !route->prepare(exchange, &error))
        return exchange_fail(exchange, 0, &error);
    return check_size(exchange, length ? strtoull(length, NULL, 10) : 0);
}

static bool take_part(struct exchange *exchange, const char *data, size_t size)
{
    struct symd_error error;
    exchange->access.bytes_in += size;
    if (exchange->refusal_status || !check_size(exchange, exchange->access.bytes_in))
        return (exchange->discarded += size) <= MOST_DISCARDED;
    if (exchange->spool < 0) {
        text_append(&exchange->body, data, size);
    } else if (!file_write_all(exchange->spool, data, size)) {
        error_set_from_errno(&error, "write", "the server's copy of the body");
        exchange_fail(exchange, 0, &error);
    }
    return true;
}

/* A spooled body stays as it came, since its reader knows compression by its first bytes. */
static bool decode_body(struct exchange *exchange, struct symd_error *error)
{
    enum coding coding = coding_of_body(exchange);
    if (exchange->spool < 0 && coding != CODING_NONE && !exchange->body.failed) {
        AUTO_TEXT struct text coded = exchange->body;
        exchange->body = (struct text){0};
        if (!coding_undo(coding, "the body",
                         (struct bytes){(const uint8_t *)coded.data, coded.length}, LONGEST_REQUEST,
                         &exchange->body, error))
            return false;
    }
    return text_terminated(&exchange->body) || fail_memory(error);
}

static enum MHD_Result answer(struct exchange *exchange)
{
    struct symd_error error;
    if (exchange->refusal_status)
        return exchange_send_refusal(exchange);
    if (!decode_body(exchange, &error))
        return exchange_refuse(exchange, &error);
    *exchange->is_being_served = true;
    enum MHD_Result result = exchange->route->answer(exchange);
    *exchange->is_being_served = false;
    return result;
}

/* Called with the headers, then with each part of the body, then once more. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *data, size_t *size, void **state)
{
    const struct http_server *server = context;
    struct caller *caller = caller_of(server, connection);
    struct exchange *exchange = *state;
    if (exchange && !*size)
        return answer(exchange);
    if (exchange) {
        bool goes_on = take_part(exchange, data, *size);
        *size = 0;
        return goes_on ? MHD_YES : MHD_NO;
    }
    if (!caller || !(*state = exchange = malloc(sizeof *exchange)))
        return MHD_NO;
    *exchange = (struct exchange){
        &server->call,
        server->service,
        connection,
        .access = {.client = caller->address, .method = method, .path = path},
        .start = clock_steady(),
        .is_being_served = &caller->is_being_served,
        .spool = -1,
        .longest_body = LONGEST_REQUEST,
        .handler.service = server->service,
        .file.descriptor = -1,
    };
    atomic_fetch_add(&server->service->clients, 1);
    return admit(server, exchange, version) || !exchange_header(exchange, "Expect")
               ? MHD_YES
               : exchange_send_refusal(exchange);
}

static void on_completion(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_RequestTerminationCode code)
{
    (void)connection;
    struct service *service = ((struct http_server *)context)->service;
    struct exchange *exchange = *state;
    if (!exchange)
        return;
    struct access *access = &exchange->access;
    access->nanoseconds = clock_steady() - exchange->start;
    access->was_cut = code != MHD_REQUEST_TERMINATED_COMPLETED_OK;
    if (!exchange->handler.shared_access) /* which times each request of a batch */
        tally_time(&service->tally, access->work, access->nanoseconds);
    access_log_write(&service->log, access);
    exchange_free(exchange);
    *state = NULL;
    atomic_fetch_sub(&service->clients, 1);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **caller,
                          enum MHD_ConnectionNotificationCode code)
{
    struct http_server *server = context;
    if (code != MHD_CONNECTION_NOTIFY_STARTED) {
        if (*caller)
            callers_remove(&server->callers, *caller);
        return;
    }
    int socket =
        server->call.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
            ->connect_fd;
    bool has_shed = false;
    *caller = callers_add(&server->callers, socket, &has_shed);
    tally_add(&server->service->tally, COUNT_CONNECTIONS, 1);
    tally_add(&server->service->tally, COUNT_SHED, has_shed);
}

static bool start_daemon(struct http_server *server, int listener, struct symd_error *error)
{
    static const char *const names[] = {MICROHTTPD_FUNCTIONS(LIBRARY_NAME) NULL};
    if (!library_load(LIBRARY_MICROHTTPD, names, &server->call, error))
        return false;
    struct rlimit descriptors = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    server->callers.most =
        (unsigned)min_u64(MOST_CONNECTIONS, descriptors.rlim_cur / DESCRIPTORS_EACH);
    server->loopback_port = socket_loopback_port(listener);
    /* Its own limit is higher, since a connection that was shed takes a moment to go. */
    /* clang-format off */
    server->daemon = server->call.MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC,
        0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, 2 * server->callers.most,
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
