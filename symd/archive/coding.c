#include "symd/archive/coding.h"

#include "symd/archive/gzip.h"
#include "symd/archive/gzip_writer.h"
#include "symd/base/scan.h"
#include "symd/base/size.h"

#include <strings.h>
#include <zstd.h>
#include <zstd_errors.h>

struct compressor {
    struct sink sink;
    struct gzip_writer *gzip; /* one of the two */
    ZSTD_CCtx *zstd;
};

const char *coding_name(enum coding coding)
{
    return coding == CODING_ZSTD ? "zstd" : coding == CODING_GZIP ? "gzip" : "identity";
}

static enum coding scan_coding(struct cursor *text)
{
    scan_blanks(text);
    struct bytes word = scan_until(text, ",; \t");
    scan_blanks(text);
    enum coding coding = CODING_NONE;
    while (word.size && coding < CODING_UNKNOWN &&
           (word.size != strlen(coding_name(coding)) ||
            strncasecmp((const char *)word.data, coding_name(coding), word.size) != 0))
        coding++;
    return coding;
}

enum coding coding_named(const char *header)
{
    struct cursor text = scan_string(header ? header : "");
    enum coding coding = scan_coding(&text);
    return cursor_left(&text) ? CODING_UNKNOWN : coding;
}

enum coding coding_accepted(const char *header)
{
    enum coding best = CODING_NONE;
    struct cursor text = scan_string(header ? header : "");
    do {
        enum coding coding = scan_coding(&text);
        /* A weight, as in ";q=0.5", refuses a coding unless it has a digit other than 0. */
        struct cursor weight = cursor_at(scan_until(&text, ","), 0, false);
        bool is_allowed = !cursor_left(&weight);
        scan_until(&weight, "123456789");
        if ((is_allowed || cursor_left(&weight)) && coding != CODING_UNKNOWN && coding > best)
            best = coding;
    } while (scan_char(&text, ','));
    return best;
}

bool coding_undo(enum coding coding, const char *name, struct bytes coded, size_t limit,
                 struct text *out, struct symd_error *error)
{
    if (coding == CODING_GZIP)
        return gzip_inflate_all(name, coded, limit, out, error);
    if (!text_reserve(out, limit))
        return fail_memory(error);
    size_t size = ZSTD_decompress(out->data, limit, coded.data, coded.size);
    if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall)
        return fail(error, SYMD_ERROR_LIMIT, "%s: unpacks to more than the limit of %s", name,
                    size_format(limit).text);
    if (ZSTD_isError(size))
        return fail(error, SYMD_ERROR_DAMAGED, "%s: is not sound zstd (%s)", name,
                    ZSTD_getErrorName(size));
    out->length = size;
    return true;
}

struct compressor *compressor_new(enum coding coding)
{
    struct compressor *compressor = calloc(1, sizeof *compressor);
    if (!compressor)
        return NULL;
    compressor->sink.descriptor = -1;
    if (coding == CODING_GZIP)
        compressor->gzip = gzip_writer_new(&compressor->sink, 1);
    else if ((compressor->zstd = ZSTD_createCCtx()))
        ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_compressionLevel, 1);
    if (compressor->gzip || compressor->zstd)
        return compressor;
    free(compressor);
    return NULL;
}

void compressor_free(struct compressor *compressor)
{
    if (!compressor)
        return;
    gzip_writer_free(compressor->gzip);
    ZSTD_freeCCtx(compressor->zstd);
    text_free(&compressor->sink.text);
    free(compressor);
}

struct text *compressor_take(struct compressor *compressor, struct text *text, bool is_last)
{
    const size_t step = 128 << 10;
    struct text *out = &compressor->sink.text;
    out->failed |= text->failed;
    if (compressor->gzip) {
        (is_last ? gzip_writer_finish : gzip_writer_pump)(compressor->gzip, text);
        return out;
    }
    ZSTD_inBuffer in = {text->data, text->length, 0};
    for (size_t pending = 1; in.pos < in.size || (is_last && pending);) {
        ZSTD_outBuffer room = {text_reserve(out, step), step, 0};
        if (out->failed)
            break;
        pending = ZSTD_compressStream2(compressor->zstd, &room, &in,
                                       is_last ? ZSTD_e_end : ZSTD_e_continue);
        out->failed = ZSTD_isError(pending);
        out->length += room.pos;
    }
    text->length = 0;
    return out;
}
