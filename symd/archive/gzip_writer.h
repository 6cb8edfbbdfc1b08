/*
 * Writing one gzip stream to a sink, which the caller owns. Given more than one thread, it
 * compresses while the caller goes on. A lack of memory shows in the sink.
 */
#ifndef SYMD_ARCHIVE_GZIP_WRITER_H
#define SYMD_ARCHIVE_GZIP_WRITER_H

#include "symd/base/sink.h"

enum {
    GZIP_PIECE = 128 << 10
};

struct gzip_writer;

/* NULL if out of memory. */
struct gzip_writer *gzip_writer_new(struct sink *sink, unsigned threads);
void gzip_writer_free(struct gzip_writer *writer);

/* Takes what is in `text`, and leaves it empty. */
void gzip_writer_take(struct gzip_writer *writer, struct text *text);

/* The same, if enough has gathered in it. */
static inline void gzip_writer_pump(struct gzip_writer *writer, struct text *text)
{
    if (text->length >= GZIP_PIECE)
        gzip_writer_take(writer, text);
}

/* Compresses and empties `text`, and ends the stream. The sink is left for the caller to flush. */
void gzip_writer_finish(struct gzip_writer *writer, struct text *text);

#endif
