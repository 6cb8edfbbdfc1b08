/* Downloads from the servers in $DEBUGINFOD_URLS. libdebuginfod is loaded when it is needed. */
#ifndef LOCATE_FETCH_H
#define LOCATE_FETCH_H

#include "symd/elf/file.h"
#include "symd/locate/search.h"

/*
 * Does nothing unless downloads were asked for. Gets a build's STORE_EXECUTABLE or STORE_DEBUGINFO,
 * checks its build-id, and keeps it in the store under `name`, which may be NULL. NULL if there is
 * none; any trouble has then been told.
 */
struct elf_file *fetch_file(struct search *search, const struct build_id *id, enum store_kind kind,
                            const char *name);

#endif
