/* Searching sorted symbols, whether they are in memory or in an index. A view borrows them. */
#ifndef DECODER_SYMBOL_VIEW_H
#define DECODER_SYMBOL_VIEW_H

#include "symd/elf/symbols.h"

struct symbol_view {
    void *source;
    uint32_t count;
    /* These cannot fail: a source that meets damage notes it, and gives an empty symbol. */
    uint64_t (*address_of)(void *source, uint32_t index);
    struct symbol (*get)(void *source, uint32_t index);
};

/* A symbol and its aliases, which are adjacent. The last is the preferred one. */
struct symbol_group {
    uint32_t first;
    uint32_t last;
    struct symbol symbol; /* the last */
};

/* False if no symbol covers the address. Lowers `*end` to where the answer stops holding. */
bool symbol_view_find(const struct symbol_view *view, uint64_t address, struct symbol_group *group,
                      uint64_t *end);

/* The member of a group that is called `name`, else one whose name contains it, else the last. */
uint32_t symbol_view_pick(const struct symbol_view *view, const struct symbol_group *group,
                          const char *name);

#endif
