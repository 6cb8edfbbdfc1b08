/* The contents of sections as a reader wants them: inflated and relocated, on first use. */
#ifndef ELF_SECTION_H
#define ELF_SECTION_H

#include "symd/elf/file.h"

/* A size that a few damaged bytes can claim must not be taken on trust. */
#define ELF_LARGEST_INFLATED_SECTION ((uint64_t)16 << 30)

/* Returned by identity, so that callers can tell a full machine from a bad file. */
extern const char elf_out_of_memory[];

/*
 * Gives the contents, which the file owns; none for a NULL section. Returns NULL, or what is wrong
 * as a phrase that follows the section's name. Threads may load different sections at once.
 */
const char *elf_section_load(struct elf_file *file, struct elf_section *section,
                             struct bytes *contents);

/* Loads the section now if several threads can share that work: if it is a large zlib stream. */
void elf_section_load_early(struct elf_file *file, struct elf_section *section, unsigned threads);

bool elf_section_is_compressed(const struct elf_section *section);

#endif
