/* A server's life: listening, a thread for each client, and draining when told to stop. */
#ifndef SERVE_SERVER_H
#define SERVE_SERVER_H

#include "symd/base/error.h"

#include <symd/symd.h>

struct server_options {
    struct symd_symbolizer *symbolizer;
    uint64_t max_memory;
    uint64_t max_disk; /* UINT64_MAX: no budget */
    uint64_t max_upload;
    const char *store_place; /* each of these may be NULL */
    const char *tokens_path;
    const char *access_log_path;
    bool stdio;              /* then nothing else is served */
    const char *socket_path; /* either may be NULL; sockets from systemd take their places */
    const char *http_place;
    __attribute__((format(printf, 1, 2))) void (*log)(const char *format, ...);
};

/*
 * Serves until SIGTERM or SIGINT, or the end of the standard input. SIGHUP renews the tokens and
 * the access log, if there are any. It takes over the process's
 * signals, and ends the process itself if clients outlast the drain.
 */
bool server_run(const struct server_options *options, struct symd_error *error);

#endif
