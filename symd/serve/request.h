/* One request, read and checked. Nothing is guessed: an unknown member is an error. */
#ifndef SERVE_REQUEST_H
#define SERVE_REQUEST_H

#include "symd/protocol/document.h"
#include "symd/protocol/json_text.h"
#include "symd/serve/modules.h"

enum operation {
    OPERATION_SYMBOLIZE,
    OPERATION_DEMANGLE,
    OPERATION_STATS,
    OPERATION_COUNT
};

/* A zeroed one is empty. It owns all that it points to. */
struct request {
    json_t *document;
    char *id; /* as JSON; NULL if there is none */
    enum operation operation;
    struct symd_lookup_options options;
    struct module_name module;
    char *path_bytes; /* the module's path, if it came as a list */
    address_vector addresses;
    const json_t *symbols; /* a list of strings */
};

/* Even on failure the id is kept, if it could be read, and the request must be freed. */
bool request_parse(struct request *request, const char *text, size_t length, bool allow_paths,
                   struct symd_error *error);
void request_free(struct request *request);

#endif
