/* Names for the stubs through which a program calls into shared libraries. */
#ifndef ELF_PLT_H
#define ELF_PLT_H

#include "symd/elf/symbols.h"

/*
 * Adds a NAME@plt symbol for each stub that we can decode: on x86-64, i386, AArch64 and RISC-V.
 * False if out of memory.
 */
bool symbol_table_add_plt(struct symbol_table *table, struct elf_file *file);

#endif
