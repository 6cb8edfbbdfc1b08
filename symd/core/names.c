#include "symd/core/names.h"

#include "symd/base/hash.h"
#include "symd/base/prefetch.h"
#include "symd/core/spelling.h"

#include <symd/demangle.h>

enum {
    FIRST_CAPACITY = 64,
    SMALL_CAPACITY = 1024, /* up to here, growing by more wastes little */
    CHUNK_SIZE = 4 << 10,
    ROOM_FOR_LONG = 48 << 10, /* a name that does not fit is spelled twice */
};

/* Outgrown tables stay in the pool, since a reader may still be in one. */
struct name_slots {
    size_t capacity;
    struct name_slot {
        _Atomic(const char *) text; /* set last; NULL in a free slot */
        const char *linkage_name;
        const char *source_name;
        size_t plain_length;
    } slots[];
};

static ALWAYS_INLINE uintptr_t key_of(const char *linkage_name, const char *source_name)
{
    return (uintptr_t)(linkage_name ? linkage_name : source_name);
}

/*
 * Names that lie together are mostly asked for together, and by one thread. So they share a shard,
 * and the nearest of them a cache line.
 */
static ALWAYS_INLINE struct name_shard *shard_of(struct name_table *table, uintptr_t key)
{
    return &table->shards[hash_u64(key >> 16) % NAME_SHARD_COUNT];
}

static ALWAYS_INLINE size_t first_slot_of(uintptr_t key)
{
    return (size_t)hash_u64(key >> 10) + (key >> 6);
}

/* The slot that has these names, or the free one where they belong. */
static ALWAYS_INLINE struct name_slot *probe(struct name_slots *table, const char *linkage_name,
                                             const char *source_name, const char **found)
{
    for (size_t at = first_slot_of(key_of(linkage_name, source_name));; at++) {
        struct name_slot *slot = &table->slots[at & (table->capacity - 1)];
        *found = atomic_load_explicit(&slot->text, memory_order_acquire);
        if (!*found || (slot->linkage_name == linkage_name && slot->source_name == source_name))
            return slot;
    }
}

/* In chunks, so that shards seldom meet at the pool's lock. */
static void *allocate(struct name_shard *shard, struct pool *pool, size_t size)
{
    size = round_up(size, sizeof(void *));
    if (size > CHUNK_SIZE / 4)
        return pool_allocate(pool, size);
    if (shard->room < size) {
        char *chunk = pool_allocate(pool, CHUNK_SIZE);
        if (!chunk)
            return NULL;
        shard->chunk = chunk;
        shard->room = CHUNK_SIZE;
    }
    shard->room -= size;
    return shard->chunk + (CHUNK_SIZE - shard->room - size);
}

static struct name_slots *grow(struct name_shard *shard, struct pool *pool,
                               const struct name_slots *old)
{
    size_t capacity =
        !old ? FIRST_CAPACITY : old->capacity * (old->capacity <= SMALL_CAPACITY ? 4 : 2);
    struct name_slots *grown =
        allocate(shard, pool, sizeof *grown + capacity * sizeof grown->slots[0]);
    if (!grown)
        return NULL;
    grown->capacity = capacity;
    memset(grown->slots, 0, capacity * sizeof grown->slots[0]);
    for (size_t i = 0; old && i < old->capacity; i++) {
        const struct name_slot *slot = &old->slots[i];
        const char *absent;
        if (key_of(slot->linkage_name, slot->source_name))
            memcpy(probe(grown, slot->linkage_name, slot->source_name, &absent), slot,
                   sizeof *slot);
    }
    atomic_store_explicit(&shard->slots, grown, memory_order_release);
    return grown;
}

static struct label remember(struct name_table *table, const char *linkage_name,
                             const char *source_name, struct label spelled, size_t size)
{
    struct name_shard *shard = shard_of(table, key_of(linkage_name, source_name));
    struct pool *pool = &table->pool;
    struct label label = {.plain_length = spelled.plain_length};
    HOLD_LOCK(&shard->lock);
    struct name_slots *slots = atomic_load_explicit(&shard->slots, memory_order_relaxed);
    if ((!slots || shard->count * 2 >= slots->capacity) && !(slots = grow(shard, pool, slots)))
        return label;
    struct name_slot *slot = probe(slots, linkage_name, source_name, &label.text);
    char *copy = label.text ? NULL : allocate(shard, pool, size);
    if (!copy)
        return label;
    label.text = memcpy(copy, spelled.text, size);
    slot->linkage_name = linkage_name;
    slot->source_name = source_name;
    slot->plain_length = label.plain_length;
    atomic_store_explicit(&slot->text, copy, memory_order_release);
    shard->count++;
    return label;
}

static unsigned flags_of(enum name_style style)
{
    return style == STYLE_SHORT  ? SYMD_DEMANGLE_SHORT
           : style == STYLE_LLVM ? SYMD_DEMANGLE_LLVM
                                 : 0;
}

struct label name_spell(struct text *out, enum name_style style, const char *linkage_name,
                        const char *source_name)
{
    for (size_t length = ROOM_FOR_LONG;;) {
        size_t room = length + 1;
        char *name = text_reserve(out, room);
        if (!name)
            return (struct label){0};
        length = spell_function(linkage_name, source_name, flags_of(style), name, room);
        if (length < room) {
            out->length += length + 1;
            return (struct label){name, plain_length(name, length)};
        }
    }
}

/* No text if it is new. */
static ALWAYS_INLINE struct label recall(struct name_table *table, const char *linkage_name,
                                         const char *source_name)
{
    struct name_shard *shard = shard_of(table, key_of(linkage_name, source_name));
    struct name_slots *slots = atomic_load_explicit(&shard->slots, memory_order_acquire);
    const char *found = NULL;
    const struct name_slot *slot = slots ? probe(slots, linkage_name, source_name, &found) : NULL;
    return (struct label){found, found ? slot->plain_length : 0};
}

void name_table_prefetch(struct name_table *table, const char *linkage_name)
{
    uintptr_t key = key_of(linkage_name, NULL);
    struct name_slots *slots =
        atomic_load_explicit(&shard_of(table, key)->slots, memory_order_acquire);
    if (slots)
        prefetch_lines(&slots->slots[first_slot_of(key) & (slots->capacity - 1)], 2);
}

/* A new name is spelled outside the lock, so that threads demangle side by side. */
struct label name_table_get(struct name_table *table, enum name_style style,
                            const char *linkage_name, const char *source_name, struct text *scratch)
{
    if (is_shown_as_it_is(linkage_name, style))
        return label_of(linkage_name);
    struct label name = recall(table, linkage_name, source_name);
    if (name.text)
        return name;
    scratch->length = 0;
    name = name_spell(scratch, style, linkage_name, source_name);
    return name.text ? remember(table, linkage_name, source_name, name, scratch->length) : name;
}

void name_table_free(struct name_table *table)
{
    pool_free(&table->pool);
}
