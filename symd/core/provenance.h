/* What lies behind a module's answers, for those who carry them elsewhere or judge them. */
#ifndef CORE_PROVENANCE_H
#define CORE_PROVENANCE_H

#include "symd/decoder/trouble.h"
#include "symd/locate/locate.h"

/* What the answers are made from, as enum elf_holding. */
unsigned module_holdings(struct symd_module *module);

/* The files that the search finds for it; NULL if there are none. */
const struct debug_files *module_files(struct symd_module *module);

/*
 * Decodes everything, and describes the first trouble of a kind; false if there is none. A missing
 * dwz file counts as split DWARF. Lookups then leave it to the caller to tell the user.
 */
bool module_find_trouble(struct symd_module *module, enum trouble_kind kind,
                         struct symd_error *description);

/*
 * All of the module's answers as an index, gaps and all. The bytes are the module's own, or else
 * `*made`, which the caller frees.
 */
bool module_index_image(struct symd_module *module, struct bytes *image, void **made,
                        struct symd_error *error);

/* Visits each file that the answers come from, split DWARF included, until a visit fails. */
bool module_each_file(struct symd_module *module,
                      bool (*visit)(void *context, const struct elf_file *file), void *context);

#endif
