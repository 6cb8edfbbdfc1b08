/* The rectangles of a flame graph, as SVG, in a bounded number of bytes. */
#ifndef SYMD_OUTPUT_FLAME_FRAMES_H
#define SYMD_OUTPUT_FLAME_FRAMES_H

#include "symd/view/tree.h"

/* In pixels. flame_graph.js lays frames out by the same figures. */
enum {
    PAGE_WIDTH = 1200,
    MARGIN = 10,
    HEADER_HEIGHT = 94,
    ROW_HEIGHT = 17,
    LETTER_WIDTH = 7,
};

/* Set the members up to `most_bytes`, and zero the rest. It owns the two texts. */
struct flame_frames {
    const call_tree *tree;
    const struct change *changes; /* of each node's total; if NULL, colours tell whose code it is */
    bool is_inverted;             /* it hangs from the top */
    bool is_laid_out;             /* otherwise only the script can show it */
    size_t most_frames, most_bytes;

    struct text groups; /* one for each frame, depth first */
    struct text note;   /* what was left out, if anything */
    unsigned height;    /* of the page */
};

/* Leaves out the narrowest frames until the rest fit. False if memory ran out. */
bool flame_frames_draw(struct flame_frames *frames, const struct profile *profile,
                       const struct view *view);
void flame_frames_free(struct flame_frames *frames);

/* Appends a string as XML character data. Newlines stay only if it has lines. */
void put_xml_text(struct text *out, const char *string, bool has_lines);

#endif
