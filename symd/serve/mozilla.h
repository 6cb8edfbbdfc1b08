/* Version 5 of Mozilla's symbolication API, which the Firefox Profiler and samply speak. */
#ifndef SERVE_MOZILLA_H
#define SERVE_MOZILLA_H

#include "symd/serve/service.h"

/* Appends the reply to a request. A module that cannot be found is no failure. */
bool mozilla_symbolicate(struct service *service, const char *text, size_t length, struct text *out,
                         struct symd_error *error);

#endif
