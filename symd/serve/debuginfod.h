/* debuginfod's routes: a build's executable, its debug file, or one section of either. */
#ifndef SERVE_DEBUGINFOD_H
#define SERVE_DEBUGINFOD_H

#include "symd/serve/service.h"

/* A part of a file. The caller closes the descriptor. */
struct download {
    int descriptor;
    uint64_t offset;
    uint64_t size;
    char name[256]; /* without its folder, and safe in a header */
};

/* `route` is what follows "/buildid/". */
bool debuginfod_open(struct service *service, const char *route, struct download *download,
                     struct symd_error *error);

#endif
