#include "symd/elf/section.h"

#include "symd/elf/relocate.h"

#include <base/memory.h>
#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

enum {
    COMPRESSION_ZLIB = 1,
    COMPRESSION_ZSTD = 2
};

/* No stream expands by more than these factors, which exposes most damaged sizes. */
enum {
    ZLIB_BEST_RATIO = 1032,
    ZSTD_BEST_RATIO = 1 << 15
};

enum {
    LARGEST_MINI_DEBUG_INFO = 1 << 30
};

const char elf_out_of_memory[] = "does not fit in memory";
static const char corrupt[] = "has damaged compressed data";

bool elf_section_is_compressed(const struct elf_section *section)
{
    return (section->header.sh_flags & SHF_COMPRESSED) || starts_with(section->name, ".zdebug");
}

/* Leaves the cursor at the compressed stream. */
static uint32_t read_compression_header(const struct elf_file *file,
                                        const struct elf_section *section, struct cursor *cursor,
                                        uint64_t *size)
{
    if (!(section->header.sh_flags & SHF_COMPRESSED)) {
        cursor->big_endian = true; /* GNU's older header: "ZLIB" and the size */
        cursor_skip(cursor, 4);
        *size = cursor_u64(cursor);
        return COMPRESSION_ZLIB;
    }
    uint32_t method = cursor_u32(cursor);
    cursor_skip(cursor, file->address_size - 4U); /* reserved */
    *size = cursor_uint(cursor, file->address_size);
    cursor_skip(cursor, file->address_size); /* alignment */
    return method;
}

static const char *inflate_zlib(struct bytes stream, void *out, size_t size)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return elf_out_of_memory;
    enum libdeflate_result result =
        libdeflate_zlib_decompress(inflater, stream.data, stream.size, out, size, NULL);
    libdeflate_free_decompressor(inflater);
    return result == LIBDEFLATE_SUCCESS ? NULL : corrupt;
}

static const char *inflate_section(const struct elf_file *file, struct elf_section *section)
{
    struct cursor cursor = elf_file_cursor(file, section->contents);
    uint64_t size;
    uint32_t method = read_compression_header(file, section, &cursor, &size);
    struct bytes stream = cursor_bytes(&cursor, cursor_left(&cursor));
    if (method != COMPRESSION_ZLIB && method != COMPRESSION_ZSTD)
        return "is compressed by a method other than zlib and zstd";
    if (size / (method == COMPRESSION_ZLIB ? ZLIB_BEST_RATIO : ZSTD_BEST_RATIO) > stream.size)
        return corrupt;
    if (size > ELF_LARGEST_INFLATED_SECTION || size >= SIZE_MAX)
        return "inflates to more than the limit of 16 GiB";
    section->owned = allocate_large((size_t)size + 1);
    if (!section->owned)
        return elf_out_of_memory;
    section->contents = (struct bytes){section->owned, (size_t)size};
    if (method == COMPRESSION_ZLIB)
        return inflate_zlib(stream, section->owned, (size_t)size);
    return ZSTD_decompress(section->owned, (size_t)size, stream.data, stream.size) == size
               ? NULL
               : corrupt;
}

static const char *relocate_section(struct elf_file *file, struct elf_section *section)
{
    if (!section->owned) {
        section->owned = malloc(section->contents.size + 1);
        if (!section->owned)
            return elf_out_of_memory;
        section->contents.data =
            memcpy(section->owned, section->contents.data, section->contents.size);
    }
    return elf_relocate(file, section, section->owned, section->contents.size);
}

const char *elf_section_load(struct elf_file *file, struct elf_section *section,
                             struct bytes *contents)
{
    *contents = (struct bytes){0};
    if (!section)
        return NULL;
    if (once_begin(&section->loaded)) {
        section->contents = elf_file_stored_bytes(file, section);
        if (elf_section_is_compressed(section))
            section->problem = inflate_section(file, section);
        if (!section->problem && section->contents.size && elf_needs_relocation(file, section))
            section->problem = relocate_section(file, section);
        once_end(&section->loaded);
    }
    if (!section->problem)
        *contents = section->contents;
    return section->problem;
}

struct elf_file *elf_open_mini_debug_info(struct elf_file *file, struct symd_error *error)
{
    struct bytes packed = elf_file_stored_bytes(file, elf_file_section(file, ".gnu_debugdata"));
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret result = lzma_stream_decoder(&stream, LARGEST_MINI_DEBUG_INFO, 0);
    stream.next_in = packed.data;
    stream.avail_in = packed.size;
    VECTOR(uint8_t) image = {0};
    while (result == LZMA_OK && image.count < LARGEST_MINI_DEBUG_INFO &&
           vector_reserve(&image, 1 << 16)) {
        stream.next_out = image.items + image.count;
        stream.avail_out = image.capacity - image.count;
        result = lzma_code(&stream, LZMA_FINISH);
        image.count = (size_t)stream.total_out;
    }
    lzma_end(&stream);
    if (result == LZMA_STREAM_END)
        return elf_file_adopt(file->path, image.items, image.count, error);
    vector_free(&image);
    error_set(error, SYMD_ERROR_DAMAGED,
              "%s: .gnu_debugdata is damaged or over 1 GiB, so its symbols are left out",
              file->path);
    return NULL;
}
