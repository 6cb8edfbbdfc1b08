/* The "strings" and "frames" of one reply, copied from a memo, each thing when it is first met. */
#ifndef SERVE_FRAME_LISTS_H
#define SERVE_FRAME_LISTS_H

#include "symd/serve/memo.h"

/* A zeroed one is ready. A lack of memory shows in the texts. */
struct frame_lists {
    struct text strings; /* the items of each list, without its brackets */
    struct text frames;
    struct numeral next_string;
    struct numeral next_frame;
};

/* Empties the lists, and makes the memo forget what it has been listed in. */
void frame_lists_begin(struct frame_lists *lists, struct memo *memo);

/* Appends the frames' positions to `out`, with commas between them. */
void frame_lists_add(struct frame_lists *lists, struct memo *memo, const uint32_t *frames,
                     size_t count, struct text *out);

/* Before adding the first of these chains, starts to load what the later ones will need. */
void frame_lists_prefetch(const struct memo *memo, const uint32_t *chains, size_t count);

void frame_lists_free(struct frame_lists *lists);

#endif
