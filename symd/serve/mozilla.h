/* Version 5 of Mozilla's symbolication API, which the Firefox Profiler and samply speak. */
#ifndef SERVE_MOZILLA_H
#define SERVE_MOZILLA_H

#include "symd/serve/service.h"

struct mozilla;

/*
 * Reads a request and finds its modules; NULL on failure. A module that is nowhere is no failure,
 * but the reply has no other way to say that one could not be read.
 */
struct mozilla *mozilla_begin(struct service *service, const char *text, size_t length,
                              struct symd_error *error);

/* Appends a piece of the reply, and tells whether more follow. After a failure, none does. */
bool mozilla_continue(struct mozilla *mozilla, struct text *out, struct symd_error *error);

void mozilla_free(struct mozilla *mozilla);

#endif
