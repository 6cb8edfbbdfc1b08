/*
 * Finding a Go program's tables without its symbols. They do not say where the code and the inlined
 * calls are; the runtime's own record of the module does, and it starts by pointing to them.
 */
#ifndef SYMD_GO_RUNTIME_H
#define SYMD_GO_RUNTIME_H

#include "symd/go/format.h"

/* It borrows from the file. */
struct go_runtime {
    struct go_header header;
    uint64_t text;
    struct bytes function_data;
};

enum go_search {
    GO_SEARCH_FOUND,
    GO_SEARCH_ABSENT, /* or of a version that we do not know */
    GO_SEARCH_DAMAGED,
};

enum go_search go_runtime_find(struct go_runtime *runtime, struct elf_file *file);

#endif
