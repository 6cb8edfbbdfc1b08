/*
 * Writing a window whose frames are placed: as its text with the answers edited in, or as JSON.
 * Set the first group, and zero the rest.
 */
#ifndef BACKTRACE_WRITER_H
#define BACKTRACE_WRITER_H

#include "symd/backtrace/options.h"
#include "symd/backtrace/window.h"

struct trace_writer {
    const struct backtrace_options *options;
    struct text *out;

    struct id_map told; /* hashes of what need not be said again */
    struct text answer;
    /* So that a trace that goes on in the next window keeps counting. */
    uint64_t next_number;
    uint64_t added_numbers;
};

void write_window(struct trace_writer *writer, struct window *window);

void trace_writer_free(struct trace_writer *writer);

#endif
