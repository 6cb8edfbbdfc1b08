/*
 * The ELF header and program headers at the start of some bytes: of a core, which may be cut short
 * anywhere, or of a module in its memory. Only for 64-bit little-endian machines.
 */
#ifndef SYMD_FORMATS_CORE_HEADERS_H
#define SYMD_FORMATS_CORE_HEADERS_H

#include "symd/base/cursor.h"

#include <elf.h>

/* It borrows its bytes. */
struct elf_headers {
    uint16_t type;
    uint16_t machine;
    struct cursor segments; /* those that are still to be read */
};

/* False unless the bytes start with such a header. */
bool elf_headers_open(struct elf_headers *headers, struct bytes bytes);

/* False after the last that is whole. */
bool elf_headers_next(struct elf_headers *headers, Elf64_Phdr *segment);

/* As much of this range as there is. */
struct bytes bytes_within(struct bytes bytes, uint64_t offset, uint64_t size);

#endif
