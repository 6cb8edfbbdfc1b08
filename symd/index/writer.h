/* Making the bytes of an index file. */
#ifndef INDEX_WRITER_H
#define INDEX_WRITER_H

#include "symd/decoder/decoder.h"

/* Gives memory that the caller frees. `name` is for messages. */
bool index_write(struct decoder *decoder, const struct build_id *id, const char *name, void **image,
                 size_t *size, struct symd_error *error);

#endif
