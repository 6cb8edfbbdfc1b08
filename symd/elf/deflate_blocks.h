/* Finding a place to start reading in the middle of deflated data (RFC 1951), which marks none. */
#ifndef ELF_DEFLATE_BLOCKS_H
#define ELF_DEFLATE_BLOCKS_H

#include "symd/base/cursor.h"

/* How far back a match may reach. */
enum {
    DEFLATE_WINDOW_SIZE = 32 << 10
};

/*
 * Where a block seems to start on a whole byte, as one in eight does; `data.size` if none is found.
 * It can be mistaken, most easily by deflated data that was stored within the stream.
 */
size_t deflate_find_block(struct bytes data);

#endif
