/* Asking a server about addresses, over its socket or over HTTP. */
#ifndef PROTOCOL_CLIENT_H
#define PROTOCOL_CLIENT_H

#include "symd/base/build_id.h"
#include "symd/base/notify.h"
#include "symd/protocol/remote.h"
#include "symd/protocol/result_json.h"
#include "symd/protocol/words.h"

/* Set `socket` to -1, perhaps the notifier, and zero the rest. */
struct service_client {
    int socket;
    struct notifier notifier; /* hears once of an outage that makes answers poorer */
    struct remote remote;
    const char *place; /* for messages */
    struct text line;  /* a request, and then its reply */
};

bool service_client_connect(struct service_client *client, const char *path,
                            struct symd_error *error);
bool service_client_use_url(struct service_client *client, const char *url,
                            struct symd_error *error);

/* Over HTTP, that is all that a file can be named by. */
bool read_build_id_for_server(const char *path, struct build_id *id, struct symd_error *error);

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
