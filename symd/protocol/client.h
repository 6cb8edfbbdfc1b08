/* The other end of a server's socket, for `symd lookup --socket`. */
#ifndef PROTOCOL_CLIENT_H
#define PROTOCOL_CLIENT_H

#include "symd/base/error.h"
#include "symd/protocol/result_json.h"
#include "symd/protocol/words.h"

/* Set `socket` to -1, and zero the rest. */
struct service_client {
    int socket;
    const char *path;
    struct text line; /* a request, and then its reply */
};

bool service_client_connect(struct service_client *client, const char *path,
                            struct symd_error *error);

/*
 * The result lives until this returns. A reply does not say which address a file offset led to, so
 * then the result's address is 0.
 */
typedef void result_receiver(void *context, size_t index, struct result_view view);

/* Like symd_lookup(), for any number of addresses. A path is relative to this process. */
bool service_client_lookup(struct service_client *client, struct module_name module,
                           const uint64_t *addresses, size_t count,
                           const struct symd_lookup_options *options, result_receiver *receive,
                           void *context, struct symd_error *error);

void service_client_close(struct service_client *client);

#endif
