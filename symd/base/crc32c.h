/* CRC-32C (Castagnoli), with the processor's instruction where there is one. */
#ifndef BASE_CRC32C_H
#define BASE_CRC32C_H

#include "symd/base/common.h"

uint32_t crc32c(const void *data, size_t size);

/* The same result on any processor. */
uint32_t crc32c_portable(const void *data, size_t size);

enum {
    CRC_LANE_COUNT = 4
};

/* Of so many blocks in a row, each of `size` bytes. Together they take little longer than one. */
void crc32c_of_blocks(const void *data, size_t size, uint32_t checksums[CRC_LANE_COUNT]);

#endif
