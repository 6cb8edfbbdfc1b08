/*
 * The stretch of a log that is held back while traces in it may go on, and those traces. A zeroed
 * window is empty. It owns the text, the frames and everything in `strings`.
 */
#ifndef BACKTRACE_WINDOW_H
#define BACKTRACE_WINDOW_H

#include "symd/base/arena.h"
#include "symd/base/hash.h"
#include "symd/formats/log/log.h"
#include "symd/formats/log/wrapping.h"
#include "symd/slide/search.h"

/* A plain line's place in the log. */
struct line_position {
    uint64_t line;  /* from 1 */
    uint64_t piece; /* counts the plain lines */
};

struct held_frame {
    struct log_frame log;
    uint32_t trace;
    uint32_t next; /* in its trace, or NO_ID */

    /* In the window's text. */
    struct raw_span prefix;
    struct raw_span number;
    struct raw_span replaced;
    struct wrapping wrapping;

    /* Once it is placed. */
    struct build *build;
    uint64_t address; /* in the file's terms */
    bool is_return;
};

struct trace {
    const struct log_form *form;
    uint64_t line;
    uint32_t first_frame; /* or NO_ID */
    uint32_t last_frame;
    uint32_t frame_count;
    struct line_position last_position;
    uint64_t speaker; /* a hash of its prefix, without the times */
    bool is_tangled;  /* with another, so that frames may have been swapped between them */

    const char *problem; /* why it is left alone, and what would help; or NULL */
    bool may_need_more;  /* frames yet to come might solve that */
    uint64_t added_numbers;
};

/* A module that some frames of a trace were found to be in. */
struct sighting {
    uint32_t trace;
    struct slide_match match;
    bool is_inferred; /* the text and the user did not say so */
};

struct window {
    struct text text;
    VECTOR(struct held_frame) frames; /* in the order of the text */
    VECTOR(struct trace) traces;
    VECTOR(struct sighting) sightings;
    struct arena strings;
    struct line_position heading; /* the last */
    bool failed;                  /* out of memory */
};

/* Adds a frame to the trace that it belongs to, or to a new one. */
void window_add_frame(struct window *window, const struct held_frame *frame, struct bytes prefix,
                      struct line_position position);

void window_add_remark(struct window *window, enum log_remark remark,
                       struct line_position position);

/* Copies that last as long as what the window holds; empty if memory ran out. */
const char *window_string(struct window *window, struct bytes bytes);
__attribute__((format(printf, 2, 3))) const char *window_format(struct window *window,
                                                                const char *format, ...);

void window_clear(struct window *window);
void window_free(struct window *window);

#define trace_each_frame(frame, window, trace)                                                    \
    for (struct held_frame *frame = window_frame(window, (trace)->first_frame); frame; /*NOLINT*/ \
         (frame) = window_frame(window, (frame)->next))

static inline struct held_frame *window_frame(const struct window *window, uint32_t index)
{
    return index == NO_ID ? NULL : &window->frames.items[index];
}

#endif
