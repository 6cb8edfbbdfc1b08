/*
 * Logs wrap what a program printed: in colours, in JSON or logfmt strings, or with "#012" for its
 * line feeds. This finds the plain lines within one line of a log, with the way back to its bytes.
 */
#ifndef FORMATS_LOG_WRAPPING_H
#define FORMATS_LOG_WRAPPING_H

#include "symd/base/cursor.h"
#include "symd/base/text.h"
#include "symd/base/vector.h"

enum {
    DEEPEST_QUOTING = 3
};

/* Offsets in the log's line. */
struct raw_span {
    uint32_t start;
    uint32_t end;
};

/* How to write text so that it belongs at some place. */
struct wrapping {
    uint8_t quote_depth;
    const char *line_break; /* NULL for that of the log itself */
};

/* It lasts until its visitor returns. */
struct plain_line {
    struct bytes text;
    const struct raw_span *places; /* one for each byte; NULL if it is the log's line as it is */
    uint32_t raw_start;
    struct wrapping wrapping;
    bool is_whole_string;
    bool follows_header; /* the first of several that share one line and its prefix */
};

/* Set the first group, and zero the rest. */
struct unwrapper {
    bool (*visit)(void *context, const struct plain_line *line); /* true if it is of interest */
    void *context;
    bool wants_all; /* strings too that have no clue of a trace */

    struct plain_buffer {
        VECTOR(uint8_t) bytes;
        VECTOR(struct raw_span) places;
    } buffers[DEEPEST_QUOTING + 1];
    bool failed; /* out of memory */
};

/* `line` is without its ending, and shorter than 4 GiB. True if any visit was. */
bool unwrap_line(struct unwrapper *unwrapper, struct bytes line);
void unwrapper_free(struct unwrapper *unwrapper);

/* Where a part of a plain line's text lies in the log's line. */
struct raw_span plain_line_span(const struct plain_line *line, struct bytes part);

/* Appends text with the escapes that `quote_depth` strings around it call for. */
void write_quoted(struct text *out, struct bytes text, unsigned quote_depth);

#endif
