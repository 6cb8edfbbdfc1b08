/*
 * The one request handler, which every transport drives. A reply can run to hundreds of megabytes,
 * so it is made a piece at a time, when the transport asks: a client that does not read costs one
 * piece, and the piece stays in the processor's cache on its way out.
 */
#ifndef SERVE_HANDLER_H
#define SERVE_HANDLER_H

#include "symd/serve/stacks.h"

/* Set the first group, and zero the rest. One thread uses it at a time. */
struct handler {
    struct service *service;
    bool allow_paths;
    struct access *shared_access; /* the log's line for several requests; NULL for one each */

    struct request request;
    struct symd_error error;  /* SYMD_OK unless the request has failed */
    struct symd_error outage; /* SYMD_OK unless the answers may be the poorer for one */
    struct json_writer json;
    bool is_replying;
    size_t answered; /* items of the request that are in pieces already given */
    uint64_t start;
    uint64_t bytes_in;
    uint64_t bytes_out;

    struct open_module *module;
    uint64_t identity;
    struct symd_results *results; /* for the addresses from slice_start up to slice_end */
    size_t slice_start;
    size_t slice_end;
    struct stacks_reply stacks;
};

/* Starts on a request. It keeps no pointer to the text. */
void handler_begin(struct handler *handler, const char *text, size_t length);

/* Appends a piece of the reply, and tells whether more follow. The last ends with a newline. */
bool handler_continue(struct handler *handler, struct text *out);

/* Lets go of the module and of spare memory while the client dawdles. The reply can go on later. */
void handler_rest(struct handler *handler);

void handler_free(struct handler *handler);

/* Whether a line holds only white space, and so is no request. */
bool line_is_blank(const char *line, size_t length);

#endif
