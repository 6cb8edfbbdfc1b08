/* HTTP requests, through libcurl, which is loaded on first use. */
#ifndef WEB_WEB_H
#define WEB_WEB_H

#include "symd/base/cursor.h"
#include "symd/base/error.h"
#include "symd/base/text.h"

/* Keeps connections open between requests. One thread uses it at a time. */
struct web;

#define AUTO_WEB CLEANUP(web_close)

struct web *web_open(struct symd_error *error);
void web_close(struct web **web);

enum {
    WEB_MOST_HEADERS = 8
};

/* Only the URL is needed. */
struct web_request {
    const char *url;
    const char *method;                    /* NULL: GET */
    const char *headers[WEB_MOST_HEADERS]; /* each "Name: value", several on lines, or NULL */
    const char *agent;
    const char *signing; /* for AWS: "aws:amz:REGION:SERVICE", with the two keys */
    const char *key_id;
    const char *secret_key;
    const char *certificates;

    /* What PUT or POST sends: `body`, or else what `read` gives, which is like read(2). */
    struct bytes body;
    ptrdiff_t (*read)(void *context, void *buffer, size_t size);

    /* Where a successful reply's body goes: to `reply_text`, to `write`, or nowhere. */
    struct text *reply_text;
    bool (*write)(void *context, const void *data, size_t size);
    void *context;
    struct text *warnings; /* if not NULL, gets the value of each X-Symd-Warning, and a NUL */

    uint64_t stall_seconds; /* each 0 for no limit */
    uint64_t most_seconds;
    uint64_t most_bytes;
    uint64_t unless_size; /* a reply of this size is not wanted */
};

enum web_outcome {
    WEB_ANSWERED,    /* whole, with any status */
    WEB_UNREACHABLE, /* no connection was made */
    WEB_TIMED_OUT,
    WEB_BROKEN,
    WEB_TOO_LARGE,
    WEB_UNWANTED,
    WEB_STOPPED, /* by a callback */
};

struct web_reply {
    enum web_outcome outcome;
    unsigned status;
    uint64_t size;        /* as announced; UINT64_MAX if it was not */
    uint64_t received;    /* of a successful reply's body */
    unsigned retry_after; /* in seconds; 0 if the server did not say */
    bool is_from_symd;
    char tag[128];        /* the ETag */
    char cause[256];      /* why it failed, in a phrase without passwords */
    char complaint[2048]; /* the start of a failed reply's body */
};

/* True if the reply is whole and its status is 2xx. */
bool web_ask(struct web *web, const struct web_request *request, struct web_reply *reply);

static inline bool web_said(const struct web_reply *reply, unsigned status)
{
    return reply->outcome == WEB_ANSWERED && reply->status == status;
}

/* Appends a string in a form that is safe anywhere in a URL, but for the characters in `kept`. */
void web_escape(struct text *url, const char *string, const char *kept);

/* A URL without its user and password, for messages. To be freed. */
char *web_public_url(const char *url);

#endif
