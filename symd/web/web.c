#include "symd/web/web.h"

#include "symd/base/ascii.h"
#include "symd/base/file.h"
#include "symd/base/library.h"
#include "symd/base/scan.h"

#define CURL_DISABLE_TYPECHECK /* its macros need the functions under their own names */
#include <curl/curl.h>
#include <stdio.h>
#include <strings.h>

#define FUNCTIONS(X)      \
    X(curl_easy_init)     \
    X(curl_easy_cleanup)  \
    X(curl_easy_reset)    \
    X(curl_easy_setopt)   \
    X(curl_easy_perform)  \
    X(curl_easy_getinfo)  \
    X(curl_easy_strerror) \
    X(curl_slist_append)  \
    X(curl_slist_free_all)

/* The parentheses keep libcurl's macros of the same names away. */
#define SET(web, option, value) ((web)->call.curl_easy_setopt)((web)->handle, option, value)
#define GET(web, item, value) ((web)->call.curl_easy_getinfo)((web)->handle, item, value)

enum {
    CONNECT_SECONDS = 10,
    MOST_REDIRECTS = 8,
    SLOWEST_RATE = 1024, /* bytes a second; less is a stall */
    BUFFER_SIZE = 512 << 10,
};

struct web {
    struct {
        FUNCTIONS(LIBRARY_FIELD)
    } call;
    CURL *handle;
};

struct transfer {
    struct web *web;
    const struct web_request *request;
    struct web_reply *reply;
    size_t sent;
};

struct web *web_open(struct symd_error *error)
{
    static const char *const names[] = {FUNCTIONS(LIBRARY_NAME) NULL};
    struct web *web = calloc(1, sizeof *web);
    if (web ? library_load(LIBRARY_CURL, names, &web->call, error) &&
                  ((web->handle = web->call.curl_easy_init()) || fail_memory(error))
            : fail_memory(error))
        return web;
    free(web);
    return NULL;
}

void web_close(struct web **web)
{
    if (*web)
        (*web)->call.curl_easy_cleanup((*web)->handle);
    free(*web);
    *web = NULL;
}

static bool scan_header(struct cursor *line, const char *name)
{
    size_t length = strlen(name);
    if (cursor_left(line) <= length || strncasecmp((const char *)line->at, name, length) != 0)
        return false;
    cursor_skip(line, length);
    scan_blanks(line);
    return true;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl gives the type */
static size_t take_header(char *data, size_t unit, size_t size, void *context)
{
    (void)unit;
    const struct transfer *transfer = context;
    struct web_reply *reply = transfer->reply;
    struct text *warnings = transfer->request->warnings;
    struct cursor text = cursor_at((struct bytes){(const uint8_t *)data, size}, 0, false);
    struct cursor line = scan_line(&text);
    uint64_t number;
    if (scan_literal(&line, "HTTP/")) /* what came before was a redirection's */
        *reply = (struct web_reply){.size = UINT64_MAX};
    else if (scan_header(&line, "Content-Length:") && scan_number(&line, 10, &number))
        reply->size = number;
    else if (scan_header(&line, "Retry-After:") && scan_number(&line, 10, &number))
        reply->retry_after = (unsigned)min_u64(number, INT32_MAX);
    else if (scan_header(&line, "ETag:"))
        snprintf(reply->tag, sizeof reply->tag, "%.*s", (int)cursor_left(&line), line.at);
    else if (scan_header(&line, "X-Symd-Version:"))
        reply->is_from_symd = true;
    else if (warnings && scan_header(&line, "X-Symd-Warning:"))
        text_format(warnings, "%.*s%c", (int)cursor_left(&line), line.at, 0);
    return size;
}

/* A file: URL has no status. */
static unsigned status_of(struct web *web)
{
    long status = 0;
    GET(web, CURLINFO_RESPONSE_CODE, &status);
    return status ? (unsigned)status : 200;
}

static enum web_outcome deliver(const struct web_request *request, struct web_reply *reply,
                                const char *data, size_t size)
{
    reply->received += size;
    if (request->unless_size && request->unless_size == reply->size)
        return WEB_UNWANTED;
    if (request->most_bytes &&
        max_u64(reply->received, reply->size == UINT64_MAX ? 0 : reply->size) > request->most_bytes)
        return WEB_TOO_LARGE;
    if (request->reply_text)
        text_append(request->reply_text, data, size);
    bool is_taken = request->reply_text
                        ? !request->reply_text->failed
                        : !request->write || request->write(request->context, data, size);
    return is_taken ? WEB_ANSWERED : WEB_STOPPED;
}

static size_t take_body(char *data, size_t unit, size_t size, void *context)
{
    (void)unit;
    struct transfer *transfer = context;
    struct web_reply *reply = transfer->reply;
    if (status_of(transfer->web) / 100 == 2) {
        reply->outcome = deliver(transfer->request, reply, data, size);
        return reply->outcome == WEB_ANSWERED ? size : 0;
    }
    size_t length = strlen(reply->complaint);
    memcpy(reply->complaint + length, data, min_u64(size, sizeof reply->complaint - 1 - length));
    return size;
}

static size_t give_body(char *buffer, size_t unit, size_t count, void *context)
{
    struct transfer *transfer = context;
    const struct web_request *request = transfer->request;
    if (request->read) {
        ptrdiff_t size = request->read(request->context, buffer, unit * count);
        return size < 0 ? CURL_READFUNC_ABORT : (size_t)size;
    }
    size_t size = min_u64(unit * count, request->body.size - transfer->sent);
    if (size)
        memcpy(buffer, request->body.data + transfer->sent, size);
    transfer->sent += size;
    return size;
}

/* For a connection that turns out to have been closed. */
static int rewind_body(void *context, curl_off_t offset, int origin)
{
    struct transfer *transfer = context;
    if (transfer->request->read || origin != SEEK_SET || offset != 0)
        return CURL_SEEKFUNC_CANTSEEK;
    transfer->sent = 0;
    return CURL_SEEKFUNC_OK;
}

static bool list_headers(struct web *web, const struct web_request *request,
                         struct curl_slist **list)
{
    for (size_t i = 0; i < WEB_MOST_HEADERS; i++) {
        for (const char *at = request->headers[i]; at && *(at += strspn(at, "\r\n"));) {
            AUTO_FREE char *line = string_format("%.*s", (int)strcspn(at, "\r\n"), at);
            struct curl_slist *longer = line ? web->call.curl_slist_append(*list, line) : NULL;
            if (!longer)
                return false;
            *list = longer;
            at += strlen(line);
        }
    }
    return true;
}

static void set_method(struct web *web, struct transfer *transfer)
{
    const struct web_request *request = transfer->request;
    if (!request->method) {
        SET(web, CURLOPT_FOLLOWLOCATION, (long)!request->signing);
        SET(web, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    } else if (strcmp(request->method, "HEAD") == 0) {
        SET(web, CURLOPT_NOBODY, 1L);
    } else {
        SET(web, CURLOPT_UPLOAD, 1L);
        SET(web, CURLOPT_CUSTOMREQUEST, request->method);
        SET(web, CURLOPT_INFILESIZE_LARGE, request->read ? -1 : (curl_off_t)request->body.size);
        SET(web, CURLOPT_UPLOAD_BUFFERSIZE, (long)BUFFER_SIZE);
        SET(web, CURLOPT_READFUNCTION, give_body);
        SET(web, CURLOPT_READDATA, transfer);
        SET(web, CURLOPT_SEEKFUNCTION, rewind_body);
        SET(web, CURLOPT_SEEKDATA, transfer);
    }
}

static void set_options(struct web *web, struct transfer *transfer)
{
    const struct web_request *request = transfer->request;
    long stall = (long)min_u64(request->stall_seconds, INT32_MAX);
    SET(web, CURLOPT_URL, request->url);
    SET(web, CURLOPT_NOSIGNAL, 1L);
    SET(web, CURLOPT_USERAGENT, request->agent ? request->agent : "symd/" SYMD_VERSION);
    SET(web, CURLOPT_BUFFERSIZE, (long)BUFFER_SIZE);
    SET(web, CURLOPT_CONNECTTIMEOUT, stall && stall < CONNECT_SECONDS ? stall : CONNECT_SECONDS);
    SET(web, CURLOPT_LOW_SPEED_LIMIT, (long)SLOWEST_RATE);
    SET(web, CURLOPT_LOW_SPEED_TIME, stall);
    SET(web, CURLOPT_TIMEOUT, (long)min_u64(request->most_seconds, INT32_MAX / 1000));
    SET(web, CURLOPT_HEADERFUNCTION, take_header);
    SET(web, CURLOPT_HEADERDATA, transfer);
    SET(web, CURLOPT_WRITEFUNCTION, take_body);
    SET(web, CURLOPT_WRITEDATA, transfer);
    if (request->signing) {
        SET(web, CURLOPT_AWS_SIGV4, request->signing);
        SET(web, CURLOPT_USERNAME, request->key_id);
        SET(web, CURLOPT_PASSWORD, request->secret_key);
    } else {
        SET(web, CURLOPT_ACCEPT_ENCODING, "");
    }
    if (request->certificates)
        SET(web, CURLOPT_CAINFO, request->certificates);
    set_method(web, transfer);
}

static enum web_outcome outcome_of(struct web *web, CURLcode code)
{
    curl_off_t until_request = 0;
    GET(web, CURLINFO_PRETRANSFER_TIME_T, &until_request);
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return WEB_STOPPED;
    if (code == CURLE_COULDNT_CONNECT || !until_request)
        return WEB_UNREACHABLE;
    return code == CURLE_OPERATION_TIMEDOUT ? WEB_TIMED_OUT : WEB_BROKEN;
}

bool web_ask(struct web *web, const struct web_request *request, struct web_reply *reply)
{
    *reply = (struct web_reply){.size = UINT64_MAX};
    struct transfer transfer = {web, request, reply, 0};
    struct curl_slist *headers = NULL;
    CURLcode code = CURLE_OUT_OF_MEMORY;
    web->call.curl_easy_reset(web->handle);
    if (list_headers(web, request, &headers)) {
        set_options(web, &transfer);
        SET(web, CURLOPT_HTTPHEADER, headers);
        code = web->call.curl_easy_perform(web->handle);
    }
    web->call.curl_slist_free_all(headers);
    reply->status = code == CURLE_FILE_COULDNT_READ_FILE ? 404 : status_of(web);
    /* A server that refuses an upload may hang up on the rest of it. */
    if (code == CURLE_OK || reply->status >= 400) {
        snprintf(reply->cause, sizeof reply->cause, "status %u", reply->status);
        return reply->status / 100 == 2;
    }
    if (reply->outcome == WEB_ANSWERED)
        reply->outcome = outcome_of(web, code);
    snprintf(reply->cause, sizeof reply->cause, "%s", web->call.curl_easy_strerror(code));
    return false;
}

void web_escape(struct text *url, const char *string, const char *kept)
{
    for (const char *at = string; *at; at++) {
        if (is_digit(*at) || is_lower(*at) || is_upper(*at) || strchr("-._~", *at) ||
            strchr(kept, *at))
            text_char(url, *at);
        else
            text_format(url, "%%%02X", (uint8_t)*at);
    }
}

char *web_public_url(const char *url)
{
    const char *scheme_end = strstr(url, "://");
    const char *authority = scheme_end ? scheme_end + strlen("://") : url;
    const char *at = strrchr(authority, '@');
    return string_format("%.*s%s", (int)(authority - url), url, at ? at + 1 : authority);
}
