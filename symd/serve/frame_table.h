/*
 * The "strings" and "frames" of a reply, each thing once. Both are written as JSON when they are
 * first met, so the table keeps nothing of a module's. A zeroed one is empty.
 */
#ifndef SERVE_FRAME_TABLE_H
#define SERVE_FRAME_TABLE_H

#include "symd/base/hash.h"
#include "symd/base/text.h"

#include <symd/symd.h>

struct frame_table {
    struct text strings; /* the items of each list, without its brackets */
    struct text frames;

    VECTOR(size_t) string_starts;
    struct id_map strings_by_hash;
    struct id_map strings_by_pointer;
    VECTOR(struct frame_key {
        uint32_t function;
        uint32_t file;
        uint32_t line;
        uint32_t column;
        uint32_t inlined;
        uint32_t reason;
    })
    keys;
    struct id_map frames_by_hash;
};

/* Each returns a position in "frames", or NO_ID if out of memory. */
uint32_t frame_table_add(struct frame_table *table, const struct symd_frame *frame,
                         enum symd_reason incomplete);

/* `reason` is a constant. `mapping` is NO_ID for none. */
uint32_t frame_table_add_miss(struct frame_table *table, const char *reason, uint32_t mapping);

/* Call it before a module is given back: another's strings may come to lie at the same addresses.
 */
void frame_table_forget_pointers(struct frame_table *table);

/* Empties it, but keeps its memory. */
void frame_table_clear(struct frame_table *table);
void frame_table_free(struct frame_table *table);

#endif
