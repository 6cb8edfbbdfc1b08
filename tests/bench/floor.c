/*
 * floor FILE OFFSET SIZE INFLATED [FILE OFFSET SIZE INFLATED]...
 *
 * The least that a job could cost on one thread: copying the bytes that it must read or write,
 * once. Where INFLATED is not 0, the bytes are a zlib stream of that size, and are inflated.
 */
#include "symd/base/file.h"
#include "symd/base/memory.h"

#include <libdeflate.h>
#include <stdio.h>
#include <unistd.h>

static bool copy(const char *path, uint64_t offset, uint64_t size)
{
    static char buffer[128 << 10];
    AUTO_CLOSE int descriptor = file_open_regular(path, NULL);
    for (ssize_t count; size; size -= (size_t)count, offset += (size_t)count)
        if ((count = pread(descriptor, buffer, min_u64(size, sizeof buffer), (off_t)offset)) <= 0)
            return false;
    return true;
}

static bool inflate(const char *path, uint64_t offset, uint64_t size, size_t inflated_size)
{
    CLEANUP(file_unmap) struct bytes file = {0};
    if (!file_map(path, &file, NULL))
        return false;
    struct cursor cursor = cursor_at(file, offset, false);
    struct bytes stream = cursor_bytes(&cursor, size);
    AUTO_FREE void *out = allocate_large(inflated_size);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool ok = out && inflater &&
              libdeflate_zlib_decompress(inflater, stream.data, stream.size, out, inflated_size,
                                         NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return ok;
}

int main(int argc, char **argv)
{
    for (int i = 1; i + 3 < argc; i += 4) {
        uint64_t offset = strtoull(argv[i + 1], NULL, 10), size = strtoull(argv[i + 2], NULL, 10);
        size_t inflated_size = strtoul(argv[i + 3], NULL, 10);
        if (!(inflated_size ? inflate(argv[i], offset, size, inflated_size)
                            : copy(argv[i], offset, size))) {
            fprintf(stderr, "floor: cannot read %s\n", argv[i]);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
