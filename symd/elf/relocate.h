/* Applying a relocatable object's relocations to its debug sections, as a linker would. */
#ifndef ELF_RELOCATE_H
#define ELF_RELOCATE_H

#include "symd/elf/file.h"

bool elf_needs_relocation(const struct elf_file *file, const struct elf_section *section);

/* Patches `contents`, a copy of the section's. Returns NULL, or what is wrong with the section. */
const char *elf_relocate(struct elf_file *file, const struct elf_section *section,
                         uint8_t *contents, size_t size);

#endif
