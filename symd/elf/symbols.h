/*
 * A module's symbols, sorted for lookup by address. Names point into the files that they came
 * from, which must outlive the table.
 */
#ifndef ELF_SYMBOLS_H
#define ELF_SYMBOLS_H

#include "symd/base/arena.h"
#include "symd/base/hash.h"
#include "symd/elf/file.h"

/*
 * Symbols are sorted by address, and larger ones first. Of those that cover the same range, called
 * aliases, the preferred one comes last. So the last symbol at or before an address is the best
 * answer if it covers the address; if not, the answer is among those that enclose it.
 */
struct symbol {
    uint64_t address;
    uint64_t size; /* of a label: how far it reaches */
    const char *name;
    const char *file;   /* the source of a local symbol, if the table says */
    uint32_t enclosing; /* the last earlier symbol that covers this one's address, or NO_ID */
    uint8_t binding;
    bool is_label; /* it has no size of its own */
    bool is_function;
};

struct symbol_table {
    VECTOR(struct symbol) symbols;
    struct arena names;             /* those that we made up */
    const struct elf_file *damaged; /* a file of which some entries could not be read */
};

/* Adds the entries of the file's SHT_SYMTAB or SHT_DYNSYM section. False if out of memory. */
bool symbol_table_add(struct symbol_table *table, struct elf_file *file, uint32_t section_type);

/* Sorts, drops duplicates and bounds the labels. Call it once, after adding. */
bool symbol_table_finish(struct symbol_table *table);

void symbol_table_free(struct symbol_table *table);

#endif
