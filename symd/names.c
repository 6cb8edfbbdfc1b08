#include "symd/names.h"

#include "symd/spelling.h"

#include <base/hash.h>
#include <symd/demangle.h>

enum {
    FIRST_CAPACITY = 64,
    GROWTH = 4,
    USUAL_LONGEST = 4096
};

struct name {
    const char *linkage_name;
    const char *source_name;
    char text[];
};

/* Outgrown tables stay in the arena, since a reader may still be in one. */
struct name_slots {
    size_t capacity;
    _Atomic(const struct name *) slots[];
};

/* The slot that has these names, or the free one where they belong. */
static ALWAYS_INLINE size_t probe(const struct name_slots *table, const char *linkage_name,
                                  const char *source_name, const struct name **found)
{
    size_t mask = table->capacity - 1;
    for (size_t at = hash_u64((uintptr_t)(linkage_name ? linkage_name : source_name)) & mask;;
         at = (at + 1) & mask) {
        *found = atomic_load_explicit(&table->slots[at], memory_order_acquire);
        if (!*found ||
            ((*found)->linkage_name == linkage_name && (*found)->source_name == source_name))
            return at;
    }
}

static struct name_slots *grow(struct name_table *table, const struct name_slots *old)
{
    size_t capacity = old ? old->capacity * GROWTH : FIRST_CAPACITY;
    struct name_slots *grown =
        arena_allocate(&table->arena, sizeof *grown + capacity * sizeof grown->slots[0]);
    if (!grown)
        return NULL;
    grown->capacity = capacity;
    for (size_t i = 0; i < capacity; i++)
        atomic_init(&grown->slots[i], NULL);
    for (size_t i = 0; old && i < old->capacity; i++) {
        const struct name *name = atomic_load_explicit(&old->slots[i], memory_order_relaxed);
        const struct name *absent;
        if (name)
            atomic_init(&grown->slots[probe(grown, name->linkage_name, name->source_name, &absent)],
                        name);
    }
    atomic_store_explicit(&table->slots, grown, memory_order_release);
    return grown;
}

static const char *remember(struct name_table *table, const char *linkage_name,
                            const char *source_name, const char *text, size_t length)
{
    HOLD_LOCK(&table->lock);
    struct name_slots *slots = atomic_load_explicit(&table->slots, memory_order_relaxed);
    if ((!slots || table->count * 2 >= slots->capacity) && !(slots = grow(table, slots)))
        return NULL;
    const struct name *found;
    size_t at = probe(slots, linkage_name, source_name, &found);
    if (found)
        return found->text;
    struct name *name = arena_allocate(&table->arena, sizeof *name + length + 1);
    if (!name)
        return NULL;
    name->linkage_name = linkage_name;
    name->source_name = source_name;
    memcpy(name->text, text, length + 1);
    atomic_store_explicit(&slots->slots[at], name, memory_order_release);
    table->count++;
    return name->text;
}

/* Spells the name outside the lock, so that threads demangle side by side. */
static const char *add(struct name_table *table, enum name_style style, const char *linkage_name,
                       const char *source_name)
{
    char usual[USUAL_LONGEST];
    unsigned flags = style == STYLE_SHORT  ? SYMD_DEMANGLE_SHORT
                     : style == STYLE_LLVM ? SYMD_DEMANGLE_LLVM
                                           : 0;
    size_t length = spell_function(linkage_name, source_name, flags, usual, sizeof usual);
    if (length < sizeof usual)
        return remember(table, linkage_name, source_name, usual, length);
    AUTO_FREE char *large = malloc(length + 1);
    if (!large)
        return NULL;
    length = spell_function(linkage_name, source_name, flags, large, length + 1);
    return remember(table, linkage_name, source_name, large, length);
}

const char *name_table_get(struct name_table *table, enum name_style style,
                           const char *linkage_name, const char *source_name)
{
    const struct name_slots *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    const struct name *found = NULL;
    if (slots)
        probe(slots, linkage_name, source_name, &found);
    return found ? found->text : add(table, style, linkage_name, source_name);
}

void name_table_free(struct name_table *table)
{
    arena_free(&table->arena);
}
