/* Looking inside a stored entry, for upkeep. Neither call counts as a use of it. */
#ifndef IMPORT_CHECK_H
#define IMPORT_CHECK_H

#include "cache/inventory.h"

#include <symd/symd.h>

/* The most that the entry's files offer: a word such as "dwarf", "symbols" or "stripped". */
const char *entry_detail(const struct store *store, const struct store_entry *entry);

struct checking {
    struct symd_symbolizer *symbolizer;
    struct workspace *workspace; /* if set, what can be mended is mended */
    void (*report)(void *context, const char *message, bool is_mended);
    void *context;
};

/* Opens each file, tests the index's checksums, and decodes all of the DWARF. */
void check_entry(const struct checking *checking, const struct build_id *id);

#endif
