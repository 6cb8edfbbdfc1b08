#include "symd/serve/exchange.h"

#include <stdio.h>
#include <unistd.h>

enum {
    WORTH_COMPRESSING = 1024,
    LARGEST_GZIPPED_FILE = 16 << 20, /* zlib is slower than most networks */
};

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return exchange->call->MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

const char *exchange_parameter(const struct exchange *exchange, const char *name)
{
    return exchange->call->MHD_lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND,
                                                       name);
}

void exchange_add_header(struct exchange *exchange, const char *name, const char *value)
{
    text_append(&exchange->headers, name, strlen(name) + 1);
    for (; *value; value++)
        text_char(&exchange->headers, (char)(*value < ' ' || *value > '~' ? '?' : *value));
    text_char(&exchange->headers, '\0');
}

/* Takes over the response, which may be NULL. */
static enum MHD_Result queue(struct exchange *exchange, unsigned status, const char *type,
                             struct MHD_Response *response)
{
    if (!response)
        return MHD_NO;
    exchange_add_header(exchange, "Content-Type", type);
    exchange_add_header(exchange, "X-Content-Type-Options", "nosniff");
    exchange_add_header(exchange, "X-Symd-Version", SYMD_VERSION);
    if (atomic_load(&exchange->service->is_stopping))
        exchange_add_header(exchange, "Connection", "close");
    const struct text *headers = &exchange->headers;
    for (size_t at = 0; !headers->failed && at < headers->length;) {
        const char *name = headers->data + at, *value = name + strlen(name) + 1;
        exchange->call->MHD_add_response_header(response, name, value);
        at += strlen(name) + strlen(value) + 2;
    }
    exchange->access.status = status;
    enum MHD_Result result =
        headers->failed
            ? MHD_NO
            : exchange->call->MHD_queue_response(exchange->connection, status, response);
    exchange->call->MHD_destroy_response(response);
    return result;
}

static enum coding coding_for(struct exchange *exchange)
{
    exchange_add_header(exchange, "Vary", "Accept-Encoding");
    return strcmp(exchange->access.method, "HEAD") == 0
               ? CODING_NONE
               : coding_accepted(exchange_header(exchange, "Accept-Encoding"));
}

static ssize_t read_stream(void *context, uint64_t position, char *buffer, size_t capacity)
{
    (void)position;
    struct exchange *exchange = context;
    while (!exchange->ready || exchange->sent == exchange->ready->length) {
        if (exchange->ready && !exchange->produce)
            return MHD_CONTENT_READER_END_OF_STREAM;
        if (exchange->ready)
            exchange->sent = exchange->ready->length = 0;
        *exchange->is_being_served = true;
        if (exchange->produce && !exchange->produce(exchange))
            exchange->produce = NULL;
        *exchange->is_being_served = false;
        exchange->ready =
            exchange->compressor
                ? compressor_take(exchange->compressor, &exchange->piece, !exchange->produce)
                : &exchange->piece;
        if (exchange->ready->failed)
            return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    size_t count = min_u64(capacity, exchange->ready->length - exchange->sent);
    memcpy(buffer, exchange->ready->data + exchange->sent, count);
    exchange->sent += count;
    exchange->access.bytes_out += count;
    return (ssize_t)count;
}

static enum MHD_Result stream_as(struct exchange *exchange, enum coding coding, const char *type,
                                 bool (*produce)(struct exchange *exchange))
{
    exchange->produce = produce;
    if (coding != CODING_NONE && (exchange->compressor = compressor_new(coding)))
        exchange_add_header(exchange, "Content-Encoding", coding_name(coding));
    return queue(exchange, MHD_HTTP_OK, type,
                 exchange->call->MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, PIECE_BYTES,
                                                                   read_stream, exchange, NULL));
}

enum MHD_Result exchange_stream(struct exchange *exchange, const char *type,
                                bool (*produce)(struct exchange *exchange))
{
    return stream_as(exchange, coding_for(exchange), type, produce);
}

enum MHD_Result exchange_respond(struct exchange *exchange, unsigned status, const char *type)
{
    const struct text *piece = &exchange->piece;
    if (piece->failed)
        return MHD_NO;
    enum coding coding = status == MHD_HTTP_OK && piece->length >= WORTH_COMPRESSING
                             ? coding_for(exchange)
                             : CODING_NONE;
    if (coding != CODING_NONE)
        return stream_as(exchange, coding, type, NULL);
    exchange->access.bytes_out = piece->length;
    return queue(exchange, status, type,
                 exchange->call->MHD_create_response_from_buffer(piece->length, piece->data,
                                                                 MHD_RESPMEM_PERSISTENT));
}

static bool produce_from_file(struct exchange *exchange)
{
    struct excerpt *file = &exchange->file;
    size_t size = min_u64(file->size, PIECE_BYTES);
    char *room = text_reserve(&exchange->piece, size);
    if (!room || pread(file->descriptor, room, size, (off_t)file->offset) != (ssize_t)size) {
        exchange->piece.failed = true;
        return false;
    }
    exchange->piece.length += size;
    file->offset += size;
    return (file->size -= size) != 0;
}

enum MHD_Result exchange_send_file(struct exchange *exchange, const char *type, struct excerpt file,
                                   bool is_worth_compressing)
{
    enum coding coding = is_worth_compressing ? coding_for(exchange) : CODING_NONE;
    exchange->file = file;
    if (coding == CODING_ZSTD || (coding == CODING_GZIP && file.size <= LARGEST_GZIPPED_FILE))
        return stream_as(exchange, coding, type, produce_from_file);
    struct MHD_Response *response = exchange->call->MHD_create_response_from_fd_at_offset64(
        file.size, file.descriptor, file.offset);
    if (response)
        exchange->file.descriptor = -1;
    exchange->access.bytes_out = file.size;
    return queue(exchange, MHD_HTTP_OK, type, response);
}

static unsigned status_for(const struct exchange *exchange, enum symd_status status)
{
    bool has_body = *exchange->access.method == 'P'; /* POST or PUT */
    switch (status) {
    case SYMD_ERROR_ARGUMENT:
        return MHD_HTTP_BAD_REQUEST;
    case SYMD_ERROR_NOT_FOUND:
        return MHD_HTTP_NOT_FOUND;
    case SYMD_ERROR_AMBIGUOUS:
        return MHD_HTTP_CONFLICT;
    case SYMD_ERROR_LIMIT:
        return MHD_HTTP_CONTENT_TOO_LARGE;
    case SYMD_ERROR_FORMAT:
    case SYMD_ERROR_DAMAGED:
        return has_body ? MHD_HTTP_UNPROCESSABLE_CONTENT : MHD_HTTP_INTERNAL_SERVER_ERROR;
    case SYMD_ERROR_UNAVAILABLE:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    default:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
}

bool exchange_fail(struct exchange *exchange, unsigned status, const struct symd_error *error)
{
    exchange->refusal = *error;
    exchange->refusal_status = status ? status : status_for(exchange, error->status);
    return false;
}

enum MHD_Result exchange_send_refusal(struct exchange *exchange)
{
    struct service *service = exchange->service;
    exchange->access.error = exchange->refusal.status;
    tally_error(&service->tally, exchange->refusal.status);
    if (exchange->refusal.status == SYMD_ERROR_UNAVAILABLE) {
        char seconds[16];
        snprintf(seconds, sizeof seconds, "%u",
                 upstreams_retry_after(&service->symbolizer->upstreams));
        exchange_add_header(exchange, "Retry-After", seconds);
    }
    text_free(&exchange->piece);
    write_refusal(service, &exchange->piece, &exchange->refusal);
    return exchange_respond(exchange, exchange->refusal_status, "application/json");
}

enum MHD_Result exchange_refuse(struct exchange *exchange, const struct symd_error *error)
{
    exchange_fail(exchange, 0, error);
    return exchange_send_refusal(exchange);
}

void exchange_free(struct exchange *exchange)
{
    close_descriptor(&exchange->spool);
    close_descriptor(&exchange->file.descriptor);
    if (exchange->intake)
        intake_free(exchange->intake);
    free(exchange->intake);
    mozilla_free(exchange->mozilla);
    handler_free(&exchange->handler);
    compressor_free(exchange->compressor);
    text_free(&exchange->body);
    text_free(&exchange->headers);
    text_free(&exchange->piece);
    free(exchange);
}
