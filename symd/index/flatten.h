/* Asking a decoder about all of a module's code, and merging its answers into tables. */
#ifndef INDEX_FLATTEN_H
#define INDEX_FLATTEN_H

#include "symd/decoder/decoder.h"
#include "symd/index/packer.h"

/* A zeroed one is empty. */
struct index_tables {
    VECTOR(struct index_region) regions;
    VECTOR(uint32_t) directory;
    VECTOR(uint8_t) keys;
    struct packer rows;
    struct packer scopes;
    struct interner routines;
    struct packer symbols;
    VECTOR(uint64_t) symbol_addresses;
    struct interner strings;
};

/* Ids follow address order, whichever thread decoded what. False if out of memory, or of ids. */
bool index_flatten(struct index_tables *tables, struct decoder *decoder);
void index_tables_free(struct index_tables *tables);

#endif
