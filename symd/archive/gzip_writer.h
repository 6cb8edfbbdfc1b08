/* Writing one gzip stream to a sink, which the caller owns. A lack of memory shows in the sink. */
#ifndef SYMD_ARCHIVE_GZIP_WRITER_H
#define SYMD_ARCHIVE_GZIP_WRITER_H

#include "symd/base/sink.h"

struct gzip_writer;

/* NULL if out of memory. */
struct gzip_writer *gzip_writer_new(struct sink *sink);
void gzip_writer_free(struct gzip_writer *writer);

/* Compresses and empties `text` if enough has gathered in it. */
void gzip_writer_pump(struct gzip_writer *writer, struct text *text);

/* Compresses and empties `text`, and ends the stream. The sink is left for the caller to flush. */
void gzip_writer_finish(struct gzip_writer *writer, struct text *text);

#endif
