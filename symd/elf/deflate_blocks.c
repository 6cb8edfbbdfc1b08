#include "symd/elf/deflate_blocks.h"

#define ZLIB_CONST
#include <zlib.h>

/* Noise can pass for a header and for the block after it, but not for this many in a row. */
enum {
    CONVINCING_BLOCKS = 3
};

/* In bytes read and written. It ends the search through data that is full of near misses. */
enum {
    MOST_WORK = 16 << 20
};

/*
 * Whether these bytes open a block with its own codes (3.2.7), other than the last. The lengths of
 * the first code must use up all bit patterns exactly, which rules out nearly every place.
 */
static bool may_open_block(struct cursor cursor)
{
    const unsigned not_last_and_dynamic = 4, longest = 7;
    if ((cursor_u8(&cursor) & 7) != not_last_and_dynamic)
        return false;
    uint8_t straddling = cursor_u8(&cursor);
    uint64_t bits = cursor_u64(&cursor);
    uint64_t count = 4U + (straddling >> 5U) + 8 * (bits & 1), patterns = 0;
    for (bits >>= 1; count--; bits >>= 3)
        patterns += (1U << longest >> (bits & 7)) % (1U << longest); /* a length of 0 takes none */
    return patterns == 1U << longest && !cursor.overrun;
}

static bool inflates_convincingly(z_stream *trial, struct bytes data, uint64_t *work)
{
    const int at_block_end = 128; /* in data_type */
    uint8_t discarded[DEFLATE_WINDOW_SIZE] = {0};
    *work += sizeof discarded;
    if (inflateReset(trial) != Z_OK ||
        inflateSetDictionary(trial, discarded, sizeof discarded) != Z_OK)
        return false;
    trial->next_in = data.data;
    trial->avail_in = (uInt)min_u64(data.size, MOST_WORK);
    unsigned blocks = 0;
    while (blocks < CONVINCING_BLOCKS && trial->total_out < MOST_WORK) {
        trial->next_out = discarded;
        trial->avail_out = sizeof discarded;
        if (inflate(trial, Z_BLOCK) != Z_OK)
            break;
        blocks += (trial->data_type & at_block_end) != 0;
    }
    *work += trial->total_in + trial->total_out;
    return blocks == CONVINCING_BLOCKS;
}

size_t deflate_find_block(struct bytes data)
{
    CLEANUP(inflateEnd) z_stream trial = {0};
    if (inflateInit2(&trial, -MAX_WBITS) != Z_OK)
        return data.size;
    uint64_t work = 0;
    for (size_t offset = 0; offset < data.size && work < MOST_WORK; offset++) {
        struct cursor cursor = cursor_at(data, offset, false);
        if (may_open_block(cursor) &&
            inflates_convincingly(&trial, cursor_bytes(&cursor, cursor_left(&cursor)), &work))
            return offset;
    }
    return data.size;
}
