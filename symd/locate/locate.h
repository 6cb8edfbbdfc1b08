/*
 * Finding the files that belong to one build, wherever they are. A file whose build-id or CRC does
 * not match is never used, and of those that do, the richest wins. Nothing is written, except by
 * a download that was asked for.
 */
#ifndef LOCATE_LOCATE_H
#define LOCATE_LOCATE_H

#include "symd/dwarf/host.h"
#include "symd/locate/search.h"
#include "symd/locate/watch.h"

/* One build's files. Any of them may be NULL, and several may be the same file. */
struct debug_files {
    struct search *search;
    struct build_id build_id;
    struct elf_file *named;      /* the one that the user named */
    struct elf_file *executable; /* has the code: PLT stubs, load segments, .dynsym */
    struct elf_file *symbols;    /* has .symtab; perhaps unpacked from MiniDebugInfo */
    bool symbols_are_mini;       /* then .dynsym has the rest */
    struct elf_file *dwarf;
    struct elf_file *supplement;    /* the dwz file that `dwarf` needs */
    const char *missing_supplement; /* its name, if it is needed and was not found */
    VECTOR(struct elf_file *) owned;
    unsigned needless; /* enum elf_holding: what need not be downloaded, as an index has it */
    struct watch watch;
};

/* Takes over `named`, which may be NULL if there is a build-id. Searches nothing yet. */
void debug_files_init(struct debug_files *files, struct search *search, struct elf_file *named,
                      const struct build_id *build_id);

/*
 * Searches, and stops as soon as nothing richer could turn up. Fails with SYMD_ERROR_NOT_FOUND
 * only if there is no file at all, or with _UNAVAILABLE if a server that is down may have one.
 */
bool debug_files_locate(struct debug_files *files, struct symd_error *error);

/* Whether none of the files that were found has changed in a way that may show in what is mapped.
 */
bool debug_files_are_intact(struct debug_files *files);

/* Downloads the package, or a .dwo file, by its name in the cache. Returns whether it came. */
bool debug_files_fetch_split(struct debug_files *files, const char *name);

/* `dwarf` and `supplement`, with the places where their split units may be. */
struct dwarf_sources debug_files_dwarf_sources(const struct debug_files *files);

/* The file with the most debug information: DWARF, or else a symbol table of its own. Or NULL. */
static inline const struct elf_file *debug_files_debuginfo(const struct debug_files *files)
{
    if (files->dwarf)
        return files->dwarf;
    return files->symbols_are_mini ? NULL : files->symbols;
}

/* The most that the files offer, as a phrase such as "DWARF". */
const char *describe_debug_files(const struct debug_files *files);

/* Whether a file, which may be NULL, is a dwz file: DWARF that describes no code of its own. */
bool is_supplement(const struct elf_file *file);

void debug_files_free(struct debug_files *files);

#endif
