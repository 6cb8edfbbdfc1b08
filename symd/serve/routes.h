/* What the HTTP server answers, and who may ask. */
#ifndef SERVE_ROUTES_H
#define SERVE_ROUTES_H

#include "symd/serve/exchange.h"

struct route {
    const char *method;
    const char *path;       /* a prefix if it ends with a slash */
    enum token_scope scope; /* 0: anybody */
    enum work work;
    enum MHD_Result (*answer)(struct exchange *exchange); /* once the whole body has come */
    /* Opens the spool and sets the body's limit. Without it, the body is kept in memory. */
    bool (*prepare)(struct exchange *exchange, struct symd_error *error);
};

/* Sets the exchange's route, or notes its refusal. */
bool route_choose(struct exchange *exchange);

#endif
