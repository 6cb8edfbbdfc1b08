/* Running a name filter over a stream: on all cores while input is waiting, at once when not. */
#ifndef CLI_NAME_STREAM_H
#define CLI_NAME_STREAM_H

#include "symd/cli/demangle/name_filter.h"

/* Filters `descriptor`, called `name` in messages, to stdout. Returns the exit status. */
int name_stream_filter(const struct name_filter *filter, int descriptor, const char *name);

#endif
