/* Making numbers and names fit for a table or a line. */
#ifndef BASE_TYPESET_H
#define BASE_TYPESET_H

#include "symd/base/text.h"

/* A number with commas between its thousands. */
void text_grouped(struct text *text, uint64_t value);

/*
 * Appends `size` bytes in at most `width` characters, of which `head` go to their start if they are
 * too long. Returns how many it took.
 */
size_t text_fit(struct text *text, const char *data, size_t size, size_t width, size_t head);

/* Replaces each `from` that was appended since the text was `start` bytes long. */
void text_replace_since(struct text *text, size_t start, char from, char to);

#endif
