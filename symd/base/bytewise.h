/*
 * Testing sixteen bytes at once, in whatever vector instructions the target has. A test gives a
 * mask: 0xff in each lane where it holds.
 */
#ifndef BASE_BYTEWISE_H
#define BASE_BYTEWISE_H

#include "symd/base/cursor.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    LANE_COUNT = 16
};

typedef uint8_t byte_lanes __attribute__((vector_size(LANE_COUNT)));

static ALWAYS_INLINE byte_lanes lanes_load(const void *bytes)
{
    byte_lanes lanes;
    memcpy(&lanes, bytes, sizeof lanes);
    return lanes;
}

static ALWAYS_INLINE byte_lanes lanes_equal(byte_lanes lanes, uint8_t value)
{
    return (byte_lanes)(lanes == value);
}

static ALWAYS_INLINE byte_lanes lanes_between(byte_lanes lanes, uint8_t lowest, uint8_t highest)
{
    return (byte_lanes)(lanes - lowest <= (uint8_t)(highest - lowest));
}

/* The first lane that is set in `mask`, or LANE_COUNT. */
static ALWAYS_INLINE size_t lanes_first(byte_lanes mask)
{
#ifdef __SSE2__
    return (size_t)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)mask) | 1U << LANE_COUNT);
#else
    uint64_t halves[2];
    memcpy(halves, &mask, sizeof halves);
    for (size_t i = 0; i < 2; i++)
        if (halves[i])
            return 8 * i + (size_t)(HOST_IS_BIG_ENDIAN ? __builtin_clzll(halves[i])
                                                       : __builtin_ctzll(halves[i])) /
                               8;
    return LANE_COUNT;
#endif
}

#endif
