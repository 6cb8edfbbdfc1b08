/*
 * Readable function names, each worked out once per module and style. Threads read the table
 * without a lock. It is keyed by the pointers of the raw names, which live as long as the module.
 */
#ifndef CORE_NAMES_H
#define CORE_NAMES_H

#include "symd/base/pool.h"
#include "symd/base/text.h"

enum name_style {
    STYLE_FULL,
    STYLE_SHORT,
    STYLE_LLVM, /* full, with C++ as LLVM spells it */
    STYLE_COUNT,
};

/* So that threads which meet new names at once seldom wait for each other. */
enum {
    NAME_SHARD_COUNT = 16
};

/* A zeroed one is empty. */
struct name_table {
    struct name_shard {
        _Atomic(struct name_slots *) slots;
        char padding[56];     /* keeps the writers off the readers' cache line */
        pthread_mutex_t lock; /* for writers */
        size_t count;
        char *chunk;
        size_t room; /* at the end of the chunk */
    } shards[NAME_SHARD_COUNT];
    struct pool pool;
};

/*
 * The name to show, which the table owns or which is one of the arguments. `source_name`, if not
 * NULL, adds what only DWARF knows. At least one name must be given. No text if out of memory.
 */
struct label name_table_get(struct name_table *table, enum name_style style,
                            const char *linkage_name, const char *source_name,
                            struct text *scratch);

/* A hint for that. */
void name_table_prefetch(struct name_table *table, const char *linkage_name);

/* Every mangling starts with an underscore, or with a dot and one. */
static inline bool is_shown_as_it_is(const char *linkage_name, enum name_style style)
{
    return linkage_name && style != STYLE_SHORT && linkage_name[0] != '_' && linkage_name[0] != '.';
}

/* For a caller that keeps names itself: appends the name and its NUL. No text if out of memory. */
struct label name_spell(struct text *out, enum name_style style, const char *linkage_name,
                        const char *source_name);

void name_table_free(struct name_table *table);

#endif
