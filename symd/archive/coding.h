/* HTTP's content codings: choosing one, compressing a stream with it, and undoing it. */
#ifndef SYMD_ARCHIVE_CODING_H
#define SYMD_ARCHIVE_CODING_H

#include "symd/base/cursor.h"
#include "symd/base/error.h"
#include "symd/base/text.h"

enum coding {
    CODING_NONE,
    CODING_GZIP,
    CODING_ZSTD,
    CODING_UNKNOWN
};

/* For the value of Content-Encoding, which may be NULL. */
enum coding coding_named(const char *header);
const char *coding_name(enum coding coding);

/* The quickest that an Accept-Encoding, which may be NULL, allows. */
enum coding coding_accepted(const char *header);

/* Fills an empty `out` from gzip or zstd. More than `limit` bytes is SYMD_ERROR_LIMIT. */
bool coding_undo(enum coding coding, const char *name, struct bytes coded, size_t limit,
                 struct text *out, struct symd_error *error);

struct compressor;

/* For gzip or zstd, at their quickest. NULL if out of memory. */
struct compressor *compressor_new(enum coding coding);
void compressor_free(struct compressor *compressor);

/*
 * Empties `text`, unless it is too little to be worth a step. Returns the compressed bytes, which
 * the caller empties in turn; a failure shows in them.
 */
struct text *compressor_take(struct compressor *compressor, struct text *text, bool is_last);

#endif
