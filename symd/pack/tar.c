#include "symd/pack/tar.h"

#include "symd/base/file.h"
#include "symd/base/library.h"

#include <archive.h>
#include <archive_entry.h>
#include <zstd.h>

#define FUNCTIONS(X)                     \
    X(archive_write_new)                 \
    X(archive_write_set_format_gnutar)   \
    X(archive_write_set_bytes_per_block) \
    X(archive_write_open)                \
    X(archive_write_header)              \
    X(archive_write_data)                \
    X(archive_write_close)               \
    X(archive_write_fail)                \
    X(archive_write_free)                \
    X(archive_entry_new)                 \
    X(archive_entry_copy_pathname)       \
    X(archive_entry_set_mode)            \
    X(archive_entry_set_mtime)           \
    X(archive_entry_set_size)            \
    X(archive_entry_free)

enum {
    THOROUGH_LEVEL = 6, /* beyond this, twice the time saves a few percent */
    HASTY_LEVEL = 1,
};

/* libarchive's own zstd filter writes no checksum, and a pack's reader relies on that. */
struct tar_stream {
    struct {
        FUNCTIONS(LIBRARY_FIELD)
    } call;
    struct archive *archive;
    struct archive_entry *entry;
    ZSTD_CCtx *compressor;
    struct symd_error error;
};

static bool compress(struct tar_writer *tar, const void *data, size_t size,
                     ZSTD_EndDirective directive)
{
    struct symd_error *error = &tar->stream->error;
    uint8_t buffer[64 << 10];
    ZSTD_inBuffer in = {data, size, 0};
    size_t pending;
    do {
        ZSTD_outBuffer out = {buffer, sizeof buffer, 0};
        pending = ZSTD_compressStream2(tar->stream->compressor, &out, &in, directive);
        if (ZSTD_isError(pending))
            return fail(error, SYMD_ERROR_MEMORY, "%s: cannot compress: %s", tar->name,
                        ZSTD_getErrorName(pending));
        if (!file_write_all(tar->descriptor, buffer, out.pos))
            return fail_errno(error, "write", tar->name);
        tar->written += out.pos;
    } while (in.pos < in.size || (directive == ZSTD_e_end && pending));
    return true;
}

static la_ssize_t take_blocks(struct archive *archive, void *tar, const void *data, size_t size)
{
    (void)archive;
    return compress(tar, data, size, ZSTD_e_continue) ? (la_ssize_t)size : -1;
}

static bool start(struct tar_writer *tar, struct symd_error *error)
{
    static const char *const names[] = {FUNCTIONS(LIBRARY_NAME) NULL};
    struct tar_stream *stream = tar->stream = calloc(1, sizeof *stream);
    if (!stream)
        return fail_memory(error);
    stream->compressor = ZSTD_createCCtx(); /* first, or libarchive would be blamed for its loss */
    if (!library_load(LIBRARY_ARCHIVE, names, &stream->call, error))
        return false;
    stream->archive = stream->call.archive_write_new();
    stream->entry = stream->call.archive_entry_new();
    if (!stream->archive || !stream->entry || !stream->compressor ||
        stream->call.archive_write_set_format_gnutar(stream->archive) ||
        stream->call.archive_write_set_bytes_per_block(stream->archive, 0) ||
        stream->call.archive_write_open(stream->archive, tar, NULL, take_blocks, NULL))
        return fail_memory(error);
    stream->call.archive_entry_set_mode(stream->entry, AE_IFREG | 0644);
    stream->call.archive_entry_set_mtime(stream->entry, tar->time, 0);
    ZSTD_CCtx_setParameter(stream->compressor, ZSTD_c_compressionLevel,
                           tar->is_hasty ? HASTY_LEVEL : THOROUGH_LEVEL);
    ZSTD_CCtx_setParameter(stream->compressor, ZSTD_c_checksumFlag, 1);
    /* A libzstd without threads refuses this, and works alone. */
    ZSTD_CCtx_setParameter(stream->compressor, ZSTD_c_nbWorkers, (int)tar->threads);
    return true;
}

/* If compress() did not fail, libarchive can only have lacked memory. */
static bool fail_stream(const struct tar_stream *stream, struct symd_error *error)
{
    return stream->error.status ? fail(error, stream->error.status, "%s", stream->error.message)
                                : fail_memory(error);
}

bool tar_add(struct tar_writer *tar, const char *name, struct bytes contents,
             struct symd_error *error)
{
    if (!tar->stream && !start(tar, error))
        return false;
    struct tar_stream *stream = tar->stream;
    stream->call.archive_entry_copy_pathname(stream->entry, name);
    stream->call.archive_entry_set_size(stream->entry, (la_int64_t)contents.size);
    bool ok = stream->call.archive_write_header(stream->archive, stream->entry) >= ARCHIVE_WARN;
    for (struct cursor rest = cursor_at(contents, 0, false); ok && cursor_left(&rest);) {
        la_ssize_t count =
            stream->call.archive_write_data(stream->archive, rest.at, cursor_left(&rest));
        ok = count > 0 && cursor_skip(&rest, (size_t)count);
    }
    return ok || fail_stream(stream, error);
}

bool tar_finish(struct tar_writer *tar, struct symd_error *error)
{
    struct tar_stream *stream = tar->stream;
    return (stream->call.archive_write_close(stream->archive) == ARCHIVE_OK &&
            compress(tar, "", 0, ZSTD_e_end)) ||
           fail_stream(stream, error);
}

void tar_free(struct tar_writer *tar)
{
    struct tar_stream *stream = tar->stream;
    if (stream && stream->call.archive_entry_free) {
        stream->call.archive_write_fail(stream->archive); /* or freeing it would write an end */
        stream->call.archive_write_free(stream->archive);
        stream->call.archive_entry_free(stream->entry);
    }
    if (stream)
        ZSTD_freeCCtx(stream->compressor);
    free(stream);
}
