/*
 * Symbol and relocation sections, entry by entry. These read through libelf, so hold the file's
 * `libelf_lock` while using them.
 */
#ifndef ELF_TABLES_H
#define ELF_TABLES_H

#include "symd/elf/file.h"

struct elf_symbols {
    const struct elf_file *file;
    Elf_Data *entries;
    Elf_Data *wide_section_indexes;
    struct bytes names;
    size_t count;
};

struct elf_symbol {
    const char *name; /* NULL if its offset is out of range */
    uint64_t address;
    uint64_t size;
    const struct elf_section *section; /* NULL if undefined or absolute */
    uint8_t type;
    uint8_t binding;
};

struct elf_relocations {
    Elf_Data *entries;
    size_t count;
    bool has_addends;
    struct elf_symbols symbols;
};

struct elf_relocation {
    uint64_t offset;
    uint32_t type;
    uint32_t symbol;
    uint64_t addend;
};

/* The count is 0 if `section` is NULL, of another type, or unreadable. */
struct elf_symbols elf_symbols_open(const struct elf_file *file, const struct elf_section *section);
struct elf_relocations elf_relocations_open(const struct elf_file *file,
                                            const struct elf_section *section);

bool elf_symbols_get(const struct elf_symbols *table, size_t index, struct elf_symbol *symbol);
bool elf_relocations_get(const struct elf_relocations *table, size_t index,
                         struct elf_relocation *relocation);

#endif
