/*
 * Inflating a large zlib stream on several threads, and keeping all of it or only what is needed.
 *
 * Each byte of deflated data may be a copy of one in the 32 KiB before it, so in theory a stream
 * can only be read from its start. But in .debug_info, chains of copies die out. A piece that is
 * inflated as if zeros came before it starts out wrong, and is right after about a megabyte.
 *
 * So all threads make such drafts. Then, in order, each piece is inflated again after the true
 * bytes, but only until the inflater is in the very state that it was in for the draft: from there
 * on the two cannot differ. Nothing rests on luck but the speed.
 *
 * The stream's checksum is always tested before any of it is used, even if nothing is kept.
 */
#ifndef ELF_INFLATE_H
#define ELF_INFLATE_H

#include "symd/base/cursor.h"
#include "symd/base/parallel.h"

struct inflation_plan {
    struct bytes stream;
    size_t size; /* that the stream must have exactly */
    size_t piece_count;
    size_t chunk_size; /* the least that is mended, or inflated on demand */
    unsigned threads;
    struct side_job side_job; /* it is not run if the stream is refused at once */
    size_t side_job_size;     /* it takes as long as so many bytes of the stream */
};

/* With 1 piece for a small stream, or for one thread. */
struct inflation_plan inflation_plan_for(struct bytes stream, size_t size, unsigned threads);

/*
 * `out` has a byte to spare. False if the stream is damaged, but also if it was cut at a wrong
 * place, ISA-L is missing or memory is short. The caller then inflates it whole, which tells these
 * apart.
 */
bool inflate_in_pieces(struct inflation_plan plan, uint8_t *out);

/* The same, but it keeps nothing yet, and gives NULL for false. It borrows the stream. */
struct inflation *inflation_open(struct inflation_plan plan);
void inflation_close(struct inflation *inflation);

/* Zeros, except for what has been needed. Another follows them. */
struct bytes inflation_bytes(const struct inflation *inflation);

/*
 * Puts so much of the stream in its place, or what there is of that. Any thread may ask. Should the
 * stream have changed meanwhile, that part comes as zeros.
 */
void inflation_need(struct inflation *inflation, uint64_t offset, uint64_t size);

/* The same up to the next NUL. */
void inflation_need_string(struct inflation *inflation, uint64_t offset);

#endif
