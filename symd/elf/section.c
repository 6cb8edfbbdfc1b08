#include "symd/elf/section.h"

#include "symd/base/memory.h"
#include "symd/elf/inflate.h"
#include "symd/elf/relocate.h"

#include <libdeflate.h>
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

static const char *inflate_zlib(struct bytes stream, void *out, size_t size, unsigned threads)
{
    size_t pieces = inflation_piece_count(stream.size, threads);
    if (pieces > 1 && inflate_in_pieces((struct inflation){stream, out, size}, pieces, threads))
        return NULL;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return elf_out_of_memory;
    enum libdeflate_result result =
        libdeflate_zlib_decompress(inflater, stream.data, stream.size, out, size, NULL);
    libdeflate_free_decompressor(inflater);
    return result == LIBDEFLATE_SUCCESS ? NULL : corrupt;
}

static const char *inflate_section(const struct elf_file *file, struct elf_section *section,
                                   unsigned threads)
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
        return inflate_zlib(stream, section->owned, (size_t)size, threads);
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

static void load_once(struct elf_file *file, struct elf_section *section, unsigned threads)
{
    if (!once_begin(&section->loaded))
        return;
    struct bytes stored = section->contents = elf_file_stored_bytes(file, section);
    if (elf_section_is_compressed(section)) {
        section->problem = inflate_section(file, section, threads);
        elf_file_release_pages(file, stored);
    }
    if (!section->problem && section->contents.size && elf_needs_relocation(file, section))
        section->problem = relocate_section(file, section);
    once_end(&section->loaded);
}

void elf_section_load_early(struct elf_file *file, struct elf_section *section, unsigned threads)
{
    if (!section || !elf_section_is_compressed(section))
        return;
    struct cursor cursor = elf_file_cursor(file, elf_file_stored_bytes(file, section));
    if (read_compression_header(file, section, &cursor, &(uint64_t){0}) == COMPRESSION_ZLIB &&
        inflation_piece_count(cursor_left(&cursor), threads) > 1)
        load_once(file, section, threads);
}

const char *elf_section_load(struct elf_file *file, struct elf_section *section,
                             struct bytes *contents)
{
    *contents = (struct bytes){0};
    if (!section)
        return NULL;
    load_once(file, section, 1);
    if (!section->problem)
        *contents = section->contents;
    return section->problem;
}
