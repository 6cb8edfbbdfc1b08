/* One request, read and checked. Nothing is guessed: an unknown member is an error. */
#ifndef SERVE_REQUEST_H
#define SERVE_REQUEST_H

#include "symd/protocol/document.h"
#include "symd/protocol/json_text.h"
#include "symd/serve/service.h"

enum operation {
    OPERATION_SYMBOLIZE,
    OPERATION_STACKS,
    OPERATION_DEMANGLE,
    OPERATION_STATS,
    OPERATION_MISSING,
    OPERATION_COUNT
};

struct request_mapping {
    struct module_name module; /* it may have neither name */
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint32_t position; /* in the request */
};

/* A zeroed one is empty. It owns all that it points to. */
struct request {
    json_t *document;
    char *id; /* as JSON; NULL if there is none */
    enum operation operation;
    struct symd_lookup_options options;
    struct module_name module;
    struct arena paths; /* those that came as lists of bytes */
    address_vector addresses;
    const json_t *symbols; /* a list of strings */

    VECTOR(struct request_mapping) mappings; /* by address */
    end_vector stack_ends;                   /* in `addresses` */
    bool starts_with_return;                 /* whether a stack's first is a return address */
    bool goes_on_with_returns;               /* and whether its others are */
};

/* Even on failure the id is kept, if it could be read, and the request must be freed. */
bool request_parse(struct request *request, const char *text, size_t length, bool allow_paths,
                   struct symd_error *error);
void request_free(struct request *request);

#endif
