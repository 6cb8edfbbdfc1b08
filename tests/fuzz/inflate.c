/*
 * Inflating in pieces, which the other targets' inputs are far too small to reach. An input is a
 * count of pieces, and deflated data. It gets the checksum of what it inflates to as a whole.
 */
#include "tests/fuzz/fuzz.h"

#include "symd/elf/inflate.h"

#include <endian.h>
#include <libdeflate.h>

enum {
    LARGEST = 1 << 19,
    CHUNK_SIZE = 40000,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    static uint8_t whole[LARGEST];
    size_t used = size - 1, whole_size = LARGEST;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool is_sound = libdeflate_deflate_decompress_ex(inflater, data + 1, size - 1, whole, LARGEST,
                                                     &used, &whole_size) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);

    const uint8_t header[] = {0x78, 0x9c};
    uint32_t checksum = htobe32(libdeflate_adler32(1, whole, whole_size));
    size_t stream_size = sizeof header + used + sizeof checksum;
    AUTO_FREE uint8_t *stream = malloc(stream_size);
    memcpy(mempcpy(mempcpy(stream, header, sizeof header), data + 1, used), &checksum,
           sizeof checksum);

    AUTO_FREE uint8_t *out = malloc(whole_size + 1);
    struct inflation_plan plan = {
        {stream, stream_size},       whole_size, data[0] % 8 ?: 1, CHUNK_SIZE, 1,
        .side_job_size = data[0] / 8};
    if (!inflate_in_pieces(plan, out))
        return 0;
    REQUIRE(is_sound && memcmp(out, whole, whole_size) == 0);
    struct inflation *later = inflation_open(plan);
    REQUIRE(later);
    inflation_need(later, 0, whole_size);
    REQUIRE(bytes_equal(inflation_bytes(later), (struct bytes){whole, whole_size}));
    inflation_close(later);
    return 0;
}
