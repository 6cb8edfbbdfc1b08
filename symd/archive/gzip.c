#include "symd/archive/gzip.h"

#include "symd/base/size.h"

#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    GZIP_FIRST_BYTE = 0x1f
};

struct gzip {
    z_stream stream;
    int status; /* of the last inflate() */
    uint8_t input[MEMBER_BLOCK_SIZE];
};

struct gzip *gzip_new(void)
{
    struct gzip *gzip = calloc(1, sizeof *gzip);
    if (gzip && inflateInit2(&gzip->stream, GZIP_WINDOW_BITS) == Z_OK)
        return gzip;
    free(gzip);
    return NULL;
}

void gzip_free(struct gzip *gzip)
{
    if (gzip)
        inflateEnd(&gzip->stream);
    free(gzip);
}

static ptrdiff_t give_up(struct symd_member *member, const char *cause)
{
    member_fail_damaged(member, cause);
    return -1;
}

ptrdiff_t gzip_fill(struct symd_member *member, void *buffer, size_t size)
{
    struct gzip *gzip = member->source;
    z_stream *stream = &gzip->stream;
    stream->next_out = buffer;
    stream->avail_out = (uInt)min_u64(size, INT32_MAX);
    /* What came before a fault is handed over first; the next call reports the fault. */
    while (stream->next_out == buffer) {
        if (gzip->status != Z_OK && gzip->status != Z_STREAM_END) {
            const char *cause = stream->msg ? stream->msg : zError(gzip->status);
            member->checksum_failed = strstr(cause, "data check") != NULL;
            return give_up(member, cause);
        }
        if (stream->avail_in == 0) {
            ptrdiff_t count =
                symd_member_read(member->parent, gzip->input, sizeof gzip->input, NULL);
            if (count == 0 && gzip->status == Z_STREAM_END)
                return 0;
            if (count <= 0)
                return give_up(member, "it ends too early");
            stream->next_in = gzip->input;
            stream->avail_in = (uInt)count;
        }
        if (gzip->status == Z_STREAM_END) {
            /* Another stream may follow (RFC 1952, 2.2); anything else is padding. */
            if (*stream->next_in != GZIP_FIRST_BYTE)
                return 0;
            inflateReset(stream);
        }
        gzip->status = inflate(stream, Z_NO_FLUSH);
    }
    return stream->next_out - (uint8_t *)buffer;
}

static ptrdiff_t fill_from_cursor(struct symd_member *member, void *buffer, size_t size)
{
    size = min_u64(size, cursor_left(member->source));
    cursor_copy(member->source, buffer, size);
    return (ptrdiff_t)size;
}

bool gzip_inflate_all(const char *name, struct bytes compressed, size_t limit, struct text *out,
                      struct symd_error *error)
{
    struct cursor cursor = cursor_at(compressed, 0, false);
    uint64_t total = 0;
    struct symd_member input = {.name = name,
                                .fill = fill_from_cursor,
                                .source = &cursor,
                                .total = &total,
                                .limit = UINT64_MAX};
    struct symd_member content = {.source = gzip_new(), .parent = &input};
    ptrdiff_t count = 1;
    for (char *room; content.source && count > 0 && out->length <= limit &&
                     (room = text_reserve(out, MEMBER_BLOCK_SIZE));)
        if ((count = gzip_fill(&content, room, MEMBER_BLOCK_SIZE)) > 0)
            out->length += (size_t)count;
    gzip_free(content.source);
    if (count < 0)
        *error = content.error;
    else if (out->length > limit)
        return fail(error, SYMD_ERROR_LIMIT, "%s: unpacks to more than the limit of %s", name,
                    size_format(limit).text);
    return count <= 0 ? count == 0 : fail_memory(error);
}
