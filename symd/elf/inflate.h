/*
 * Inflating one zlib stream on several threads.
 *
 * Each byte of deflated data may be a copy of one in the 32 KiB before it, so in theory a stream
 * can only be read from its start. But in .debug_info, chains of copies die out. A piece that is
 * inflated as if zeros came before it starts out wrong, and is right after about a megabyte.
 *
 * So all threads make such drafts. Then, in order, each piece is inflated again after the true
 * bytes, but only until 32 KiB of it agree with the draft: from there on the two cannot differ.
 * Nothing rests on luck but the speed, and the stream's checksum is still tested.
 */
#ifndef ELF_INFLATE_H
#define ELF_INFLATE_H

#include "symd/base/cursor.h"

struct inflation {
    struct bytes stream;
    uint8_t *out;
    size_t size; /* of `out`, which the stream must fill exactly */
};

/* How many pieces repay their mending; 1 for a small stream, or for one thread. */
size_t inflation_piece_count(size_t stream_size, unsigned threads);

/*
 * False if the stream is damaged, but also if it could not be cut or memory is short. The caller
 * then inflates it whole, which tells these apart.
 */
bool inflate_in_pieces(struct inflation inflation, size_t piece_count, unsigned threads);

#endif
