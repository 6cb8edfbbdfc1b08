#include "symd/base/hash.h"

#include "symd/base/memory.h"

enum {
    FIRST_CAPACITY = 256,
    SMALL_CAPACITY = 8 << 10, /* up to here, growing by more wastes little */
};

static ALWAYS_INLINE uint64_t word_at(const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static ALWAYS_INLINE uint64_t mix(uint64_t hash, uint64_t word)
{
    return ((hash << 29 | hash >> 35) ^ word) * 0x9e3779b97f4a7c15;
}

uint64_t hash_bytes(const void *data, size_t size)
{
    const uint8_t *at = data;
    uint64_t hash = size;
    uint64_t word;
    for (; size >= sizeof word; size -= sizeof word, at += sizeof word)
        hash = mix(hash, word_at(at));
    for (word = 0; size; size--)
        word = word << 8 | *at++;
    return hash_u64(hash ^ word);
}

/* Slots are touched at random, so small pages would cost a fault and then a TLB miss each. */
static void *allocate_slots(size_t count, size_t size)
{
    void *slots = count <= SIZE_MAX / size ? allocate_large(count * size) : NULL;
    return slots ? memset(slots, 0, count * size) : NULL;
}

/* Linear probing stays short while a table is at most half full. */
static bool is_crowded(size_t count, size_t capacity)
{
    return count * 2 >= capacity;
}

static size_t next_capacity(size_t capacity)
{
    return max_u64(capacity * (capacity <= SMALL_CAPACITY ? 4 : 2), FIRST_CAPACITY);
}

static ALWAYS_INLINE struct id_slot *id_map_probe(const struct id_map *map, uint64_t key)
{
    size_t at = hash_u64(key) & (map->capacity - 1);
    while (map->slots[at].key && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static bool id_map_grow(struct id_map *map)
{
    struct id_map grown = {.capacity = next_capacity(map->capacity), .count = map->count};
    grown.slots = allocate_slots(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    /* Which slots are in use cannot be predicted, so they are first gathered without a branch. */
    for (size_t i = 0, used = 0; i < map->capacity; i++) {
        map->slots[used] = map->slots[i];
        used += map->slots[i].key != 0;
    }
    for (size_t i = 0; i < map->count; i++)
        *id_map_probe(&grown, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = grown;
    return true;
}

uint32_t *id_map_slot(struct id_map *map, uint64_t key)
{
    if (is_crowded(map->count, map->capacity) && !id_map_grow(map))
        return NULL;
    struct id_slot *slot = id_map_probe(map, key);
    if (!slot->key) {
        *slot = (struct id_slot){key, NO_ID};
        map->count++;
    }
    return &slot->id;
}

uint32_t id_map_find(const struct id_map *map, uint64_t key)
{
    const struct id_slot *slot = map->capacity ? id_map_probe(map, key) : NULL;
    return slot && slot->key ? slot->id : NO_ID;
}

void id_map_free(struct id_map *map)
{
    free(map->slots);
    *map = (struct id_map){0};
}

static bool interner_grow(struct interner *interner)
{
    size_t capacity = next_capacity(interner->capacity);
    struct intern_slot *slots = allocate_slots(capacity, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0, used = 0; i < interner->capacity; i++) { /* as in id_map_grow() */
        interner->slots[used] = interner->slots[i];
        used += interner->slots[i].end != 0;
    }
    for (size_t i = 0; i < interner->count; i++) {
        size_t at = interner->slots[i].hash & (capacity - 1);
        while (slots[at].end)
            at = (at + 1) & (capacity - 1);
        slots[at] = interner->slots[i];
    }
    free(interner->slots);
    interner->slots = slots;
    interner->capacity = capacity;
    return true;
}

/* Unlike in mix(), no multiplication waits for the one before. */
static ALWAYS_INLINE uint64_t gather(uint64_t hash, uint64_t word)
{
    return (hash << 29 | hash >> 35) + word * 0x9e3779b97f4a7c15;
}

/* Two words at a time, with no loop over the last bytes. hash_bytes() is stored, so must stay. */
uint32_t interner_hash(const void *data, size_t size)
{
    const uint8_t *key = data;
    const size_t word = sizeof(uint64_t);
    if (size < 2 * word)
        return (uint32_t)hash_bytes(key, size);
    const uint8_t *last = key + size - 2 * word;
    uint64_t even = gather(size, word_at(last)), odd = gather(0, word_at(last + word));
    for (; key < last; key += 2 * word) {
        even = gather(even, word_at(key));
        odd = gather(odd, word_at(key + word));
    }
    return (uint32_t)hash_u64(mix(even, 0) ^ odd);
}

/* The slot that has the key, or the free one where it belongs. */
static ALWAYS_INLINE struct intern_slot *interner_probe(const struct interner *interner,
                                                        const void *key, size_t size, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct intern_slot *slot = &interner->slots[at & (interner->capacity - 1)];
        if (!slot->end || (slot->hash == hash && slot->end >= size &&
                           memcmp(interner->bytes.items + slot->end - size, key, size) == 0))
            return slot;
    }
}

uint32_t intern(struct interner *interner, const void *data, size_t size)
{
    uint32_t hash = interner_hash(data, size);
    if (is_crowded(interner->count, interner->capacity) && !interner_grow(interner))
        return NO_ID;
    struct intern_slot *slot = interner_probe(interner, data, size, hash);
    if (slot->end)
        return slot->end - (uint32_t)size;
    size_t offset = interner->bytes.count;
    if (size >= NO_ID - offset || !vector_reserve(&interner->bytes, size))
        return NO_ID;
    memcpy(interner->bytes.items + offset, data, size);
    interner->bytes.count += size;
    *slot = (struct intern_slot){hash, (uint32_t)interner->bytes.count};
    interner->count++;
    return (uint32_t)offset;
}

void interner_clear(struct interner *interner)
{
    if (interner->count)
        memset(interner->slots, 0, interner->capacity * sizeof *interner->slots);
    interner->count = interner->bytes.count = 0;
}

void interner_free(struct interner *interner)
{
    vector_free(&interner->bytes);
    free(interner->slots);
    *interner = (struct interner){0};
}
