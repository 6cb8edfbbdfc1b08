#include "symd/serve/routes.h"

#include "symd/base/scan.h"
#include "symd/base/scratch.h"
#include "symd/serve/debuginfod.h"
#include "symd/serve/metrics.h"
#include "symd/serve/rewriting.h"
#include "symd/serve/uploads.h"

#include <inttypes.h>
#include <stdio.h>

#define MOZILLA_ROUTE "/symbolicate/v5"

/* The one web page that may read a reply. Any other could learn what this machine has built. */
#define PROFILER_ORIGIN "https://profiler.firefox.com"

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

/* Small replies go out together. */
static bool produce_replies(struct exchange *exchange)
{
    struct text *piece = &exchange->piece;
    for (size_t full = piece->length + PIECE_BYTES; piece->length < full && !piece->failed;) {
        if (!exchange->handler.is_replying && !begin_next_request(exchange))
            return false;
        handler_continue(&exchange->handler, piece);
    }
    return true;
}

static enum MHD_Result answer_batch(struct exchange *exchange)
{
    const struct text *body = &exchange->body;
    struct symd_error error;
    if (line_is_blank(body->data, body->length)) {
        error_set(&error, SYMD_ERROR_ARGUMENT, "the body is empty; send one request per line");
        return exchange_refuse(exchange, &error);
    }
    if (memchr(body->data, '\n', body->length - 1)) {
        AUTO_DOCUMENT json_t *whole = document_parse(body->data, body->length, NULL);
        exchange->is_one_document = whole != NULL;
    }
    exchange->handler.shared_access = &exchange->access;
    return exchange_stream(exchange, "application/x-ndjson", produce_replies);
}

/* The format has no place for an error, so one that comes late breaks the reply off. */
static bool produce_mozilla(struct exchange *exchange)
{
    struct symd_error error = {0};
    bool has_more = mozilla_continue(exchange->mozilla, &exchange->piece, &error);
    if (error.status != SYMD_OK) {
        exchange->piece.failed = true;
        exchange->access.error = error.status;
        tally_error(&exchange->service->tally, error.status);
    }
    return has_more;
}

static enum MHD_Result answer_mozilla(struct exchange *exchange)
{
    struct symd_error error;
    exchange->mozilla =
        mozilla_begin(exchange->service, exchange->body.data, exchange->body.length, &error);
    if (exchange->mozilla) {
        error.status = SYMD_OK;
        if (mozilla_continue(exchange->mozilla, &exchange->piece, &error))
            return exchange_stream(exchange, "application/json", produce_mozilla);
    }
    return error.status == SYMD_OK ? exchange_respond(exchange, MHD_HTTP_OK, "application/json")
                                   : exchange_refuse(exchange, &error);
}

static enum MHD_Result answer_preflight(struct exchange *exchange)
{
    exchange_add_header(exchange, "Access-Control-Allow-Headers",
                        "Content-Type, Content-Encoding, User-Agent, Authorization");
    return exchange_respond(exchange, MHD_HTTP_NO_CONTENT, "text/plain");
}

static bool prepare_rewriting(struct exchange *exchange, struct symd_error *error)
{
    exchange->longest_body = LONGEST_DOCUMENT;
    return (exchange->spool = scratch_file_open(error)) >= 0;
}

static bool read_rewriting_options(const struct exchange *exchange, struct rewriting *rewriting,
                                   struct symd_error *error)
{
    const char *names = exchange_parameter(exchange, "names");
    const char *base = exchange_parameter(exchange, "base");
    const char *format = exchange_parameter(exchange, "format");
    struct backtrace_options *options = &rewriting->options;
    rewriting->build_ids = exchange_parameter(exchange, "build_id");
    options->has_base = base != NULL;
    options->writes_json = format && strcmp(format, "json") == 0;
    return ((!names || parse_names_word(names, &options->names)) &&
            (!base || parse_number(base, 16, &options->base)) &&
            (!format || options->writes_json)) ||
           fail(error, SYMD_ERROR_ARGUMENT,
                "the parameters are build_id=ID[,ID], base=ADDRESS, names=full|short|raw and "
                "format=json");
}

/* Proxies have room for few headers. */
static void add_warning(void *context, enum symd_notice kind, const char *message)
{
    const size_t most_bytes = 3000;
    struct exchange *exchange = context;
    if (kind != SYMD_NOTICE_SEARCH && exchange->headers.length + strlen(message) < most_bytes)
        exchange_add_header(exchange, "X-Symd-Warning", message);
}

static enum MHD_Result answer_rewriting(struct exchange *exchange)
{
    struct rewriting rewriting = {exchange->service, .options.notifier = {add_warning, exchange}};
    struct symd_error error;
    if (!read_rewriting_options(exchange, &rewriting, &error) ||
        (exchange->file.descriptor = rewrite_file(&rewriting, exchange->spool, &error)) < 0)
        return exchange_refuse(exchange, &error);
    exchange->file.size = file_stamp_of_descriptor(exchange->file.descriptor).size;
    const char *type = rewriting.is_pprof              ? "application/octet-stream"
                       : rewriting.options.writes_json ? "application/x-ndjson"
                                                       : "text/plain; charset=utf-8";
    return exchange_send_file(exchange, type, exchange->file, !rewriting.is_pprof);
}

static enum MHD_Result answer_download(struct exchange *exchange)
{
    struct download download;
    struct symd_error error;
    if (!debuginfod_open(exchange->service, exchange->access.path + strlen(BUILD_ROUTE),
                         exchange_header(exchange, "User-Agent"), &download, &error))
        return exchange_refuse(exchange, &error);
    char size[24];
    snprintf(size, sizeof size, "%" PRIu64, download.size);
    exchange_add_header(exchange, "X-DEBUGINFOD-SIZE", size);
    exchange_add_header(exchange, "X-DEBUGINFOD-FILE", download.name);
    return exchange_send_file(exchange, "application/octet-stream",
                              (struct excerpt){download.descriptor, download.offset, download.size},
                              !download.is_dense);
}

static enum MHD_Result answer_missing(struct exchange *exchange)
{
    struct json_writer json = {.out = &exchange->piece};
    json_begin_object(&json, NULL);
    missing_builds_write(&exchange->service->missing, &json);
    json_end_object(&json);
    json_end_line(&json);
    return exchange_respond(exchange, MHD_HTTP_OK, "application/json");
}

static enum MHD_Result answer_metrics(struct exchange *exchange)
{
    metrics_write_prometheus(exchange->service, &exchange->piece);
    return exchange_respond(exchange, MHD_HTTP_OK, "text/plain; version=0.0.4");
}

static enum MHD_Result answer_health(struct exchange *exchange)
{
    bool is_stopping = atomic_load(&exchange->service->is_stopping);
    text_string(&exchange->piece, is_stopping ? "stopping\n" : "ok\n");
    return exchange_respond(exchange, is_stopping ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK,
                            "text/plain");
}

static const struct route routes[] = {
    {"POST", BATCH_ROUTE, SCOPE_SYMBOLIZE, WORK_OTHER, answer_batch, NULL},
    {"POST", SYMBOLIZE_ROUTE, SCOPE_SYMBOLIZE, WORK_DOCUMENT, answer_rewriting, prepare_rewriting},
    {"POST", MOZILLA_ROUTE, SCOPE_SYMBOLIZE, WORK_MOZILLA, answer_mozilla, NULL},
    {"OPTIONS", MOZILLA_ROUTE, 0, WORK_OTHER, answer_preflight, NULL},
    {"GET", BUILD_ROUTE, SCOPE_DOWNLOAD, WORK_DOWNLOAD, answer_download, NULL},
    {"PUT", BUILD_ROUTE, SCOPE_PUBLISH, WORK_PUBLISH, upload_answer, upload_prepare},
    {"GET", PUBLISH_ROUTE, SCOPE_PUBLISH, WORK_OTHER, upload_list_digests, NULL},
    {"PUT", PUBLISH_ROUTE, SCOPE_PUBLISH, WORK_PUBLISH, upload_answer, upload_prepare},
    {"PUT", PUBLISH_ROUTE "/", SCOPE_PUBLISH, WORK_PUBLISH, upload_answer, upload_prepare},
    {"GET", "/v1/missing", SCOPE_SYMBOLIZE, WORK_OTHER, answer_missing, NULL},
    {"GET", "/metrics", SCOPE_SYMBOLIZE, WORK_OTHER, answer_metrics, NULL},
    {"GET", "/healthz", 0, WORK_OTHER, answer_health, NULL},
};

static bool has_path(const struct route *route, const char *path)
{
    size_t length = strlen(route->path);
    return starts_with(path, route->path) && (!path[length] || route->path[length - 1] == '/');
}

/* For the log, which a batch's requests also write to. */
static struct build_id build_id_in(const struct exchange *exchange)
{
    const char *path = exchange->access.path, *rest;
    return starts_with(path, BUILD_ROUTE)
               ? debuginfod_split_route(path + strlen(BUILD_ROUTE), &rest)
               : build_id_parse(exchange_parameter(exchange, "build_id") ?: "");
}

bool route_choose(struct exchange *exchange)
{
    const char *path = exchange->access.path, *method = exchange->access.method;
    AUTO_TEXT struct text allowed = {0};
    if (strcmp(path, MOZILLA_ROUTE) == 0)
        exchange_add_header(exchange, "Access-Control-Allow-Origin", PROFILER_ORIGIN);
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        if (!has_path(route, path))
            continue;
        if (strcmp(strcmp(method, "HEAD") == 0 ? "GET" : method, route->method) == 0) {
            exchange->route = route;
            exchange->access.work = route->work;
            exchange->access.build_id = build_id_in(exchange);
            return true;
        }
        text_format(&allowed, "%s%s", allowed.length ? ", " : "", route->method);
    }
    struct symd_error error;
    if (!allowed.length || !text_terminated(&allowed)) {
        error_set(&error, SYMD_ERROR_NOT_FOUND,
                  "no such route; there are /v1/batch, /v1/symbolize, /v1/publish, /v1/missing, "
                  "/symbolicate/v5, /buildid/ID/..., /metrics and /healthz");
        return exchange_fail(exchange, 0, &error);
    }
    exchange_add_header(exchange, "Allow", allowed.data);
    error_set(&error, SYMD_ERROR_ARGUMENT, "this route takes %s", allowed.data);
    return exchange_fail(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, &error);
}
