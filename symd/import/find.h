/* symd_cache_find() and its kin, for a server, whose requests each have a search of their own. */
#ifndef IMPORT_FIND_H
#define IMPORT_FIND_H

#include "symd/core/symbolizer.h"

#include <symd/cache.h>

bool parse_build_id(const char *hex, struct build_id *id, struct symd_error *error);

/* An executable or a debug file. Only what it takes is downloaded. */
char *find_elf(struct search *search, const struct build_id *id, enum symd_file_kind kind,
               struct symd_error *error);

char *find_section(struct search *search, const struct build_id *id, const char *name,
                   uint64_t *offset, uint64_t *size, struct symd_error *error);

/* Completes the start of a build-id, here or upstream. One that nobody knows stays as it is. */
bool find_whole_id(struct symd_symbolizer *symbolizer, const struct search *search,
                   struct build_id *id, struct symd_error *error);

#endif
