#include "symd/elf/mini_debug_info.h"

#include "symd/base/memory.h"
#include "symd/elf/section.h"

#include <lzma.h>

enum {
    LARGEST_MINI_DEBUG_INFO = 1 << 30
};

/* The size that the index at the end of an xz stream gives; 0 if it cannot be read. */
static uint64_t xz_unpacked_size(struct bytes packed)
{
    while (packed.size && !packed.data[packed.size - 1]) /* padding */
        packed.size--;
    lzma_stream_flags footer;
    size_t end = packed.size - LZMA_STREAM_HEADER_SIZE;
    if (packed.size < LZMA_STREAM_HEADER_SIZE ||
        lzma_stream_footer_decode(&footer, packed.data + end) != LZMA_OK ||
        footer.backward_size > end)
        return 0;
    lzma_index *index;
    size_t start = end - footer.backward_size;
    if (lzma_index_buffer_decode(&index, &(uint64_t){LARGEST_MINI_DEBUG_INFO}, NULL, packed.data,
                                 &start, end) != LZMA_OK)
        return 0;
    uint64_t size = lzma_index_uncompressed_size(index);
    lzma_index_end(index, NULL);
    return size;
}

struct elf_file *elf_open_mini_debug_info(struct elf_file *file, struct symd_error *error)
{
    struct bytes packed = elf_file_stored_bytes(file, elf_file_section(file, ".gnu_debugdata"));
    uint64_t size = xz_unpacked_size(packed);
    bool fits = size <= LARGEST_MINI_DEBUG_INFO;
    uint8_t *image = size && fits ? allocate_large((size_t)size) : NULL;
    size_t written = 0;
    lzma_ret result = image ? lzma_stream_buffer_decode(&(uint64_t){LARGEST_MINI_DEBUG_INFO}, 0,
                                                        NULL, packed.data, &(size_t){0},
                                                        packed.size, image, &written, (size_t)size)
                            : LZMA_MEM_ERROR;
    if (result == LZMA_OK)
        return elf_file_adopt(file->path, image, written, error);
    free(image);
    const char *problem = !fits ? "unpacks to more than the limit of 1 GiB"
                          : size && result == LZMA_MEM_ERROR ? elf_out_of_memory
                                                             : "is damaged";
    error_set(error, SYMD_ERROR_DAMAGED, "%s: .gnu_debugdata %s, so its symbols are left out",
              file->path, problem);
    return NULL;
}
