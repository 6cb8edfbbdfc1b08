/* CRC-32C (Castagnoli), with the processor's instruction where there is one. */
#ifndef BASE_CRC32C_H
#define BASE_CRC32C_H

#include "symd/base/common.h"

uint32_t crc32c(const void *data, size_t size);

/* The same result on any processor. */
uint32_t crc32c_portable(const void *data, size_t size);

#endif
