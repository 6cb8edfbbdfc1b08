#include "symd/formats/perf/patterns.h"

#include "symd/base/memory.h"
#include "symd/base/prefetch.h"

enum {
    LARGEST_STORE = 32 << 20,
    STORE_PER_INPUT_BYTE = 8, /* it may be compressed */
    FIRST_CAPACITY = 4 << 10,
    GROWTH = 4,
};

struct pattern_slots {
    struct pattern_slots *outgrown; /* a searcher may still be in those */
    size_t capacity;
    _Atomic uint64_t items[]; /* 0, or the hash above one more than an offset in the store */
};

static ALWAYS_INLINE const struct pattern *pattern_in(const struct patterns *patterns,
                                                      uint64_t slot)
{
    return (const struct pattern *)(patterns->store + (uint32_t)slot - 1);
}

/* Moves `*at` to the next slot that is free or has this hash, and gives what it holds. */
static ALWAYS_INLINE uint64_t seek_hash(const struct pattern_slots *slots, uint32_t hash,
                                        size_t *at)
{
    for (;; ++*at) {
        *at &= slots->capacity - 1;
        uint64_t slot = atomic_load_explicit(&slots->items[*at], memory_order_acquire);
        if (!slot || slot >> 32 == hash)
            return slot;
    }
}

static ALWAYS_INLINE bool matches(const struct pattern *pattern, const struct pattern_key *key)
{
    return memcmp(&pattern->head, &key->head, sizeof key->head) == 0 &&
           memcmp(pattern->chain, key->chain, key->head.chain_size) == 0;
}

/* If it gives NULL, `*at` is where the key belongs. */
static ALWAYS_INLINE const struct pattern *probe(const struct patterns *patterns,
                                                 const struct pattern_slots *slots,
                                                 const struct pattern_key *key, size_t *at)
{
    *at = key->hash;
    for (uint64_t slot; (slot = seek_hash(slots, key->hash, at)); ++*at)
        if (matches(pattern_in(patterns, slot), key))
            return pattern_in(patterns, slot);
    return NULL;
}

void patterns_prefetch(const struct patterns *patterns, uint32_t hash)
{
    const struct pattern_slots *slots =
        atomic_load_explicit(&patterns->slots, memory_order_acquire);
    if (slots)
        __builtin_prefetch(&slots->items[hash & (slots->capacity - 1)]);
}

void patterns_find(const struct patterns *patterns, const struct pattern_key *keys, size_t count,
                   const struct pattern **found)
{
    const size_t usual_lines = 4;
    const struct pattern_slots *slots =
        atomic_load_explicit(&patterns->slots, memory_order_acquire);
    for (size_t i = 0; i < count; i++)
        patterns_prefetch(patterns, keys[i].hash);
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = slots ? seek_hash(slots, keys[i].hash, &(size_t){keys[i].hash}) : 0;
        found[i] = slot ? pattern_in(patterns, slot) : NULL;
        prefetch_lines(found[i] ?: (const void *)keys, usual_lines);
    }
    /* Of two with one hash, the second is left for patterns_add() to find. */
    for (size_t i = 0; i < count; i++)
        if (found[i] && !matches(found[i], &keys[i]))
            found[i] = NULL;
}

static bool make_store(struct patterns *patterns)
{
    uint64_t input_size =
        min_u64(patterns->input_size ?: UINT64_MAX, LARGEST_STORE / STORE_PER_INPUT_BYTE);
    patterns->capacity = input_size * STORE_PER_INPUT_BYTE;
    return (patterns->store = allocate_large(patterns->capacity)) != NULL;
}

static struct pattern_slots *grow(struct patterns *patterns, struct pattern_slots *old)
{
    size_t capacity = old ? old->capacity * GROWTH : FIRST_CAPACITY;
    size_t size = sizeof *old + capacity * sizeof old->items[0];
    struct pattern_slots *slots = allocate_large(size);
    if (!slots)
        return NULL;
    memset(slots, 0, size);
    slots->outgrown = old;
    slots->capacity = capacity;
    for (size_t i = 0; old && i < old->capacity; i++) {
        uint64_t slot = atomic_load_explicit(&old->items[i], memory_order_relaxed);
        size_t at = slot >> 32;
        while (slot && seek_hash(slots, (uint32_t)(slot >> 32), &at))
            at++;
        if (slot)
            atomic_store_explicit(&slots->items[at], slot, memory_order_relaxed);
    }
    atomic_store_explicit(&patterns->slots, slots, memory_order_release);
    return slots;
}

const struct pattern *patterns_add(struct patterns *patterns, const struct pattern_key *key)
{
    struct pattern_slots *slots = atomic_load_explicit(&patterns->slots, memory_order_relaxed);
    if (unlikely(!slots || patterns->count >= slots->capacity / 2) &&
        !((patterns->store || make_store(patterns)) && (slots = grow(patterns, slots))))
        return NULL;
    size_t at, size = sizeof(struct pattern) + key->head.chain_size;
    const struct pattern *known = probe(patterns, slots, key, &at);
    if (known || patterns->capacity - patterns->used < size)
        return known;
    struct pattern *added = (struct pattern *)(patterns->store + patterns->used);
    *added = (struct pattern){patterns->count++, key->head};
    memcpy(added->chain, key->chain, key->head.chain_size);
    atomic_store_explicit(&slots->items[at], (uint64_t)key->hash << 32 | (patterns->used + 1),
                          memory_order_release);
    patterns->used += size;
    return added;
}

void patterns_free(struct patterns *patterns)
{
    for (struct pattern_slots *slots = patterns->slots, *next; slots; slots = next) {
        next = slots->outgrown;
        free(slots);
    }
    free(patterns->store);
}
