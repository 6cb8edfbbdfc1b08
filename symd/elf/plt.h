/* Names for the stubs through which a program calls into shared libraries. */
#ifndef ELF_PLT_H
#define ELF_PLT_H

#include "symd/elf/symbols.h"

enum {
    PLT_SECTION_COUNT = 4
};

/* One of the sections that hold stubs, or NULL. */
const struct elf_section *plt_section(const struct elf_file *file, size_t number);

/*
 * Adds a NAME@plt symbol for each stub that we can decode: on x86-64, i386, AArch64 and RISC-V.
 * False if out of memory.
 */
bool symbol_table_add_plt(struct symbol_table *table, struct elf_file *file);

#endif
