#include "symd/elf/inflate.h"

#include "symd/base/memory.h"
#include "symd/base/parallel.h"
#include "symd/elf/deflate_blocks.h"

#include <libdeflate.h>
#include <limits.h>
#include <stdatomic.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    PIECE_SIZE = 7 << 20, /* smaller ones spend more on mending, and larger ones more memory */
    FEWEST_PIECES = 3,
    MOST_THREADS = 8, /* mending is done in turn, so more would only hold drafts */
    DRAFT_ROOM = 4,   /* times the size that the stream's average ratio would give */
    CHECKSUM_SIZE = 4,
};

/* What one piece at a time is worked on with. */
struct desk {
    struct libdeflate_decompressor *inflater;
    uint8_t *wrapped; /* the piece as a stream of its own */
    uint8_t *room;
    struct bytes draft; /* in `room`; none if it was not made, or failed */
};

struct job {
    struct inflation whole;
    struct bytes blocks;  /* the stream without its header and checksum */
    struct bytes *pieces; /* of whole blocks */
    size_t piece_count;
    size_t longest_piece;
    size_t room_size;
    struct desk desks[2 * MOST_THREADS];

    size_t filled; /* of `whole.out` */
    uint32_t checksum;
    atomic_bool drafts_are_wasted;
    atomic_bool failed;
};

size_t inflation_piece_count(size_t stream_size, unsigned threads)
{
    size_t count = stream_size / PIECE_SIZE;
    if (threads < 2 || count < FEWEST_PIECES)
        return 1;
    /* The same for each thread, so that none is left with the last piece. */
    return count - count % min_u64(count, min_u64(threads, MOST_THREADS));
}

static void find_start(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct job *job = context;
    size_t share = job->blocks.size / job->piece_count;
    struct cursor cursor = cursor_at(job->blocks, index * share, false);
    struct bytes part = cursor_bytes(&cursor, share);
    size_t offset = index ? deflate_find_block(part) : 0;
    job->pieces[index].data = offset < part.size ? part.data + offset : NULL;
}

/* A share in which no block was found stays with the piece before it. */
static bool cut(struct job *job, unsigned threads)
{
    parallel_for(threads, job->piece_count, find_start, job);
    size_t kept = 0;
    for (size_t i = 0; i < job->piece_count; i++)
        if (job->pieces[i].data)
            job->pieces[kept++] = job->pieces[i];
    job->piece_count = kept;
    for (size_t i = 0; i < kept; i++) {
        struct bytes *piece = &job->pieces[i];
        const uint8_t *end = i + 1 < kept ? piece[1].data : job->blocks.data + job->blocks.size;
        piece->size = (size_t)(end - piece->data);
        job->longest_piece = max_u64(job->longest_piece, piece->size);
    }
    size_t ratio = job->whole.size / job->blocks.size + 1;
    job->room_size =
        DEFLATE_WINDOW_SIZE + min_u64(job->whole.size, job->longest_piece * ratio * DRAFT_ROOM);
    return kept > 1;
}

/*
 * Gives what a piece inflates to, after the first `known` bytes at `out`; none on failure.
 * libdeflate reads whole streams only, so those bytes go before the piece as a stored block
 * (RFC 1951, 3.2.4), and an empty last block goes after it.
 */
static struct bytes inflate_piece(const struct job *job, struct desk *desk, size_t index,
                                  uint8_t *out, size_t known, size_t room)
{
    const uint8_t stored[] = {0, (uint8_t)known, (uint8_t)(known >> 8), (uint8_t)~known,
                              (uint8_t)(~known >> 8)};
    const uint8_t last[] = {3, 0};
    if (!desk->inflater)
        desk->inflater = libdeflate_alloc_decompressor();
    if (!desk->wrapped)
        desk->wrapped =
            allocate_large(sizeof stored + DEFLATE_WINDOW_SIZE + job->longest_piece + sizeof last);
    if (!desk->inflater || !desk->wrapped)
        return (struct bytes){0};

    uint8_t *end = mempcpy(desk->wrapped, stored, sizeof stored);
    end = mempcpy(end, out, known);
    end = mempcpy(end, job->pieces[index].data, job->pieces[index].size);
    if (index + 1 < job->piece_count)
        end = mempcpy(end, last, sizeof last);
    size_t size = (size_t)(end - desk->wrapped), read, written;
    if (libdeflate_deflate_decompress_ex(desk->inflater, desk->wrapped, size, out, room, &read,
                                         &written) != LIBDEFLATE_SUCCESS ||
        read != size)
        return (struct bytes){0};
    return (struct bytes){out + known, written - known};
}

static void make_draft(void *context, size_t index, unsigned slot)
{
    struct job *job = context;
    struct desk *desk = &job->desks[slot];
    desk->draft = (struct bytes){0};
    if (index == 0 || job->drafts_are_wasted || job->failed)
        return;
    if (!desk->room && !(desk->room = allocate_large(job->room_size)))
        return;
    memset(desk->room, 0, DEFLATE_WINDOW_SIZE);
    desk->draft = inflate_piece(job, desk, index, desk->room, DEFLATE_WINDOW_SIZE, job->room_size);
}

/* zlib can stop anywhere, but has half the speed; so past the middle, starting over is quicker. */
static bool mend(struct bytes piece, struct bytes draft, uint8_t *out, size_t known)
{
    CLEANUP(inflateEnd)
    z_stream exact = {.next_in = piece.data, .avail_in = (uInt)min_u64(piece.size, UINT_MAX)};
    if (inflateInit2(&exact, -MAX_WBITS) != Z_OK ||
        inflateSetDictionary(&exact, out - known, (uInt)known) != Z_OK)
        return false;
    for (size_t done = 0; done + DEFLATE_WINDOW_SIZE <= draft.size / 2;
         done += DEFLATE_WINDOW_SIZE) {
        exact.next_out = out + done;
        exact.avail_out = DEFLATE_WINDOW_SIZE;
        if (inflate(&exact, Z_NO_FLUSH) != Z_OK || exact.avail_out)
            return false;
        if (memcmp(out + done, draft.data + done, DEFLATE_WINDOW_SIZE) == 0) {
            memcpy(out + done, draft.data + done, draft.size - done);
            return true;
        }
    }
    return false;
}

static void put_in_place(void *context, size_t index, unsigned slot)
{
    struct job *job = context;
    struct desk *desk = &job->desks[slot];
    if (job->failed)
        return;
    uint8_t *out = job->whole.out + job->filled;
    size_t known = min_u64(job->filled, DEFLATE_WINDOW_SIZE), left = job->whole.size - job->filled;
    struct bytes done = {out, desk->draft.size};
    if (!done.size || done.size > left || !mend(job->pieces[index], desk->draft, out, known)) {
        job->drafts_are_wasted |= done.size != 0;
        done = inflate_piece(job, desk, index, out - known, known, known + left);
    }
    job->failed = !done.data;
    job->filled += done.size;
    job->checksum = libdeflate_adler32(job->checksum, out, done.size);
}

static void job_free(struct job *job)
{
    for (size_t i = 0; i < COUNT_OF(job->desks); i++) {
        libdeflate_free_decompressor(job->desks[i].inflater);
        free(job->desks[i].wrapped);
        free(job->desks[i].room);
    }
    free(job->pieces);
}

/* RFC 1950, 2.2: deflated with the full window and no dictionary, as every tool does. */
static bool is_usual_header(uint16_t header)
{
    return (header & 0xff20) == 0x7800 && header % 31 == 0;
}

bool inflate_in_pieces(struct inflation inflation, size_t piece_count, unsigned threads)
{
    CLEANUP(job_free) struct job job = {.whole = inflation, .piece_count = piece_count};
    struct cursor cursor = cursor_at(inflation.stream, 0, true);
    uint16_t header = cursor_u16(&cursor);
    job.blocks = cursor_bytes(&cursor, cursor_left(&cursor) - CHECKSUM_SIZE);
    job.checksum = libdeflate_adler32(0, NULL, 0);
    if (!is_usual_header(header) || piece_count < 2 || job.blocks.size < piece_count ||
        !(job.pieces = calloc(piece_count, sizeof *job.pieces)) || !cut(&job, threads))
        return false;
    threads = (unsigned)min_u64(threads, MOST_THREADS);
    parallel_in_order(threads, job.piece_count, make_draft, put_in_place, &job);
    return !job.failed && job.filled == inflation.size && job.checksum == cursor_u32(&cursor);
}
