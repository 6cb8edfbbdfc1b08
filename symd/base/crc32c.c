#include "symd/base/crc32c.h"

#if defined(__x86_64__)
#include <nmmintrin.h>
#define WITH_INSTRUCTION __attribute__((target("sse4.2")))
#define HAS_INSTRUCTION() __builtin_cpu_supports("sse4.2")
#define CRC_WORD(crc, word) (uint32_t) _mm_crc32_u64(crc, word)
#elif defined(__aarch64__) && !defined(__clang__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#include <arm_acle.h>
#include <sys/auxv.h>
#define WITH_INSTRUCTION __attribute__((target("+crc")))
#define HAS_INSTRUCTION() (getauxval(AT_HWCAP) & HWCAP_CRC32)
#define CRC_WORD(crc, word) __crc32cd(crc, word)
#endif

/* The remainder of each four-bit value, worked out by the compiler. */
#define STEP(crc) ((crc) >> 1 ^ ((crc)&1 ? 0x82f63b78U : 0))
#define NIBBLE(n) STEP(STEP(STEP(STEP((uint32_t)(n)))))
#define FOUR(n) NIBBLE(n), NIBBLE((n) + 1), NIBBLE((n) + 2), NIBBLE((n) + 3)
static const uint32_t remainders[16] = {FOUR(0), FOUR(4), FOUR(8), FOUR(12)};

static uint32_t update_by_table(uint32_t crc, const uint8_t *at, size_t size)
{
    for (; size; size--) {
        crc ^= *at++;
        crc = crc >> 4 ^ remainders[crc & 15];
        crc = crc >> 4 ^ remainders[crc & 15];
    }
    return crc;
}

uint32_t crc32c_portable(const void *data, size_t size)
{
    return ~update_by_table(UINT32_MAX, data, size);
}

#ifdef WITH_INSTRUCTION
WITH_INSTRUCTION static uint32_t crc32c_by_instruction(const uint8_t *at, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (uint64_t word; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        crc = CRC_WORD(crc, word);
    }
    return ~update_by_table(crc, at, size);
}

WITH_INSTRUCTION static void blocks_by_instruction(const uint8_t *data, size_t size,
                                                   uint32_t checksums[CRC_LANE_COUNT])
{
    uint32_t crcs[CRC_LANE_COUNT] = {UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX};
    size_t done = 0;
    for (uint64_t word; size - done >= sizeof word; done += sizeof word) {
#pragma GCC unroll 4
        for (size_t i = 0; i < CRC_LANE_COUNT; i++) {
            memcpy(&word, data + i * size + done, sizeof word);
            crcs[i] = CRC_WORD(crcs[i], word);
        }
    }
    for (size_t i = 0; i < CRC_LANE_COUNT; i++)
        checksums[i] = ~update_by_table(crcs[i], data + i * size + done, size - done);
}
#endif

uint32_t crc32c(const void *data, size_t size)
{
#ifdef WITH_INSTRUCTION
    if (HAS_INSTRUCTION())
        return crc32c_by_instruction(data, size);
#endif
    return crc32c_portable(data, size);
}

void crc32c_of_blocks(const void *data, size_t size, uint32_t checksums[CRC_LANE_COUNT])
{
#ifdef WITH_INSTRUCTION
    if (HAS_INSTRUCTION()) {
        blocks_by_instruction(data, size, checksums);
        return;
    }
#endif
    for (size_t i = 0; i < CRC_LANE_COUNT; i++)
        checksums[i] = crc32c_portable((const uint8_t *)data + i * size, size);
}
