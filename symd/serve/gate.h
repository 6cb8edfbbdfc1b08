/* Whether an HTTP request may go on, judged by its headers. Each check notes its refusal. */
#ifndef SERVE_GATE_H
#define SERVE_GATE_H

#include "symd/serve/exchange.h"

/* A server without tokens grants every scope but SCOPE_PUBLISH. */
bool gate_check_token(struct exchange *exchange, enum token_scope scope);

/*
 * A web page can point its own name at 127.0.0.1, and then read a server there as its own origin.
 * Its requests still bear that name, with the server's port. `port` is that of a loopback listener.
 */
bool gate_check_host(struct exchange *exchange, unsigned port, const char *version);

#endif
