/* A second search for a build's files, without a word, that leaves the first as it is. */
#ifndef SYMD_CORE_SCOUT_H
#define SYMD_CORE_SCOUT_H

#include "symd/core/symbolizer.h"

/* It must stay where it is, and borrows the named file of the first search. */
struct scout {
    struct symd_options options;
    struct search search;
    struct debug_files files;
};

void scout_search(struct scout *scout, const struct symd_symbolizer *symbolizer,
                  const struct debug_files *first, unsigned needless);
void scout_free(struct scout *scout);

/*
 * Downloads the index if there is none with DWARF in the cache, and no DWARF on this machine.
 * Returns whether one came.
 */
bool scout_fetch_index(const struct symd_symbolizer *symbolizer, const struct debug_files *files);

/* Whether no index at `path` was made from DWARF. `*size` is that of the one there, or 0. */
bool lacks_rich_index(const char *path, const struct build_id *id, uint64_t *size);

/* The download alone. One of `unless_size` bytes is taken to be the one that is at hand. */
bool fetch_index(const struct search *search, const struct build_id *id, const char *title,
                 uint64_t unless_size, struct symd_error *outage);

#endif
