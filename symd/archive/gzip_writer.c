#include "symd/archive/gzip_writer.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    STEP = 256 << 10
};

struct gzip_writer {
    z_stream stream;
    struct sink *sink;
};

struct gzip_writer *gzip_writer_new(struct sink *sink)
{
    const int gzip_window = MAX_WBITS + 16, memory_level = 8;
    struct gzip_writer *writer = calloc(1, sizeof *writer);
    if (writer && deflateInit2(&writer->stream, Z_BEST_SPEED, Z_DEFLATED, gzip_window, memory_level,
                               Z_DEFAULT_STRATEGY) == Z_OK) {
        writer->sink = sink;
        return writer;
    }
    free(writer);
    return NULL;
}

void gzip_writer_free(struct gzip_writer *writer)
{
    if (writer)
        deflateEnd(&writer->stream);
    free(writer);
}

static void compress_text(struct gzip_writer *writer, struct text *text, int flush)
{
    z_stream *stream = &writer->stream;
    struct text *out = &writer->sink->text;
    out->failed |= text->failed || text->length > UINT32_MAX;
    stream->next_in = (const Bytef *)text->data;
    stream->avail_in = (uInt)text->length;
    text->length = 0;
    do {
        if (!(stream->next_out = (Bytef *)text_reserve(out, STEP)))
            return;
        stream->avail_out = STEP;
        deflate(stream, flush);
        out->length += STEP - stream->avail_out;
    } while ((writer->sink->descriptor < 0 || sink_pump(writer->sink)) && stream->avail_out == 0);
}

void gzip_writer_pump(struct gzip_writer *writer, struct text *text)
{
    if (text->length >= STEP)
        compress_text(writer, text, Z_NO_FLUSH);
}

void gzip_writer_finish(struct gzip_writer *writer, struct text *text)
{
    compress_text(writer, text, Z_FINISH);
}
