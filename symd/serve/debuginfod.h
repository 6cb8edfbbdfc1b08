/* debuginfod's routes, and beside them the files that only a symd asks for. */
#ifndef SERVE_DEBUGINFOD_H
#define SERVE_DEBUGINFOD_H

#include "symd/serve/service.h"

#define BUILD_ROUTE "/buildid/"

/* A part of a file. The caller closes the descriptor. */
struct download {
    int descriptor;
    uint64_t offset;
    uint64_t size;
    bool is_dense; /* compressing it would take longer than it saves */
    char name[256];
};

/* `route` is what follows BUILD_ROUTE. Returns its build-id or none, and leaves what follows that.
 */
struct build_id debuginfod_split_route(const char *route, const char **rest);

/* `agent` is the request's User-Agent, or NULL. */
bool debuginfod_open(struct service *service, const char *route, const char *agent,
                     struct download *download, struct symd_error *error);

#endif
