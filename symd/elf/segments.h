/* A file as the loader sees it, which needs no section headers. The file owns all that is returned.
 */
#ifndef SYMD_ELF_SEGMENTS_H
#define SYMD_ELF_SEGMENTS_H

#include "symd/elf/file.h"

/* The first program header of this type, or NULL. */
const GElf_Phdr *elf_segment_of_type(const struct elf_file *file, uint32_t type);

/* The loaded segment that covers an address, or NULL. */
const GElf_Phdr *elf_segment_at(const struct elf_file *file, uint64_t address);

/* What the file holds from an address to the end of its segment; none outside them. */
struct bytes elf_bytes_at(const struct elf_file *file, uint64_t address);

/* The value of the dynamic section's entry with this tag, or 0. */
uint64_t elf_dynamic_value(const struct elf_file *file, uint64_t tag);

/* Nothing states it, but the loader's hash tables imply it. */
uint64_t elf_dynamic_symbol_count(const struct elf_file *file);

#endif
