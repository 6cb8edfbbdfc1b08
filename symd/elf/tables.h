/*
 * Symbol and relocation tables, entry by entry. libelf inflates the rare compressed one, so hold
 * the file's `libelf_lock` while opening a table.
 */
#ifndef ELF_TABLES_H
#define ELF_TABLES_H

#include "symd/elf/file.h"

/* Relocations in LLVM's compact form; newer than elf.h. */
enum {
    SECTION_TYPE_CREL = 0x40000014
};

struct elf_symbols {
    const struct elf_file *file;
    struct bytes entries;
    struct bytes wide_section_indexes;
    struct bytes names;
    size_t count;
};

/* The section that a symbol lies in or, in a file that has none, the segment. */
struct elf_home {
    uint64_t address;
    uint64_t size;
    uint64_t flags; /* those of a section */
};

struct elf_symbol {
    const char *name; /* NULL if its offset is out of range */
    uint64_t address;
    uint64_t size;
    bool has_home; /* false if undefined or absolute */
    struct elf_home home;
    uint8_t type;
    uint8_t binding;
};

struct elf_relocation {
    uint64_t offset;
    uint32_t type;
    uint32_t symbol;
    uint64_t addend;
};

struct elf_relocations {
    struct cursor entries;
    uint64_t left;
    bool has_addends;
    struct elf_symbols symbols;

    bool is_compact; /* then each entry says how it differs from the one before */
    unsigned offset_shift;
    struct elf_relocation previous;
};

/* The file's SHT_SYMTAB or SHT_DYNSYM; the latter is also found without section headers. */
struct elf_symbols elf_symbols_of_type(const struct elf_file *file, uint32_t type);
bool elf_symbols_get(const struct elf_symbols *table, size_t index, struct elf_symbol *symbol);

/* None are left if `section` is NULL, of another type, or unreadable. */
struct elf_relocations elf_relocations_open(const struct elf_file *file,
                                            const struct elf_section *section);

/* False at the end, and on damage, which leaves some. */
bool elf_relocations_next(struct elf_relocations *table, struct elf_relocation *relocation);

/* False if there are fewer, or if the table is compact. */
bool elf_relocations_skip(struct elf_relocations *table, uint64_t count);

#endif
