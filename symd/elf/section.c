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

enum {
    LARGE_STREAM = 8 << 20 /* inflated */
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

bool elf_section_is_large_stream(const struct elf_file *file, const struct elf_section *section)
{
    if (!section || !elf_section_is_compressed(section) || elf_needs_relocation(file, section))
        return false;
    struct cursor cursor = elf_file_cursor(file, elf_file_stored_bytes(file, section));
    uint64_t size;
    return read_compression_header(file, section, &cursor, &size) == COMPRESSION_ZLIB &&
           size >= LARGE_STREAM;
}

bool elf_section_is_shared_out(const struct elf_file *file, const struct elf_section *section,
                               unsigned threads)
{
    return elf_section_is_large_stream(file, section) &&
           inflation_plan_for(elf_file_stored_bytes(file, section), 0, threads).piece_count > 1;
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

static const char *inflate_section(const struct elf_file *file, struct elf_section *section,
                                   struct section_wishes wishes)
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
    bool is_large_stream = elf_section_is_large_stream(file, section);
    struct inflation_plan plan = inflation_plan_for(stream, (size_t)size, wishes.threads);
    plan.side_job = wishes.side_job;
    plan.side_job_size = wishes.side_job_size;
    if (wishes.is_sparing) /* the reader waits for each chunk that it needs */
        plan.chunk_size /= 2;
    if (is_large_stream && wishes.is_sparing && (section->inflation = inflation_open(plan))) {
        section->contents = inflation_bytes(section->inflation);
        return NULL;
    }
    section->owned = allocate_large((size_t)size + 1);
    if (!section->owned)
        return elf_out_of_memory;
    section->contents = (struct bytes){section->owned, (size_t)size};
    if (is_large_stream && plan.piece_count > 1 && inflate_in_pieces(plan, section->owned))
        return NULL;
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

static void load_once(struct elf_file *file, struct elf_section *section,
                      struct section_wishes wishes)
{
    if (!once_begin(&section->loaded))
        return;
    struct bytes stored = section->contents = elf_file_stored_bytes(file, section);
    if (elf_section_is_compressed(section)) {
        section->problem = inflate_section(file, section, wishes);
        elf_file_release_pages(file, stored);
    }
    if (!section->problem && section->contents.size && elf_needs_relocation(file, section))
        section->problem = relocate_section(file, section);
    once_end(&section->loaded);
}

const char *elf_section_load_as(struct elf_file *file, struct elf_section *section,
                                struct section_wishes wishes, struct bytes *contents)
{
    *contents = (struct bytes){0};
    if (!section)
        return NULL;
    load_once(file, section, wishes);
    if (section->inflation && !wishes.is_sparing)
        inflation_need(section->inflation, 0, section->contents.size);
    if (!section->problem)
        *contents = section->contents;
    return section->problem;
}

const char *elf_section_load(struct elf_file *file, struct elf_section *section,
                             struct bytes *contents)
{
    return elf_section_load_as(file, section, (struct section_wishes){.threads = 1}, contents);
}
