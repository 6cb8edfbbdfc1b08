/* Asking a `symd serve --http`, with the token in $SYMD_TOKEN. One thread uses a remote at a time.
 */
#ifndef SYMD_PROTOCOL_REMOTE_H
#define SYMD_PROTOCOL_REMOTE_H

#include "symd/web/web.h"

/* A zeroed one is closed. */
struct remote {
    char *url;
    char *public_url; /* for messages */
    char *token_header;
    struct web *web;
    unsigned retry_after; /* seconds that the last reply asked for; 0 if it did not say */
};

/* Makes no request. Close the remote even on failure. */
bool remote_open(struct remote *remote, const char *url, struct symd_error *error);
void remote_close(struct remote *remote);

/*
 * `route` starts with a slash. The request has no URL, and at most its first header. A failure is
 * SYMD_ERROR_UNAVAILABLE if asking again may help.
 */
bool remote_ask(struct remote *remote, const char *route, struct web_request request,
                struct symd_error *error);

/* Fails with SYMD_ERROR_FORMAT, for a reply that makes no sense. */
bool fail_foreign_reply(const char *place, struct symd_error *error);

#endif
