/*
 * Each piece of text is compressed by itself, into deflate blocks that end on a byte boundary. So
 * several threads can make one stream, and it is the same on any number of them.
 */
#include "symd/archive/gzip_writer.h"

#include "symd/base/assistant.h"

#include <endian.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    MOST_DESKS = 4, /* one caller makes text no faster than these compress it */
    MEMORY_LEVEL = 8,
};

struct desk {
    struct assistant assistant; /* while it is busy, the rest is its own */
    z_stream stream;
    struct text piece, blocks;
    uLong checksum;
    bool is_last;
};

struct gzip_writer {
    struct sink *sink;
    struct desk desks[MOST_DESKS];
    size_t desk_count;
    size_t piece_count; /* they go to the desks in turn */
    uLong checksum;     /* this and the size are of those that have reached the sink */
    uint32_t size;
};

struct gzip_writer *gzip_writer_new(struct sink *sink, unsigned threads)
{
    /* Deflate; no flags or time; the fastest method; Unix. */
    static const uint8_t header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 4, 3};
    struct gzip_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return NULL;
    writer->sink = sink;
    writer->desk_count = max_u64(1, min_u64(threads, MOST_DESKS));
    text_append(&sink->text, header, sizeof header);
    return writer;
}

void gzip_writer_free(struct gzip_writer *writer)
{
    for (size_t i = 0; writer && i < writer->desk_count; i++) {
        struct desk *desk = &writer->desks[i];
        assistant_dismiss(&desk->assistant);
        deflateEnd(&desk->stream);
        text_free(&desk->piece);
        text_free(&desk->blocks);
    }
    free(writer);
}

static bool start_stream(z_stream *stream)
{
    return (stream->state ? deflateReset(stream)
                          : deflateInit2(stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
                                         Z_DEFAULT_STRATEGY)) == Z_OK;
}

static void compress_piece(void *context)
{
    struct desk *desk = context;
    z_stream *stream = &desk->stream;
    struct text *out = &desk->blocks;
    out->failed |= desk->piece.length > UINT32_MAX || !start_stream(stream);
    stream->next_in = (const Bytef *)desk->piece.data;
    stream->avail_in = (uInt)desk->piece.length;
    desk->checksum = crc32(0, stream->next_in, stream->avail_in);
    do {
        if (out->failed || !(stream->next_out = (Bytef *)text_reserve(out, GZIP_PIECE)))
            return;
        stream->avail_out = GZIP_PIECE;
        deflate(stream, desk->is_last ? Z_FINISH : Z_SYNC_FLUSH);
        out->length += GZIP_PIECE - stream->avail_out;
    } while (stream->avail_out == 0);
}

/* Passes on what the desk has made, if anything. */
static void clear_desk(struct gzip_writer *writer, struct desk *desk)
{
    assistant_wait(&desk->assistant);
    struct sink *sink = writer->sink;
    sink->text.failed |= desk->blocks.failed;
    if (!desk->blocks.length)
        return;
    text_append(&sink->text, desk->blocks.data, desk->blocks.length);
    writer->checksum = crc32_combine(writer->checksum, desk->checksum, (z_off_t)desk->piece.length);
    writer->size += (uint32_t)desk->piece.length;
    desk->piece.length = desk->blocks.length = 0;
    if (sink->descriptor >= 0)
        sink_pump(sink);
}

static void add_piece(struct gzip_writer *writer, struct text *text, bool is_last)
{
    struct desk *desk = &writer->desks[writer->piece_count++ % writer->desk_count];
    clear_desk(writer, desk);
    writer->sink->text.failed |= text->failed;
    if (writer->sink->text.failed || writer->sink->error) {
        text->length = 0;
        return;
    }
    struct text emptied = desk->piece;
    desk->piece = *text;
    *text = emptied;
    desk->is_last = is_last;
    if (writer->desk_count > 1 && !is_last)
        assistant_give(&desk->assistant, compress_piece, desk);
    else
        compress_piece(desk);
    if (writer->desk_count == 1)
        clear_desk(writer, desk);
}

void gzip_writer_take(struct gzip_writer *writer, struct text *text)
{
    add_piece(writer, text, false);
}

void gzip_writer_finish(struct gzip_writer *writer, struct text *text)
{
    add_piece(writer, text, true);
    for (size_t i = 0; i < writer->desk_count; i++)
        clear_desk(writer, &writer->desks[(writer->piece_count + i) % writer->desk_count]);
    const uint32_t trailer[] = {htole32((uint32_t)writer->checksum), htole32(writer->size)};
    text_append(&writer->sink->text, trailer, sizeof trailer);
}
