/* Symbols that come as text: the kernel's kallsyms, and the maps that JIT compilers write. */
#ifndef RESOLVE_SYMBOL_LIST_H
#define RESOLVE_SYMBOL_LIST_H

#include "symd/base/cursor.h"
#include "symd/base/error.h"
#include "symd/base/intervals.h"
#include "symd/base/text.h"

struct listed_symbol {
    uint64_t address;
    const char *name;
    const char *module; /* of the kernel; "" for the kernel itself */
    char type;          /* as nm shows it */
};

/* A zeroed list is empty. Names point into its text. */
struct symbol_list {
    struct text text;
    /* A kernel's own lines, which are left out of `symbols`; see sorted_lines.h. They are the start
     * of `text`, or else of `mapping`. */
    struct bytes sorted;
    struct bytes mapping;
    VECTOR(struct listed_symbol) symbols;
    struct span_map spans;
    bool lacks_sizes; /* so it has no spans, and its symbols are sorted instead */
};

#define AUTO_SYMBOL_LIST CLEANUP(symbol_list_free)

/* A list may be 1 GiB long. */
bool symbol_text_fits(uint64_t size, const char *name, struct symd_error *error);

/* text_reserve() for a list that is being read, whose size may not have been known. */
char *symbol_text_reserve(struct text *text, size_t extra, const char *name,
                          struct symd_error *error);

/* Reads a file to its end, even one of /proc, which has no size. */
bool symbol_text_load(struct text *text, const char *path, struct symd_error *error);

/* Each parses `text`, and skips lines that it does not understand. False if out of memory. */
bool symbol_list_parse_kallsyms(struct symbol_list *list);
bool symbol_list_parse_perf_map(struct symbol_list *list);

bool listed_symbol_is_code(const struct listed_symbol *symbol);

/* The function that covers an address, or NULL. */
const struct listed_symbol *symbol_list_at(const struct symbol_list *list, uint64_t address);

/* The address of one of the kernel's own symbols, or 0. */
uint64_t symbol_list_find(const struct symbol_list *list, const char *name);

void symbol_list_free(struct symbol_list *list);

#endif
