#include "symd/pack/tar.h"

#include "symd/base/file.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    BLOCK_SIZE = 512,
    COMPRESSION_LEVEL = 6, /* beyond this, twice the time saves a few percent */
};

/* POSIX's ustar header. Numbers are octal text. */
struct tar_header {
    char name[100];
    char mode[8];
    char user[8];
    char group[8];
    char size[12];
    char time[12];
    char checksum[8];
    char type;
    char link[100];
    char magic[6];
    char version[2];
    char unused[247];
};

static const uint8_t zeros[2 * BLOCK_SIZE];

static bool start_compressor(struct tar_writer *tar)
{
    if (!(tar->compressor = ZSTD_createCCtx()))
        return false;
    ZSTD_CCtx_setParameter(tar->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(tar->compressor, ZSTD_c_checksumFlag, 1);
    /* A libzstd without threads refuses this, and works alone. */
    ZSTD_CCtx_setParameter(tar->compressor, ZSTD_c_nbWorkers, (int)tar->threads);
    return true;
}

static bool put(struct tar_writer *tar, const void *data, size_t size, ZSTD_EndDirective directive,
                struct symd_error *error)
{
    if (!tar->compressor && !start_compressor(tar))
        return fail_memory(error);
    uint8_t buffer[64 << 10];
    ZSTD_inBuffer in = {data, size, 0};
    size_t pending;
    do {
        ZSTD_outBuffer out = {buffer, sizeof buffer, 0};
        pending = ZSTD_compressStream2(tar->compressor, &out, &in, directive);
        if (ZSTD_isError(pending))
            return fail(error, SYMD_ERROR_MEMORY, "%s: cannot compress: %s", tar->name,
                        ZSTD_getErrorName(pending));
        if (!file_write_all(tar->descriptor, buffer, out.pos))
            return fail_errno(error, "write", tar->name);
        tar->written += out.pos;
    } while (in.pos < in.size || (directive == ZSTD_e_end && pending));
    return true;
}

/* Eleven octal digits end at 8 GiB. Every tar of this century also reads a marked binary number. */
static void set_size(struct tar_header *header, uint64_t size)
{
    if (size < UINT64_C(1) << 33) {
        snprintf(header->size, sizeof header->size, "%011" PRIo64, size);
        return;
    }
    header->size[0] = (char)0x80;
    for (size_t i = sizeof header->size; size; size >>= 8)
        header->size[--i] = (char)size;
}

static bool put_entry(struct tar_writer *tar, char type, const char *name, struct bytes contents,
                      struct symd_error *error)
{
    struct tar_header header = {
        .mode = "0000644",
        .user = "0000000",
        .group = "0000000",
        .type = type,
        .magic = "ustar",
        .version = {'0', '0'},
    };
    _Static_assert(sizeof header == BLOCK_SIZE, "a header is one block");
    memcpy(header.name, name, strnlen(name, sizeof header.name));
    snprintf(header.time, sizeof header.time, "%011" PRIo32, tar->time);
    set_size(&header, contents.size);
    memset(header.checksum, ' ', sizeof header.checksum);
    uint16_t sum = 0; /* most of the block is zero */
    for (size_t i = 0; i < sizeof header; i++)
        sum += ((const uint8_t *)&header)[i];
    snprintf(header.checksum, sizeof header.checksum - 1, "%06o", sum);
    return put(tar, &header, sizeof header, ZSTD_e_continue, error) &&
           put(tar, contents.data, contents.size, ZSTD_e_continue, error) &&
           put(tar, zeros, -contents.size % BLOCK_SIZE, ZSTD_e_continue, error);
}

bool tar_add(struct tar_writer *tar, const char *name, struct bytes contents,
             struct symd_error *error)
{
    /* Rust's .dwo files have names that need GNU's extension: an entry that holds the next name. */
    struct bytes whole_name = {(const uint8_t *)name, strlen(name) + 1};
    bool is_long = whole_name.size > sizeof(((struct tar_header *)0)->name);
    return (!is_long || put_entry(tar, 'L', "././@LongLink", whole_name, error)) &&
           put_entry(tar, '0', name, contents, error);
}

bool tar_finish(struct tar_writer *tar, struct symd_error *error)
{
    return put(tar, zeros, sizeof zeros, ZSTD_e_end, error);
}

void tar_free(struct tar_writer *tar)
{
    ZSTD_freeCCtx(tar->compressor);
}
