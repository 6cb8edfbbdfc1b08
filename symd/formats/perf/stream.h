/*
 * The records of one file or pipe, in the order in which they were written, with those that
 * `perf record -z` compressed put back in their place. It holds two small buffers, however long the
 * input is, and borrows what it reads from.
 */
#ifndef FORMATS_PERF_STREAM_H
#define FORMATS_PERF_STREAM_H

#include "symd/formats/perf/format.h"

#include <symd/cache.h>
#include <zstd.h>

enum stream_state {
    STREAM_READING,
    STREAM_ENDED,
    STREAM_TRUNCATED,
    STREAM_DAMAGED,
    STREAM_FAILED, /* see `error` */
};

struct window {
    uint8_t *data;
    size_t start; /* of what is not yet consumed */
    size_t end;
    size_t excess; /* the body of the last record, if that is too long for a window */
};

/* Set the first six members, and zero the rest. Once it is read, it must stay where it is. */
struct record_stream {
    int descriptor;             /* of a seekable file */
    struct symd_member *member; /* read instead, unless it is NULL */
    bool big_endian;
    uint64_t position; /* of the next byte to read */
    uint64_t limit;    /* where the records end, or UNTIL_THE_END */
    uint64_t payload;  /* bytes to skip before the next record */

    enum stream_state state;
    int error;
    struct window outer;
    struct window inner; /* decompressed */
    ZSTD_DStream *decompressor;
    ZSTD_inBuffer compressed; /* within `outer` */
    bool has_more_output;
    struct window *latest; /* that had the latest record */
};

/*
 * False when there are no more; `state` tells why. The record is valid until the next call, and the
 * caller may change its body.
 */
bool record_stream_next(struct record_stream *stream, struct record *record);

/* The latest record, which is a sample, with up to `most` more that are at hand: as in the file. */
struct bytes record_stream_take_samples(struct record_stream *stream, const struct record *latest,
                                        size_t most);

/* In a file that is not compressed: goes on from another record's start. */
void record_stream_seek(struct record_stream *stream, uint64_t offset);

/* The offset in the file up to which records have been consumed. */
static inline uint64_t record_stream_offset(const struct record_stream *stream)
{
    return stream->position - (stream->outer.end - stream->outer.start);
}

void record_stream_free(struct record_stream *stream);

#endif
