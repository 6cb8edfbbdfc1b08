/* How an ELF file names itself, and the files that hold the rest of its debug information. */
#ifndef ELF_LINKS_H
#define ELF_LINKS_H

#include "symd/elf/file.h"

/* The only kind that the kernel and perf know. */
struct build_id elf_read_gnu_build_id(const struct elf_file *file);

/* That one; else Go's; else, for a DWARF 5 supplementary file, its checksum. */
struct build_id elf_read_build_id(struct elf_file *file);

/* The name in .gnu_debuglink and the CRC-32 of the file that it means; NULL without one. */
const char *elf_read_debug_link(struct elf_file *file, uint32_t *crc);

/* The CRC-32 that a debug link to this file would hold. */
uint32_t elf_debug_link_crc(const struct elf_file *file);

/* The path and identity of the file that dwz moved shared entries to; NULL without one. */
const char *elf_read_supplement_link(struct elf_file *file, struct build_id *id);

#endif
