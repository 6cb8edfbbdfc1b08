#include "symd/elf/inflate.h"

#include "symd/base/intervals.h"
#include "symd/base/memory.h"
#include "symd/elf/deflate_piece.h"

#include <zlib.h>

enum {
    SMALLEST_PIECE = 4 << 20, /* smaller ones spend too much on mending */
    MOST_PIECES = 16,         /* since they are mended in turn */
    CHECKSUM_SIZE = 4,
};

struct inflation {
    struct inflation_plan plan;
    struct piece_inflater inflater;
    struct bytes blocks; /* the stream without its header and checksum */
    struct piece *pieces;
    size_t piece_count;
    uint8_t *out;
    bool keeps_drafts; /* if not, `out` is its own mapping */
    atomic_bool failed;

    VECTOR(struct listed_chunk {
        uint64_t offset; /* first, as the key for searching */
        struct piece *piece;
        struct chunk *chunk;
        const uint8_t *draft; /* NULL unless those are kept */
    })
    chunks;
};

struct inflation_plan inflation_plan_for(struct bytes stream, size_t size, unsigned threads)
{
    size_t piece_count = min_u64(min_u64(threads, MOST_PIECES), stream.size / SMALLEST_PIECE);
    return (struct inflation_plan){stream, size, piece_count ?: 1, HUGE_PAGE_SIZE,
                                   .threads = threads};
}

/* Unless a thread is to spare, the one that does the side job has a shorter piece: the last. */
static size_t usual_share(const struct inflation *inflation)
{
    size_t size = inflation->blocks.size, count = inflation->piece_count;
    size_t side = count < inflation->plan.threads ? 0 : inflation->plan.side_job_size;
    return (size + min_u64(side, size / count)) / count;
}

static void find_start(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct inflation *inflation = context;
    size_t share = usual_share(inflation);
    struct cursor cursor = cursor_at(inflation->blocks, index * share, false);
    struct bytes part = cursor_bytes(&cursor, min_u64(share, cursor_left(&cursor)));
    size_t offset = index ? deflate_find_block(part) : 0;
    inflation->pieces[index].blocks.data = offset < part.size ? part.data + offset : NULL;
}

/* A share in which no block was found stays with the piece before it. */
static void cut(struct inflation *inflation)
{
    parallel_for(inflation->plan.threads, inflation->piece_count, find_start, inflation);
    struct piece *pieces = inflation->pieces;
    size_t kept = 0;
    for (size_t i = 0; i < inflation->piece_count; i++)
        if (pieces[i].blocks.data)
            pieces[kept++].blocks = pieces[i].blocks;
    inflation->piece_count = kept;
    const uint8_t *end = inflation->blocks.data + inflation->blocks.size;
    for (size_t i = kept; i--; end = pieces[i].blocks.data) {
        pieces[i].blocks.size = (size_t)(end - pieces[i].blocks.data);
        pieces[i].is_last = i + 1 == kept;
    }
}

/* Only the first piece knows its place. Room that a draft does not reach costs nothing. */
static void make_draft(struct inflation *inflation, size_t index)
{
    static const uint8_t zeros[DEFLATE_WINDOW_SIZE];
    struct piece *piece = &inflation->pieces[index];
    if (inflation->keeps_drafts)
        piece->out = index ? allocate_large(inflation->plan.size + 1) : inflation->out;
    if ((inflation->keeps_drafts && !piece->out) ||
        !piece_inflate(&inflation->inflater, piece, zeros))
        inflation->failed = true;
}

/* The side job is started just before the last piece. */
static void draft_or_do_side_job(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct inflation *inflation = context;
    size_t last = inflation->piece_count - 1;
    if (task != last)
        make_draft(inflation, min_u64(task, last));
    else if (inflation->plan.side_job.run)
        inflation->plan.side_job.run(inflation->plan.side_job.context);
}

static bool mend_and_list(struct inflation *inflation, uint32_t expected_checksum)
{
    uLong checksum = adler32(0, NULL, 0);
    size_t size = 0;
    for (size_t i = 0; i < inflation->piece_count; i++) {
        struct piece *piece = &inflation->pieces[i];
        if (i && !piece_inflate(&inflation->inflater, piece, piece[-1].last_bytes))
            return false;
        size_t start = size;
        vector_each(chunk, &piece->chunks) {
            const uint8_t *draft = piece->out ? piece->out + (size - start) : NULL;
            if (!vector_push(&inflation->chunks, {size, piece, *chunk, draft}))
                return false;
            checksum = adler32_combine(checksum, (*chunk)->checksum, (z_off_t)(*chunk)->size);
            size += (*chunk)->size;
        }
    }
    return size == inflation->plan.size && checksum == expected_checksum;
}

/* RFC 1950, 2.2: deflated with the full window and no dictionary, as every tool does. */
static bool is_usual_header(uint16_t header)
{
    return (header & 0xff20) == 0x7800 && header % 31 == 0;
}

static bool read_stream(struct inflation *inflation)
{
    const struct inflation_plan *plan = &inflation->plan;
    struct cursor cursor = cursor_at(plan->stream, 0, true);
    uint16_t header = cursor_u16(&cursor);
    inflation->blocks = cursor_bytes(&cursor, cursor_left(&cursor) - CHECKSUM_SIZE);
    inflation->inflater.chunk_size = plan->chunk_size;
    inflation->inflater.stream_size = plan->size;
    if (!is_usual_header(header) || inflation->blocks.size < plan->piece_count ||
        !piece_inflater_load(&inflation->inflater) ||
        !(inflation->pieces = calloc(plan->piece_count, sizeof *inflation->pieces)))
        return false;
    inflation->piece_count = plan->piece_count;
    cut(inflation);
    parallel_for(plan->threads, inflation->piece_count + 1, draft_or_do_side_job, inflation);
    return !inflation->failed && mend_and_list(inflation, cursor_u32(&cursor));
}

static void inflation_free(struct inflation *inflation)
{
    for (size_t i = 0; i < inflation->piece_count; i++) {
        piece_free(&inflation->pieces[i]);
        if (i)
            free(inflation->pieces[i].out);
    }
    free(inflation->pieces);
    vector_free(&inflation->chunks);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): `out` is written through the inflation */
bool inflate_in_pieces(struct inflation_plan plan, uint8_t *out)
{
    CLEANUP(inflation_free) struct inflation inflation = {plan, .out = out, .keeps_drafts = true};
    if (!read_stream(&inflation))
        return false;
    inflation_need(&inflation, 0, plan.size);
    return true;
}

/* calloc() might clear all of it. */
struct inflation *inflation_open(struct inflation_plan plan)
{
    struct inflation *inflation = calloc(1, sizeof *inflation);
    if (!inflation)
        return NULL;
    inflation->plan = plan;
    inflation->out =
        mmap(NULL, plan.size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (inflation->out != MAP_FAILED && read_stream(inflation))
        return inflation;
    inflation_close(inflation);
    return NULL;
}

void inflation_close(struct inflation *inflation)
{
    if (!inflation)
        return;
    if (inflation->out != MAP_FAILED)
        munmap(inflation->out, inflation->plan.size + 1);
    inflation_free(inflation);
    free(inflation);
}

struct bytes inflation_bytes(const struct inflation *inflation)
{
    return (struct bytes){inflation->out, inflation->plan.size};
}

/* A draft's memory goes back as it is copied, so the next chunk gets pages that are warm. */
static void place_chunk(const struct inflation *inflation, const struct listed_chunk *listed)
{
    struct chunk *chunk = listed->chunk;
    uint8_t *place = inflation->out + listed->offset;
    if (listed->draft == place || !once_begin(&chunk->placed))
        return;
    if (listed->draft)
        memcpy(place, listed->draft, chunk->size);
    else if (!chunk_inflate(&inflation->inflater, listed->piece, chunk, place))
        memset(place, 0, chunk->size);
    if (listed->draft && chunk->size == HUGE_PAGE_SIZE)
        madvise((void *)listed->draft, chunk->size, MADV_DONTNEED);
    once_end(&chunk->placed);
}

static size_t chunk_number_at(const struct inflation *inflation, uint64_t offset)
{
    const struct listed_chunk *chunks = inflation->chunks.items;
    return count_up_to(chunks, inflation->chunks.count, sizeof *chunks, offset) - 1;
}

struct chunk_run {
    const struct inflation *inflation;
    size_t first;
};

static void place_in_run(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct chunk_run *run = context;
    place_chunk(run->inflation, &run->inflation->chunks.items[run->first + index]);
}

void inflation_need(struct inflation *inflation, uint64_t offset, uint64_t size)
{
    if (!size || offset >= inflation->plan.size)
        return;
    struct chunk_run run = {inflation, chunk_number_at(inflation, offset)};
    size_t end = chunk_number_at(inflation, add_saturating(offset, size - 1)) + 1;
    while (run.first < end && once_is_done(&inflation->chunks.items[run.first].chunk->placed))
        run.first++;
    parallel_for(inflation->plan.threads, end - run.first, place_in_run, &run);
}

void inflation_need_string(struct inflation *inflation, uint64_t offset)
{
    while (offset < inflation->plan.size) {
        const struct listed_chunk *listed =
            &inflation->chunks.items[chunk_number_at(inflation, offset)];
        size_t end = listed->offset + listed->chunk->size;
        place_chunk(inflation, listed);
        if (memchr(inflation->out + offset, 0, end - offset))
            return;
        offset = end;
    }
}
