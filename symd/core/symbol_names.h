/* Finding a symbol by its name, mangled or as people read it. Any thread may ask. */
#ifndef CORE_SYMBOL_NAMES_H
#define CORE_SYMBOL_NAMES_H

#include "symd/decoder/symbol_view.h"

/* Tried in this order; each map is built only when those before it have failed. */
enum symbol_spelling {
    SPELLING_RAW,
    SPELLING_FULL,
    SPELLING_WITH_HASH,
    SPELLING_SHORT,
    SPELLING_COUNT,
};

/* A zeroed one is empty. It must always be given the same symbols. */
struct symbol_names {
    pthread_mutex_t lock;
    unsigned built_count;
    struct named_symbol *maps[SPELLING_COUNT];
    struct arena arena;
};

/* A `size` other than 0 must match too. SYMD_OK, _NOT_FOUND, _AMBIGUOUS or _MEMORY. */
enum symd_status symbol_names_find(struct symbol_names *names, const struct symbol_view *view,
                                   const char *name, uint64_t size, struct symbol *symbol);
void symbol_names_free(struct symbol_names *names);

#endif
