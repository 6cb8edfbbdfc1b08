/*
 * Passing over the lines of a log that cannot start a trace, at the speed of memory. Every form has
 * one of a few clues, and they survive the escapes of wrapping.h.
 */
#ifndef FORMATS_LOG_CLUES_H
#define FORMATS_LOG_CLUES_H

#include "symd/base/cursor.h"

/* The size of the whole lines before the first with a clue. Adds their number to `*line_count`. */
size_t skip_to_clue(struct bytes text, uint64_t *line_count);

bool has_clue(struct bytes text);

#endif
