#include "symd/resolve/backlog.h"

#include "symd/base/scratch.h"

#include <unistd.h>

enum {
    BLOCK_SIZE = 15 << 17, /* with one more entry, it fits in a huge page */
    QUICK_LEVEL = -1,
};

struct block_header {
    size_t size;
    size_t packed_size;
};

static bool open_file(struct backlog *backlog)
{
    int descriptor = scratch_file_open(&backlog->error);
    if (descriptor < 0)
        return false;
    backlog->file = fdopen(descriptor, "w+");
    if (!backlog->file)
        close(descriptor);
    backlog->compressor = ZSTD_createCCtx();
    return (backlog->file && backlog->compressor) || fail_memory(&backlog->error);
}

static bool write_block(struct backlog *backlog)
{
    struct block_header header = {backlog->block.length, ZSTD_compressBound(backlog->block.length)};
    char *packed = text_reserve(&backlog->packed, header.packed_size);
    if (!packed || backlog->block.failed)
        return fail_memory(&backlog->error);
    header.packed_size = ZSTD_compressCCtx(backlog->compressor, packed, header.packed_size,
                                           backlog->block.data, header.size, QUICK_LEVEL);
    if (ZSTD_isError(header.packed_size))
        return fail_memory(&backlog->error);
    return (fwrite(&header, sizeof header, 1, backlog->file) &&
            fwrite(packed, header.packed_size, 1, backlog->file) && fflush(backlog->file) == 0) ||
           scratch_file_fail(&backlog->error);
}

void backlog_end_entry(struct backlog *backlog)
{
    if (backlog->block.length < BLOCK_SIZE)
        return;
    if (!backlog->error.status && (backlog->file || open_file(backlog)))
        write_block(backlog);
    backlog->block.length = 0;
}

static struct cursor entries_in(const char *data, size_t size)
{
    return cursor_at((struct bytes){(const uint8_t *)data, size}, 0, HOST_IS_BIG_ENDIAN);
}

bool backlog_replay(struct backlog *backlog, void (*take)(void *context, struct cursor entries),
                    void *context, struct symd_error *error)
{
    if (backlog->error.status) {
        *error = backlog->error;
        return false;
    }
    if (backlog->file && fseek(backlog->file, 0, SEEK_SET) != 0)
        return scratch_file_fail(error);
    AUTO_TEXT struct text unpacked = {0};
    struct block_header header;
    while (backlog->file && fread(&header, sizeof header, 1, backlog->file)) {
        char *room = text_reserve(&unpacked, header.size);
        if (!fread(backlog->packed.data, header.packed_size, 1, backlog->file))
            return scratch_file_fail(error);
        if (!room || ZSTD_decompress(room, header.size, backlog->packed.data, header.packed_size) !=
                         header.size)
            return fail_memory(error);
        take(context, entries_in(room, header.size));
    }
    if (backlog->file && ferror(backlog->file))
        return scratch_file_fail(error);
    if (backlog->block.failed)
        return fail_memory(error);
    take(context, entries_in(backlog->block.data, backlog->block.length));
    return true;
}

void backlog_free(struct backlog *backlog)
{
    text_free(&backlog->block);
    text_free(&backlog->packed);
    if (backlog->compressor) /* or a command would load the library just for this */
        ZSTD_freeCCtx(backlog->compressor);
    if (backlog->file)
        fclose(backlog->file);
}
