/*
 * An ELF file of any class, byte order and machine.
 *
 * libelf reads the headers at opening, and they are copied here; after that, any number of threads
 * may use the file. Everything that it hands out lives until elf_file_close().
 */
#ifndef ELF_FILE_H
#define ELF_FILE_H

#include "symd/base/build_id.h"
#include "symd/base/error.h"
#include "symd/base/file.h"
#include "symd/base/once.h"
#include "symd/base/vector.h"

#include <gelf.h>

struct elf_section {
    const char *name;
    GElf_Shdr header; /* in a relocatable object, with the address that we gave the section */

    /* Inflated or relocated on first use; see section.h. */
    struct once loaded;
    struct bytes contents;
    void *owned;
    struct inflation *inflation; /* if its parts are inflated on demand */
    const char *problem;
};

/* What a file holds, in rising order of worth: the file with the larger mask is the richer. */
enum elf_holding {
    ELF_HOLDS_DYNSYM = 1 << 0,
    ELF_HOLDS_CODE = 1 << 1,
    ELF_HOLDS_MINI_DEBUG_INFO = 1 << 2,
    ELF_HOLDS_SYMTAB = 1 << 3,
    ELF_HOLDS_DWARF = 1 << 4,
    ELF_HOLDS_GO_TABLES = 1 << 5, /* names and lines; every copy of the code has them, or none */
};

struct elf_file {
    char *path;
    Elf *handle;
    struct bytes image;
    void *owned_image;       /* if not NULL, `image` is this memory and not libelf's mapping */
    struct file_stamp stamp; /* zeros unless it was opened by its path */

    bool big_endian;
    uint8_t address_size;
    uint16_t type;
    uint16_t machine;
    unsigned holdings; /* enum elf_holding */
    struct build_id build_id;
    VECTOR(struct elf_section) sections;
    VECTOR(GElf_Phdr) program_headers;

    pthread_mutex_t libelf_lock; /* libelf builds its views of symbols lazily and unguarded */
};

#define AUTO_ELF CLEANUP(elf_file_close_pointee)

/* Fails with SYMD_ERROR_FORMAT if it is not ELF, and SYMD_ERROR_DAMAGED if it is cut short. */
struct elf_file *elf_file_open(const char *path, struct symd_error *error);

/* The same for a descriptor, which the caller may close afterwards. */
struct elf_file *elf_file_read(const char *name, int descriptor, struct symd_error *error);

/* The same for an image from malloc(), which the file then owns, even on failure. */
struct elf_file *elf_file_adopt(const char *name, void *image, size_t size,
                                struct symd_error *error);

/* The bytes of its image and of the sections inflated so far; 0 for NULL. */
uint64_t elf_file_memory(const struct elf_file *file);

void elf_file_close(struct elf_file *file);

static inline void elf_file_close_pointee(struct elf_file **file)
{
    elf_file_close(*file);
}

static inline bool elf_section_has_contents(const struct elf_section *section)
{
    return section->header.sh_size && section->header.sh_type != SHT_NOBITS;
}

/* The section of this name that has contents, or NULL. ".debug_x" also finds ".zdebug_x". */
struct elf_section *elf_file_section(const struct elf_file *file, const char *name);

/* The first section of this name, even if a debug file has kept only its header; or NULL. */
const struct elf_section *elf_file_section_header(const struct elf_file *file, const char *name);

/* The first section of this type that is not empty, or NULL. */
struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type);

/* The size of .symtab; 0 if there is none, or no file. */
uint64_t elf_symbol_table_size(const struct elf_file *file);

/* The section at an index that the file itself gave, or NULL. */
static inline struct elf_section *elf_file_section_at(const struct elf_file *file, uint64_t index)
{
    return index && index < file->sections.count ? &file->sections.items[index] : NULL;
}

static inline struct cursor elf_file_cursor(const struct elf_file *file, struct bytes bytes)
{
    return cursor_at(bytes, 0, file->big_endian);
}

/* Gives back the pages of mapped bytes that have been read. They stay valid, and load again. */
void elf_file_release_pages(const struct elf_file *file, struct bytes bytes);

/* A section's bytes as stored; none if it has no bits. */
struct bytes elf_file_stored_bytes(const struct elf_file *file, const struct elf_section *section);

#endif
