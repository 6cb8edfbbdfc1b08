/* Hashing, and the two open-addressed tables that hot paths use. Zeroed tables are empty. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "symd/base/vector.h"

#define NO_ID UINT32_MAX

typedef VECTOR(uint32_t) id_vector;

/* Every bit of the result depends on every bit of `value`. */
static inline uint64_t hash_u64(uint64_t value)
{
    value = (value ^ value >> 32) * 0x9e3779b97f4a7c15;
    value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9;
    return value ^ value >> 32;
}

/* Quicker, for a cache in which a collision costs little. */
static inline size_t hash_to_bits(uint64_t value, unsigned bits)
{
    return (size_t)(value * 0x9e3779b97f4a7c15 >> (64 - bits));
}

uint64_t hash_bytes(const void *data, size_t size);

/* 64-bit keys other than 0, to ids. */
struct id_map {
    struct id_slot {
        uint64_t key;
        uint32_t id;
    } * slots;
    size_t capacity;
    size_t count;
};

/* The place of the key's id, which is NO_ID for a new key; valid until the next call. Or NULL. */
uint32_t *id_map_slot(struct id_map *map, uint64_t key);

/* The key's id, or NO_ID. */
uint32_t id_map_find(const struct id_map *map, uint64_t key);

/* GCC drops the call of a function that only prefetches, unless it is inlined first. */
static ALWAYS_INLINE void id_map_prefetch(const struct id_map *map, uint64_t key)
{
    if (map->capacity)
        __builtin_prefetch(&map->slots[hash_u64(key) & (map->capacity - 1)]);
}

void id_map_free(struct id_map *map);

/* Byte strings, each stored once, back to back, in the order in which they first came. */
struct interner {
    VECTOR(uint8_t) bytes;
    struct intern_slot {
        uint32_t hash;
        uint32_t end; /* of the string in `bytes`; 0 for a free slot */
    } * slots;
    size_t capacity;
    size_t count;
};

/*
 * The offset of these bytes in the store; NO_ID when out of memory or past 4 GiB. Lengths are not
 * stored, so one interner holds either records of one size or strings with their NULs.
 */
uint32_t intern(struct interner *interner, const void *data, size_t size);

/* The hash that it uses, which is quicker than hash_bytes() on long keys. It is never stored. */
uint32_t interner_hash(const void *data, size_t size);

/* Empties it, but keeps its memory. */
void interner_clear(struct interner *interner);
void interner_free(struct interner *interner);

#endif
