/*
 * Inflating a run of whole deflate blocks, chunk by chunk. The inflater's state before each chunk
 * is kept, so any of them can be inflated again by itself.
 */
#ifndef SYMD_ELF_DEFLATE_PIECE_H
#define SYMD_ELF_DEFLATE_PIECE_H

#include "symd/base/library.h"
#include "symd/base/once.h"
#include "symd/base/vector.h"
#include "symd/elf/deflate_blocks.h"

#include <isa-l/igzip_lib.h>

#define ISAL_FUNCTIONS(X) X(isal_inflate_init) X(isal_inflate_set_dict) X(isal_inflate)

/* What the pieces of one stream share. */
struct piece_inflater {
    struct {
        ISAL_FUNCTIONS(LIBRARY_FIELD)
    } call;
    size_t chunk_size;
    size_t stream_size;      /* inflated */
    atomic_size_t new_bytes; /* so far; damage must not take the pieces past that size together */
};

struct chunk {
    struct inflate_state start;
    size_t size;
    uint32_t checksum;  /* Adler-32 */
    struct once placed; /* for the piece's owner */
};

/* Set the first three members, and zero the rest. */
struct piece {
    struct bytes blocks;
    bool is_last;
    uint8_t *out; /* with room for the whole stream and a byte; or NULL, to keep nothing */

    VECTOR(struct chunk *) chunks;
    uint8_t last_bytes[DEFLATE_WINDOW_SIZE];
};

/* False if ISA-L is not installed. */
bool piece_inflater_load(struct piece_inflater *inflater);

/*
 * Inflates the piece as if these bytes came before it. A second time, with others, this stops as
 * soon as they make no more difference. False on damage, and if out of memory.
 */
bool piece_inflate(struct piece_inflater *inflater, struct piece *piece,
                   const uint8_t before[DEFLATE_WINDOW_SIZE]);

/* False if it does not come out as it did the first time. */
bool chunk_inflate(const struct piece_inflater *inflater, const struct piece *piece,
                   const struct chunk *chunk, uint8_t *out);

void piece_free(struct piece *piece);

#endif
