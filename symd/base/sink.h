/* A buffer in front of a descriptor, which the caller owns. */
#ifndef BASE_SINK_H
#define BASE_SINK_H

#include "symd/base/text.h"

struct sink {
    struct text text;
    int descriptor;
    int error; /* the errno of the first failure, after which nothing more is written */
};

void sink_flush(struct sink *sink);

/* Flushes if enough has gathered. False once writing has failed. */
static inline bool sink_pump(struct sink *sink)
{
    if (sink->text.length >= 1 << 18)
        sink_flush(sink);
    return !sink->error;
}

#endif
