/* Drafting ELF files for the store, such that a poorer file never replaces a richer one. */
#ifndef LOCATE_KEEP_H
#define LOCATE_KEEP_H

#include "cache/draft.h"
#include "symd/elf/file.h"

/* What decoding a file has shown about it. */
enum standing {
    STANDING_FLAWED,  /* damaged or incomplete: it replaces no DWARF */
    STANDING_UNKNOWN, /* it replaces what is poorer */
    STANDING_PROVEN,  /* sound, as the stored one is not known to be: it replaces its equal too */
};

/* A rank among the files of one build: by what they hold, and then by their number of symbols. */
uint64_t file_worth(const struct elf_file *file);

/* Whether two files with one build-id also have their code at the same addresses. */
bool is_same_build(const struct elf_file *a, const struct elf_file *b);

/* The same, and where both have the instructions, they are equal. A running kernel's are not. */
bool is_same_code(const struct elf_file *a, const struct elf_file *b);

/* Whether the cache has another program under this one's build-id. `file` may be NULL. */
bool store_has_twin(const struct store *store, const struct elf_file *file);

/* Spares store_has_twin() the comparison for as long as the file stays as it is. */
void store_note_origin(const struct store *store, const struct elf_file *file);

/* Whether `copy` differs only in having zeros, as a crash or a bad disk leaves them. */
bool is_blanked_copy(struct bytes copy, struct bytes original);

/* Whether `file`, which may be NULL, should become the entry's executable or debuginfo. */
bool is_worth_keeping(const struct draft *draft, enum store_kind kind, const struct elf_file *file,
                      enum standing standing);

/* Drafts both; either may be NULL, and one file given twice is stored once. */
bool keep_files(struct draft *draft, const struct elf_file *debuginfo,
                const struct elf_file *executable, struct symd_error *error);

/* Drafts the entry's name, if it has none or `replace` is set. */
bool keep_name(struct draft *draft, const char *name, bool replace, struct symd_error *error);

/* The whole of storing one file under its own build-id, if it is worth keeping. */
bool keep_single_file(struct workspace *workspace, enum store_kind kind,
                      const struct elf_file *file, const char *name, struct symd_error *error);

#endif
