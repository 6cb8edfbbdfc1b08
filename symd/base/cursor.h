/*
 * The one way to read untrusted bytes.
 *
 * A read past the end yields zero, leaves the cursor at its end and sets `overrun`, which stays
 * set. A parser therefore reads a whole structure and tests the flag once, and every loop that
 * reads makes progress or ends. A cursor borrows its bytes.
 */
#ifndef BASE_CURSOR_H
#define BASE_CURSOR_H

#include "symd/base/common.h"

struct bytes {
    const uint8_t *data;
    size_t size;
};

struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool big_endian;
    bool overrun;
};

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static ALWAYS_INLINE size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static ALWAYS_INLINE void cursor_fail(struct cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->overrun = true;
}

static ALWAYS_INLINE bool cursor_skip(struct cursor *cursor, uint64_t size)
{
    if (unlikely(size > cursor_left(cursor))) {
        cursor_fail(cursor);
        return false;
    }
    cursor->at += size;
    return true;
}

/* After a jump, which the processor's own prefetcher does not foresee. */
static ALWAYS_INLINE void cursor_prefetch(const struct cursor *cursor)
{
    const size_t distance = 1024, cache_line = 64;
    if (cursor_left(cursor) > distance + 3 * cache_line)
        for (size_t line = 0; line < 4; line++)
            __builtin_prefetch(cursor->at + distance + line * cache_line);
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* `prefix` is not empty. */
static inline bool bytes_start_with(struct bytes bytes, const char *prefix)
{
    return bytes.size >= strlen(prefix) && memcmp(bytes.data, prefix, strlen(prefix)) == 0;
}

/* A cursor over `bytes`, starting `offset` bytes in. */
static ALWAYS_INLINE struct cursor cursor_at(struct bytes bytes, uint64_t offset, bool big_endian)
{
    static const uint8_t nothing[sizeof(uint64_t)]; /* any shorter, and GCC sees a read past it */
    const uint8_t *data = bytes.data ?: nothing;
    struct cursor cursor = {data, data + (bytes.data ? bytes.size : 0), big_endian, false};
    cursor_skip(&cursor, offset);
    return cursor;
}

/* A little-endian one over bytes that are known to be there. With a constant size, tests drop out.
 */
static ALWAYS_INLINE struct cursor cursor_over(const uint8_t *data, size_t size)
{
    return (struct cursor){.at = data, .end = data + size};
}

/* The next `size` bytes, or none after an overrun. */
static ALWAYS_INLINE struct bytes cursor_bytes(struct cursor *cursor, uint64_t size)
{
    const uint8_t *start = cursor->at;
    return (struct bytes){start, cursor_skip(cursor, size) ? (size_t)size : 0};
}

/* Splits off the next `size` bytes as a cursor of their own. */
static ALWAYS_INLINE struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
    struct bytes part = cursor_bytes(cursor, size);
    return (struct cursor){part.data, part.data + part.size, cursor->big_endian, cursor->overrun};
}

/* Copies the next `size` bytes, or zeros after an overrun. */
static ALWAYS_INLINE void cursor_copy(struct cursor *cursor, void *out, size_t size)
{
    const uint8_t *start = cursor->at;
    if (cursor_skip(cursor, size))
        memcpy(out, start, size);
    else
        memset(out, 0, size);
}

static ALWAYS_INLINE uint8_t cursor_u8(struct cursor *cursor)
{
    uint8_t value;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

/* The byte at `offset` from here, or 0. */
static ALWAYS_INLINE uint8_t cursor_peek(const struct cursor *cursor, size_t offset)
{
    return offset < cursor_left(cursor) ? cursor->at[offset] : 0;
}

static ALWAYS_INLINE uint16_t cursor_u16(struct cursor *cursor)
{
    uint16_t value;
    cursor_copy(cursor, &value, sizeof value);
    return cursor->big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap16(value);
}

static ALWAYS_INLINE uint32_t cursor_u32(struct cursor *cursor)
{
    uint32_t value;
    cursor_copy(cursor, &value, sizeof value);
    return cursor->big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap32(value);
}

static ALWAYS_INLINE uint64_t cursor_u64(struct cursor *cursor)
{
    uint64_t value;
    cursor_copy(cursor, &value, sizeof value);
    return cursor->big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap64(value);
}

/* An unsigned number of 1 to 8 bytes. */
static ALWAYS_INLINE uint64_t cursor_uint(struct cursor *cursor, unsigned size)
{
    if (size == 4)
        return cursor_u32(cursor);
    if (size == 8)
        return cursor_u64(cursor);
    struct bytes digits = cursor_bytes(cursor, size);
    uint64_t value = 0;
    for (size_t i = 0; i < digits.size; i++)
        value = value << 8 | digits.data[cursor->big_endian ? i : digits.size - 1 - i];
    return value;
}

/* The same for 0 to 8 bytes, where the size cannot be predicted: this seldom branches on it. */
static ALWAYS_INLINE uint64_t cursor_any_uint(struct cursor *cursor, unsigned size)
{
    static const uint64_t masks[] = {0,          0xff,         0xffff,         0xffffff,
                                     0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                     UINT64_MAX};
    if (unlikely(cursor->big_endian || cursor_left(cursor) < sizeof(uint64_t)))
        return cursor_uint(cursor, size);
    struct cursor ahead = *cursor;
    cursor->at += size;
    return cursor_u64(&ahead) & masks[size];
}

/* LEB128 (DWARF 5, 7.6). Padding is legal, so bits past the 64th are dropped, not refused. */
static ALWAYS_INLINE uint64_t cursor_leb(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = cursor_u8(cursor);
        if (shift < 64) {
            value |= (uint64_t)(byte & 0x7f) << shift;
            shift += 7;
        }
    } while (unlikely(byte & 0x80));
    if (is_signed && shift < 64 && (byte & 0x40))
        value |= UINT64_MAX << shift;
    return value;
}

static ALWAYS_INLINE uint64_t cursor_uleb(struct cursor *cursor)
{
    if (__builtin_expect(cursor->at < cursor->end && *cursor->at < 0x80, 1))
        return *cursor->at++;
    return cursor_leb(cursor, false);
}

static ALWAYS_INLINE int64_t cursor_sleb(struct cursor *cursor)
{
    return (int64_t)cursor_leb(cursor, true);
}

/* A NUL-terminated string, in place; "" after an overrun. */
static ALWAYS_INLINE const char *cursor_string(struct cursor *cursor)
{
    const uint8_t *start = cursor->at;
    const uint8_t *nul = memchr(start, 0, cursor_left(cursor));
    if (unlikely(!nul)) {
        cursor_fail(cursor);
        return "";
    }
    cursor->at = nul + 1;
    return (const char *)start;
}

/* Cuts a string table after its last NUL, so that every offset in it starts a whole string. */
static inline struct bytes string_table(struct bytes bytes)
{
    const uint8_t *nul = bytes.size ? memrchr(bytes.data, 0, bytes.size) : NULL;
    return (struct bytes){bytes.data, nul ? (size_t)(nul - bytes.data) + 1 : 0};
}

/* The string at `offset` of a string_table(), or NULL. It touches none of the string's pages. */
static inline const char *string_at(struct bytes table, uint64_t offset)
{
    return offset < table.size ? (const char *)table.data + offset : NULL;
}

#endif
